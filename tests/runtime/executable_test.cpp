#include <doctest/doctest.h>

#include <cmath>

#include "runtime/opencl.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/runtime/sample_plan.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

constexpr size_t kTensorBytes = kSampleItems * sizeof(float);

TEST_CASE("a run on NVIDIA's driver is one upload, its launches, one download and one wait") {
  TestDriver driver("discrete,cuda");
  const LoadedPlan loaded(SamplePlan());
  CHECK(loaded.Run(1) == 1 + kSampleGain);
  driver.ResetCounts();
  CHECK(loaded.Run(2) == 2 + kSampleGain);
  CHECK(driver.calls("clEnqueueWriteBuffer") == 1);
  CHECK(driver.calls("clEnqueueNDRangeKernel") == 2);
  CHECK(driver.calls("clEnqueueReadBuffer") == 1);
  CHECK(driver.calls("clFinish") == 1);
  CHECK(driver.calls() == 5);
  CHECK(driver.calls("clReleaseEvent") == 0);
  CHECK(driver.violations().empty());
}

TEST_CASE("a run on shared memory copies nothing and waits once") {
  TestDriver driver;
  const LoadedPlan loaded(SamplePlan());
  CHECK(loaded.Run(1) == 1 + kSampleGain);
  driver.ResetCounts();
  CHECK(loaded.Run(2) == 2 + kSampleGain);
  CHECK(driver.copied_bytes() == 0);
  CHECK(driver.calls("clFinish") == 1);
  CHECK(driver.calls() == 11);  // With two unmaps, and two launches and two maps whose events are checked.
  CHECK(driver.violations().empty());
}

TEST_CASE("a tensor between two runs stays on the device until the host asks for it") {
  TestDriver driver("discrete");
  const LoadedPlan loaded(SamplePlan());
  const auto middle = loaded.NewTensor();
  for (const float value : {1, 2, 3}) {
    driver.ResetCounts();
    LoadedPlan::Fill(*loaded.input, value);
    loaded.Enqueue(*loaded.input, *middle);
    loaded.Enqueue(*middle, *loaded.output);
    CHECK(LoadedPlan::Last(*loaded.output) == value + 2 * kSampleGain);
  }
  CHECK(driver.copied_bytes() == 2 * kTensorBytes);
  CHECK(LoadedPlan::Last(*middle) == 3 + kSampleGain);
}

TEST_CASE("a buffer that was an output may be filled as an input") {
  for (const char* traits : {"", "discrete"}) {
    const TestDriver driver(traits);
    const LoadedPlan loaded(SamplePlan());
    for (const float value : {1, 3}) {
      CHECK(loaded.Run(value) == value + kSampleGain);
      LoadedPlan::Fill(*loaded.output, value + 1);
      loaded.Enqueue(*loaded.output, *loaded.input);
      CHECK(LoadedPlan::Last(*loaded.input) == value + 1 + kSampleGain);
    }
  }
}

TEST_CASE("a launch that the driver kills fails the load or the run, and the next run is right") {
  for (const char* traits : {"", "discrete"}) {
    TestDriver driver(traits);
    const doctest::Contains cause("CL_OUT_OF_RESOURCES (-5) while running a kernel");
    driver.KillLaunch(CL_OUT_OF_RESOURCES);
    CHECK_THROWS_WITH(LoadedPlan{SamplePlan()}, cause);

    const LoadedPlan loaded(SamplePlan(), {.kernel_profiling = true, .cache = false});
    for (const size_t launch : {0, 1}) {
      driver.KillLaunch(CL_OUT_OF_RESOURCES, launch);
      CHECK_THROWS_WITH(loaded.Run(-1), cause);
      CHECK(loaded.Run(2) == 2 + kSampleGain);
    }
    driver.KillLaunch(CL_OUT_OF_RESOURCES);
    CHECK_THROWS_WITH(
        loaded.executable->Time(std::array{loaded.input.get()}, std::array{loaded.output.get()}), cause);

    // The wait of a destructor does not swallow it.
    driver.KillLaunch(CL_OUT_OF_RESOURCES);
    loaded.Enqueue(*loaded.NewTensor(), *loaded.output);
    CHECK_THROWS_WITH(loaded.output->Map(), cause);
  }
}

TEST_CASE("the host's clock times launches where the queue cannot") {
  const TestDriver driver("no-clock");
  const CapturedLog log;
  const LoadedPlan loaded(SamplePlan(), {.kernel_profiling = true, .cache = false});
  LoadedPlan::Fill(*loaded.input, 1);
  const auto rounds =
      loaded.executable->Time(std::array{loaded.input.get()}, std::array{loaded.output.get()}, 2);
  CHECK(LoadedPlan::Last(*loaded.output) == 1 + kSampleGain);
  const std::vector<LaunchTime>& times = rounds.at(1);
  CHECK(times.at(0).start == 0);
  CHECK(times.at(0).duration > 0);
  CHECK(times.at(1).start >= times.at(0).duration);
  CHECK_CONTAINS(log.Text(), "the host's clock");
  CHECK_CONTAINS(DescribeStatus(-35), "CL_INVALID_QUEUE_PROPERTIES");
}

TEST_CASE("arguments are set again only for a slot whose buffer changed") {
  TestDriver driver;
  const LoadedPlan loaded(SamplePlan());
  loaded.Run(0);
  for (const float value : {1, 2}) {
    const auto other = loaded.NewTensor();  // Likely at the address of the one before.
    LoadedPlan::Fill(*other, value);
    driver.ResetCounts();
    loaded.Enqueue(*other, *loaded.output);
    CHECK(driver.calls("clSetKernelArg") == 1);
    CHECK(LoadedPlan::Last(*loaded.output) == value + kSampleGain);
  }
  const auto small = loaded.allocator->Allocate(8, Allocator::Usage::kTransfer);
  CHECK_THROWS_WITH(loaded.Enqueue(*small, *loaded.output), doctest::Contains("8 bytes"));
}

TEST_CASE("the Prepare stage's memory is given back") {
  const TestDriver driver;
  const LoadedPlan loaded(SamplePlan());
  CHECK(driver.allocated_bytes() == 4 * kTensorBytes);
}

TEST_CASE("poison shows a read of the arena that nothing has written") {
  Plan plan = SamplePlan();
  plan.run.erase(plan.run.begin());
  CHECK(std::isnan(LoadedPlan(plan, {.cache = false, .poison = true}).Run(1)));
  CHECK(LoadedPlan(SamplePlan(), {.cache = false, .poison = true}).Run(1) == 1 + kSampleGain);
}

TEST_CASE("FlushInterval flushes between launches, and QueuePriority needs its extension") {
  TestDriver driver;
  Plan plan = SamplePlan();
  plan.run.resize(100, plan.run.back());
  const Options options{.cache = false, .queue_priority = QueuePriority::kLow, .flush_interval = 2};
  CHECK(LoadedPlan(plan, options).Run(1) == 1 + kSampleGain);
  CHECK(driver.calls("clFlush") == 50);
  CHECK(driver.calls("clCreateCommandQueueWithProperties") == 0);

  driver.SetInfo(CL_DEVICE_EXTENSIONS, std::string("cl_khr_priority_hints"));
  driver.Fail("clCreateCommandQueueWithProperties", CL_INVALID_VALUE);  // PoCL itself has no priorities.
  CHECK_THROWS_WITH(Queue(Device::Open(""), options), doctest::Contains("creating a command queue"));
}

TEST_CASE("a kernel that does not build fails with the compiler's log") {
  Plan plan = SamplePlan();
  plan.prelude = "#define I undeclared_index\n";
  const CapturedLog quiet;
  CHECK_THROWS_WITH(LoadedPlan{plan}, doctest::Contains("undeclared_index"));
}

TEST_CASE("a group that the driver refuses is found before any launch") {
  const TestDriver driver("poor");
  Plan plan = SamplePlan();
  Programs programs(Device::Open(""), {.cache = false});
  programs.Build(plan);
  CHECK_FALSE(programs.ExceededGroupLimit(plan).has_value());
  plan.run[1].group_size = 128;
  CHECK(programs.ExceededGroupLimit(plan).value_or(0) == 64);
}

TEST_CASE("a failure of any call in a run is reported, and the next run is right") {
  for (const char* traits : {"", "discrete"}) {
    TestDriver driver(traits);
    {
      const LoadedPlan loaded(SamplePlan());
      loaded.Run(0);
      driver.ResetCounts();
      loaded.Run(0);
      const size_t calls = driver.calls();
      for (size_t call = 0; call < calls; ++call) {
        driver.Fail("", CL_OUT_OF_RESOURCES, call);
        CHECK_THROWS_WITH(loaded.Run(-1), doctest::Contains("CL_OUT_OF_RESOURCES (-5) while"));
        CHECK(loaded.Run(call) == call + kSampleGain);
      }
    }
    CHECK(driver.live_objects() == 0);
  }
}

}  // namespace
}  // namespace clfuse::test
