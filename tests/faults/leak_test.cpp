// Long use leaves OpenCL objects, descriptors and memory flat. The full-length cases run with --no-skip.
#include <doctest/doctest.h>
#include <unistd.h>

#include <fstream>

#include "tests/driver/test_driver.hpp"
#include "tests/harness/application.hpp"
#include "tests/harness/session.hpp"
#include "tests/harness/user_memory.hpp"

namespace clfuse::test {
namespace {

// The sanitizers hold freed memory back.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kResidentMemoryTells = false;
#else
constexpr bool kResidentMemoryTells = true;
#endif

double ResidentMib() {
  double total = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

void CheckFlat(const std::string& name, const TestDriver& driver, int repeats, double most_mib, auto action) {
  for (int i = 0; i < 5; ++i) action();
  const size_t objects = driver.live_objects();
  const size_t descriptors = OpenDescriptors();
  const double resident = ResidentMib();
  for (int i = 0; i < repeats; ++i) action();
  const double growth = ResidentMib() - resident;
  MESSAGE(name, ", ", repeats, " times: ", growth, " MiB");
  CHECK(driver.live_objects() == objects);
  CHECK(OpenDescriptors() == descriptors);
  if (kResidentMemoryTells) CHECK(growth < most_mib);
  CHECK(driver.violations() == "");
}

void CheckCycles(int cycles) {
  Network network = TwoConvolutions();
  const Frame frame = MakeFrames(network, 1).front();
  const TestDriver driver;
  Application app;
  CheckFlat("load, run and unload", driver, cycles, 8, [&] {
    app.Load(network);
    REQUIRE(Mismatch(app.Run(frame.input), frame.expected) == "");
    app.Unload();
  });
}

void CheckInferences(int inferences) {
  using Source = armnn::MemorySource;
  struct Way {
    std::string name;
    std::string traits;
    Source imports = Source::Undefined;
    std::string profiling = "off";
  };
  Network network = TwoConvolutions();
  const Frame frame = MakeFrames(network, 1).front();
  for (const Way& way :
       {Way{"mapped"}, Way{"staged", "discrete"}, Way{"profiled", "", Source::Undefined, "on"},
        Way{"host import", "arm", Source::Malloc}, Way{"dma-buf", "khronos", Source::DmaBuf}}) {
    const ScopedVariables variables(
        std::map<std::string, std::string>{{"CLFUSE_KERNEL_PROFILING_ENABLED", way.profiling}});
    const TestDriver driver(way.traits);
    const Source source = way.imports == Source::Undefined ? Source::Malloc : way.imports;
    Pages input(source, frame.input);
    Pages output(source, frame.expected.bytes.size());
    Application app({.inputs = way.imports, .outputs = way.imports});
    app.Load(network);
    CheckFlat(way.name + " inference", driver, inferences, 1,
              [&] { app.Run({input.Handle()}, {output.Handle()}); });
    CHECK(Mismatch(output.Read(frame.expected.info), frame.expected) == "");
  }
}

TEST_CASE("load cycles leave nothing behind") { CheckCycles(10); }
TEST_CASE("inferences leave nothing behind") { CheckInferences(500); }

TEST_CASE("soak: 200 load cycles" * doctest::skip()) { CheckCycles(200); }
TEST_CASE("soak: 50,000 inferences" * doctest::skip()) { CheckInferences(50000); }

}  // namespace
}  // namespace clfuse::test
