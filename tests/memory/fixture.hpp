#pragma once

#include <doctest/doctest.h>

#include <array>
#include <string>

#include "support/error.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/harness/application.hpp"
#include "tests/harness/user_memory.hpp"

namespace clfuse::test {

using Source = armnn::MemorySource;
using doctest::Contains;

// A device and a source that lead to one route.
struct RouteCase {
  std::string traits;
  Source source;
  // What the log says.
  std::string route;

  bool InPlace() const { return traits.find("discrete") == std::string::npos; }
  std::string Name() const { return fmt::format("source {} on \"{}\"", static_cast<int>(source), traits); }
};

inline const std::array<RouteCase, 9> kRouteCases = {{
    {"arm,khronos", Source::Malloc, "cl_arm_import_memory"},
    {"arm,khronos", Source::DmaBuf, "cl_arm_import_memory"},
    {"arm,old-arm", Source::DmaBuf, "cl_arm_import_memory"},
    {"arm,protected", Source::DmaBufProtected, "cl_arm_import_memory"},
    {"khronos", Source::DmaBuf, "cl_khr_external_memory_dma_buf"},
    {"", Source::Malloc, "CL_MEM_USE_HOST_PTR"},
    {"", Source::DmaBuf, "CL_MEM_USE_HOST_PTR"},
    {"discrete", Source::Malloc, "a staged copy"},
    {"discrete", Source::DmaBuf, "a staged copy"},
}};

// A test driver that expects no broken rule, and nothing left when it dies.
class StrictDriver : public TestDriver {
 public:
  using TestDriver::TestDriver;
  ~StrictDriver() {
    CHECK(violations() == "");
    CHECK(live_objects() == 0);
  }
};

// Protected memory needs protected mode and its allocator.
inline Application::Setup SetupFor(Source source, bool per_inference) {
  Application::Setup setup;
  if (per_inference) setup.inputs = setup.outputs = source;
  setup.protected_mode = source == Source::DmaBufProtected;
  if (setup.protected_mode) setup.allocator = std::make_shared<CountingAllocator>(source);
  return setup;
}

}  // namespace clfuse::test
