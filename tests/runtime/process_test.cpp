// Drivers hang or abort in a forked child and when memory runs out, unless they are kept from it.
#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <optional>

#include "tests/driver/test_driver.hpp"
#include "tests/runtime/sample_plan.hpp"

namespace clfuse::test {
namespace {

bool BlamesTheFork(auto step) {
  try {
    step();
    return false;
  } catch (const Error& error) {
    return std::string_view(error.what()).find("forked") != std::string_view::npos;
  }
}

TEST_CASE("a child forked after a load is told why it cannot run or load, and can unload") {
  for (const char* traits : {"", "discrete"}) {
    const TestDriver driver(traits);
    std::optional<LoadedPlan> loaded(SamplePlan());
    loaded->Run(0);
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      const bool told = BlamesTheFork([&] { loaded->Run(1); }) &&
                        BlamesTheFork([&] { loaded->Enqueue(*loaded->input, *loaded->output); }) &&
                        BlamesTheFork([] { Device::Open(""); });
      loaded.reset();
      _exit(told ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(loaded->Run(2) == 2 + kSampleGain);
  }
}

// A sanitizer's allocator ends the process when it has no memory.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a buffer that there is no memory for is refused when it is made") {
  const TestDriver driver;
  const LoadedPlan loaded(SamplePlan());
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit original{};
  getrlimit(RLIMIT_AS, &original);
  const rlimit tight{pages * getpagesize() + (32 << 20), original.rlim_max};
  REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
  CHECK_THROWS_WITH(loaded.allocator->Allocate(128 << 20, Allocator::Usage::kDevice),
                    doctest::Contains("while allocating 134217728 bytes"));
  setrlimit(RLIMIT_AS, &original);
  CHECK(loaded.Run(1) == 1 + kSampleGain);
}
#endif

}  // namespace
}  // namespace clfuse::test
