// All that a plugin exports. Only this file is compiled once for each id.
#include "backend/backend.hpp"
#include "backend/host_version.hpp"
#include "workloads/subgraph.hpp"

const char* const clfuse::kBackendId = CLFUSE_BACKEND_ID;

#pragma GCC visibility push(default)
extern "C" {

const char* GetBackendId() { return clfuse::kBackendId; }

void GetVersion(uint32_t* major, uint32_t* minor) {
  if (major == nullptr || minor == nullptr) return;
  // Every host passes over a plugin of version 0.0, without touching a class of ours.
  const armnn::BackendVersion version =
      clfuse::CheckHostAbi() ? armnn::IBackendInternal::GetApiVersion() : armnn::BackendVersion(0, 0);
  *major = version.m_Major;
  *minor = version.m_Minor;
}

void* BackendFactory() { return static_cast<armnn::IBackendInternal*>(new clfuse::Backend); }
}
#pragma GCC visibility pop
