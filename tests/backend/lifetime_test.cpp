#include <doctest/doctest.h>

#include <armnn/BackendRegistry.hpp>
#include <future>

#include "tests/backend/application.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/harness/session.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

TEST_CASE("threads: networks of two runtimes run, load and unload at once, and give the serial bits") {
  constexpr int kRunners = 4;
  const TestDriver driver;
  {
    const armnn::IRuntimePtr runtimes[] = {CreateRuntime(), CreateRuntime({{"Transfer", "staged"}})};
    std::vector<Network> networks;
    std::vector<armnn::NetworkId> ids;
    std::vector<std::vector<std::byte>> serial;
    for (int i = 0; i < kRunners + 2; ++i) {
      armnn::IRuntime& runtime = *runtimes[i % 2];
      networks.push_back(SmallNetwork(i));
      ids.push_back(Load(runtime, OptimizeFor(runtime, networks[i])));
      serial.push_back(Infer(runtime, ids[i], networks[i])[0].bytes);
    }
    REQUIRE(serial[0] != serial[1]);

    const auto count_wrong = [&](int i) {
      armnn::IRuntime& runtime = *runtimes[i % 2];
      const bool reloads = i >= kRunners;
      int wrong = 0;
      for (int run = 0; run < (reloads ? 10 : 1000); ++run) {
        if (reloads) {
          runtime.UnloadNetwork(ids[i]);
          ids[i] = Load(runtime, OptimizeFor(runtime, networks[i]));
        }
        wrong += Infer(runtime, ids[i], networks[i])[0].bytes != serial[i];
      }
      return wrong;
    };
    std::vector<std::future<int>> threads;
    for (int i = 0; i < kRunners + 2; ++i) threads.push_back(std::async(std::launch::async, count_wrong, i));
    for (auto& thread : threads) CHECK(thread.get() == 0);
    CHECK(driver.calls("clCreateContext") == 1);
  }
  CHECK(driver.live_objects() == 0);
  CHECK(driver.violations().empty());
}

TEST_CASE("loaded networks keep running whichever other runtime is destroyed") {
  const Network network = SmallNetwork();
  const std::vector<Data> expected = RunOnCpuRef(network);
  const auto loaded_runtime = [&] {
    auto runtime = CreateRuntime();
    REQUIRE(Load(*runtime, OptimizeFor(*runtime, network)) == 0);
    return runtime;
  };
  const auto check = [&](const armnn::IRuntimePtr& runtime) {
    CheckOutputs(network, Infer(*runtime, 0, network), expected);
  };
  auto a = loaded_runtime();
  auto b = loaded_runtime();
  check(a);
  check(b);
  check(a);
  b.reset();
  check(a);
  const auto c = loaded_runtime();
  a.reset();
  check(c);
}

TEST_CASE("an optimized network outlives its runtime and loads into another, on another thread") {
  const Network network = SmallNetwork();
  auto optimized = OptimizeFor(*CreateRuntime(), network);
  const auto runtime = CreateRuntime();
  const armnn::NetworkId id =
      std::async(std::launch::async, [&] { return Load(*runtime, std::move(optimized)); }).get();
  CheckOutputs(network, Infer(*runtime, id, network), RunOnCpuRef(network));
}

TEST_CASE("one runtime's options do not reach another's networks") {
  TestDriver driver;
  const Network network = SmallNetwork();
  const auto plain = CreateRuntime();
  const auto flushing = CreateRuntime({{"FlushInterval", 1}});
  const auto flushes = [&](armnn::IRuntime& runtime, armnn::IOptimizedNetworkPtr optimized) {
    const armnn::NetworkId id = Load(runtime, std::move(optimized));
    driver.ResetCounts();
    Infer(runtime, id, network);
    return driver.calls("clFlush");
  };
  CHECK(flushes(*flushing, OptimizeFor(*plain, network)) == 1);
  CHECK(flushes(*plain, OptimizeFor(*flushing, network)) == 0);
  CHECK(flushes(*flushing, OptimizeFor(*flushing, network, {{"FlushInterval", 0}})) == 0);
}

TEST_CASE("an inference on NVIDIA's driver makes no call but its transfers, its launches and one wait") {
  TestDriver driver("discrete,cuda");
  const Network network = SmallNetwork();
  const auto runtime = CreateRuntime({{"DeviceFamily", "cpu"}});
  const armnn::NetworkId ids[] = {Load(*runtime, OptimizeFor(*runtime, network)),
                                  Load(*runtime, OptimizeFor(*runtime, network))};
  for (const armnn::NetworkId id : ids) Infer(*runtime, id, network);
  driver.ResetCounts();
  for (int run = 0; run < 10; ++run) Infer(*runtime, ids[run % 2], network);
  for (const char* call :
       {"clEnqueueWriteBuffer", "clEnqueueNDRangeKernel", "clEnqueueReadBuffer", "clFinish"}) {
    CHECK(driver.calls(call) == 10);
  }
  CHECK(driver.calls() == 40);
}

TEST_CASE("a network is compiled again when the driver holds its kernels below the device's group size") {
  constexpr uint32_t kMaxGroupSize = 0x1004;  // CL_DEVICE_MAX_WORK_GROUP_SIZE
  TestDriver driver("poor");
  driver.SetInfo(kMaxGroupSize, size_t{256});
  const auto runtime = CreateRuntime();
  // The device has been opened as one with groups of 256, and its kernels now allow fewer.
  driver.SetInfo(kMaxGroupSize, size_t{16});
  const Network network = SmallNetwork();
  const armnn::NetworkId id = Load(*runtime, OptimizeFor(*runtime, network));
  CHECK(driver.calls("clBuildProgram") == 2);
  CheckOutputs(network, Infer(*runtime, id, network), RunOnCpuRef(network));
  CHECK(driver.violations().empty());
}

void LoadAndRun(armnn::IRuntime& runtime) {
  const Network network = SmallNetwork();
  CheckOutputs(network, Infer(runtime, Load(runtime, OptimizeFor(runtime, network)), network),
               RunOnCpuRef(network));
  fmt::print(stderr, "ran\n");
}

TEST_CASE("child: static" * doctest::skip()) {
  static const auto runtime = CreateRuntime();
  LoadAndRun(*runtime);
}

TEST_CASE("child: global" * doctest::skip()) {
  // Destroyed after the driver's and the plugin's statics, like a global, but still before the host's.
  armnn::BackendRegistryInstance();
  static armnn::IRuntimePtr runtime(nullptr, nullptr);
  runtime = CreateRuntime();
  LoadAndRun(*runtime);
}

TEST_CASE("child: leaked" * doctest::skip()) {
  static armnn::IRuntime* const runtime = CreateRuntime().release();
  LoadAndRun(*runtime);
}

TEST_CASE("child: exit" * doctest::skip()) {
  const auto runtime = CreateRuntime();
  LoadAndRun(*runtime);
  std::exit(0);
}

TEST_CASE("the process exits cleanly with a network still loaded") {
  for (const std::string way : {"static", "global", "leaked", "exit"}) {
    CAPTURE(way);
    const ChildResult child = RunChild("child: " + way);
    CHECK(child.status == 0);
    CHECK(child.errors == "ran\n");
  }
}

}  // namespace
}  // namespace clfuse::test
