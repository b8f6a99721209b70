// All that a plugin exports. Only this file is compiled once for each id.
#include "backend/backend.hpp"
#include "workloads/subgraph.hpp"

const char* const clfuse::kBackendId = CLFUSE_BACKEND_ID;

#pragma GCC visibility push(default)
extern "C" {

const char* GetBackendId() { return clfuse::kBackendId; }

void GetVersion(uint32_t* major, uint32_t* minor) {
  if (major == nullptr || minor == nullptr) return;
  constexpr armnn::BackendVersion kVersion = armnn::IBackendInternal::GetApiVersion();
  *major = kVersion.m_Major;
  *minor = kVersion.m_Minor;
}

void* BackendFactory() { return static_cast<armnn::IBackendInternal*>(new clfuse::Backend); }
}
#pragma GCC visibility pop
