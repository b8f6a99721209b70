// Fails each OpenCL call of a network's life in turn.
#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include "support/error.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/harness/application.hpp"
#include "tests/harness/session.hpp"
#include "tests/harness/user_memory.hpp"

namespace clfuse::test {
namespace {

using Source = armnn::MemorySource;

constexpr int kOutOfResources = -5;

struct Scenario {
  std::string name;
  std::string traits;
  Source allocator = Source::Undefined;
  Source imports = Source::Undefined;
  bool detour = false;
  std::map<std::string, std::string> environment;
  // How many calls in a row fail.
  size_t failures = 1;
};

// Runs `step`. If it fails, the error must name the injected code and what was being done.
bool Succeeds(auto step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    CHECK(doctest::String(error.what()) == doctest::Contains("CL_OUT_OF_RESOURCES (-5) while "));
    return false;
  }
}

class Sweep {
 public:
  explicit Sweep(const Scenario& scenario)
      : scenario_(scenario),
        variables_(scenario.environment),
        driver_(scenario.traits),
        network_(TwoConvolutions(scenario.detour)),
        frames_(MakeFrames(network_, 2)) {
    if (scenario.allocator != Source::Undefined)
      allocator_ = std::make_shared<CountingAllocator>(scenario.allocator);
    Application::Setup setup{allocator_, false, scenario.imports, scenario.imports};
    if (scenario.detour) setup.backends.emplace_back("CpuRef");
    app_.emplace(setup);
  }

  // Returns the number of calls that were failed.
  size_t Run() {
    REQUIRE(Live());
    const size_t objects = driver_.live_objects();
    const size_t descriptors = OpenDescriptors();
    for (size_t point = 0;; ++point) {
      driver_.Fail("", kOutOfResources, point, scenario_.failures);
      const bool lived = Live();
      const std::string failed = driver_.failed_function();
      INFO(scenario_.name, ": call ", point, ", ", failed);
      CHECK(driver_.live_objects() == objects);
      CHECK(OpenDescriptors() == descriptors);
      CHECK(driver_.violations() == "");
      if (allocator_) CHECK(allocator_->live.empty());
      // Each life is the reload after the one before, and the last has no fault at all.
      if (failed.empty()) {
        CHECK(lived);
        return point;
      }
    }
  }

 private:
  // A run that reports success must be right.
  bool RunFrame(const Frame& frame) {
    const Source source = scenario_.imports == Source::Undefined ? Source::Malloc : scenario_.imports;
    Pages input(source, frame.input);
    Pages output(source, frame.expected.bytes.size());
    if (!Succeeds([&] { app_->Run({input.Handle()}, {output.Handle()}); })) return false;
    const std::string mismatch = Mismatch(output.Read(frame.expected.info), frame.expected);
    CHECK_MESSAGE(mismatch == "", scenario_.name, ": after ", driver_.failed_function(), " failed");
    return true;
  }

  bool Live() {
    if (!Succeeds([&] { app_->Load(network_); })) return false;
    const bool ran = RunFrame(frames_[0]) && RunFrame(frames_[1]);
    // After a passing fault the loaded network works again.
    if (!ran && scenario_.failures == 1) CHECK((RunFrame(frames_[1]) && RunFrame(frames_[0])));
    app_->Unload();
    return ran;
  }

  Scenario scenario_;
  ScopedVariables variables_;
  TestDriver driver_;
  Network network_;
  std::vector<Frame> frames_;
  std::shared_ptr<CountingAllocator> allocator_;
  std::optional<Application> app_;
};

TEST_CASE("whichever call fails in a load, run or unload, the caller gets a right answer or the cause") {
  const auto cache = std::filesystem::temp_directory_path() / fmt::format("clfuse_sweep_{}", getpid());
  const ScopedVariables variables(
      {{"CLFUSE_CACHE", "1"}, {"CLFUSE_CACHE_DIR", cache}, {"CLFUSE_LOG_LEVEL", "off"}});
  const Scenario scenarios[] = {
      {.name = "built from source", .environment = {{"CLFUSE_CACHE", "0"}}},
      {.name = "mapped, around CpuRef", .detour = true},
      {.name = "staged, around CpuRef", .traits = "discrete", .detour = true},
      {.name = "lost device", .traits = "discrete", .failures = TestDriver::kForever},
      {.name = "profiled", .environment = {{"CLFUSE_KERNEL_PROFILING_ENABLED", "1"}}},
      {"host pointers", "", Source::Malloc, Source::Malloc},
      {"staged imports", "discrete", Source::Undefined, Source::DmaBuf},
      {"Arm's import", "arm", Source::DmaBuf, Source::Malloc},
      {"Khronos's import", "khronos", Source::DmaBuf, Source::DmaBuf},
      {"protected", "arm,protected", Source::DmaBufProtected, Source::DmaBufProtected},
  };
  size_t points = 0;
  for (const Scenario& scenario : scenarios) {
    const size_t tried = Sweep(scenario).Run();
    CHECK(tried > 20);
    points += tried;
  }
  MESSAGE("failure points tried: ", points);
  std::filesystem::remove_all(cache);
}

TEST_CASE("whichever call fails while the device is opened, Optimize gives the cause and CpuRef takes over") {
  const ScopedVariables variables(std::map<std::string, std::string>{{"CLFUSE_LOG_LEVEL", "off"}});
  Network network = TwoConvolutions();
  TestDriver driver;
  const Frame frame = MakeFrames(network, 1).front();
  size_t point = 0;
  for (;; ++point) {
    CHECK(driver.live_objects() == 0);
    driver.Fail("", kOutOfResources, point);
    Application only_gpu;
    if (driver.failed_function().empty()) break;
    INFO("call ", point, ", ", driver.failed_function());
    if (Succeeds([&] { only_gpu.Optimize(network); })) continue;
    driver.Fail("", kOutOfResources, point);
    Application with_fallback({.backends = {"GpuAcc", "CpuRef"}});
    with_fallback.Load(network);
    CHECK(Mismatch(with_fallback.Run(frame.input), frame.expected) == "");
  }
  CHECK(point > 20);
  MESSAGE("failure points tried: ", point);
}

TEST_CASE("a failed build gives the compiler's log") {
  TestDriver driver;
  Application app;
  driver.Fail("clBuildProgram", -11, 0, TestDriver::kForever);
  CHECK_THROWS_WITH(app.Load(TwoConvolutions()),
                    doctest::Contains("CL_BUILD_PROGRAM_FAILURE (-11) while building"));
  CHECK(driver.calls("clGetProgramBuildInfo") > 0);
}

}  // namespace
}  // namespace clfuse::test
