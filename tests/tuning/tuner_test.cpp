#include "tuning/tuner.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <span>

#include "runtime/opencl.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/support/scratch.hpp"
#include "tuning/trial_data.hpp"

namespace clfuse::test {
namespace {

// Ways to double 64 floats. The default is thousands of times slower, so that no load can change the order.
const std::map<std::string, std::string> kWays = {
    {"slow", "volatile float v = x[i]; for (int n = 0; n < 200000; ++n) v = -v; y[i] = 2 * v;"},
    {"fast", "y[i] = x[i] + x[i];"},
    {"wrong", "y[i] = 2.01f * x[i];"},
    {"partial", "if (i > 0) y[i] = 2 * x[i];"},
    {"broken", "not OpenCL"},
};

ScheduleChoice Doubling(const std::vector<std::string>& candidates, const std::string& key = "double") {
  return {key, candidates, [candidates](size_t candidate) {
            const std::string& name = candidates[candidate];
            return Plan{
                .kernels = {{name, fmt::format("kernel void {}(global const float* x, global float* y) "
                                               "{{ size_t i = get_global_id(0); {} }}",
                                               name, kWays.at(name))}},
                .blocks = {{Block::Role::kInput, 256, ir::DataType::kF32},
                           {Block::Role::kOutput, 256, ir::DataType::kF32}},
                .inputs = {0},
                .outputs = {1},
                .run = {{.blocks = {0, 1}, .groups = 4, .group_size = 16}},
            };
          }};
}

Options Tuning(int level, const ScratchFolder& folder) {
  return {
      .tuning_level = level, .tuning_file = folder / "tuning", .cache = false, .tuning_log = folder / "log"};
}

TEST_CASE("the fastest candidate with the right output wins, and all are built as one program") {
  const TestDriver driver;
  const ScratchFolder folder;
  Tuner tuner(Device::Open(""), Tuning(1, folder));
  CHECK(tuner.Choose(Doubling({"slow", "wrong", "fast", "partial"})) == 2);
  CHECK(driver.calls("clBuildProgram") == 1);
  const std::string log = ReadFile(folder / "log");
  CHECK(Occurrences(log, "\n") == 2);
  CHECK_CONTAINS(log, "clfuse-tuning-log-1\tdouble\tslow\t");
  CHECK_CONTAINS(log, "clfuse-tuning-log-1\tdouble\tfast\t");
}

TEST_CASE("a candidate that fails to build, launch or be timed is skipped") {
  TestDriver driver;
  const auto device = Device::Open("");
  const Options options{.tuning_level = 1, .cache = false};
  const CapturedLog quiet;
  CHECK(Tuner(device, options).Choose(Doubling({"slow", "broken", "fast"})) == 2);

  // The default comes first, and takes two kernel objects and three launches.
  driver.Fail("clCreateKernel", CL_OUT_OF_RESOURCES, 2);
  CHECK(Tuner(device, options).Choose(Doubling({"slow", "fast"})) == 0);
  driver.Fail("clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES, 3);
  CHECK(Tuner(device, options).Choose(Doubling({"slow", "fast"})) == 0);

  const ScratchFolder folder;
  driver.Fail("clGetEventProfilingInfo", CL_PROFILING_INFO_NOT_AVAILABLE, 0, SIZE_MAX);
  CHECK(Tuner(device, Tuning(1, folder)).Choose(Doubling({"slow", "fast"})) == 0);
  CHECK(ReadFile(folder / "tuning").empty());
}

TEST_CASE("results are shared through the file, which keeps the stock backend's lines") {
  TestDriver driver;
  const auto device = Device::Open("");
  const ScratchFolder folder;
  const std::string stock = "kernel_id;lws[0];lws[1];lws[2]\ngemm_mm_native_f32_64_G710_MP7;4;2;1";
  ReplaceFile(folder / "tuning", stock);

  Tuner first(device, Tuning(2, folder));
  Tuner second(device, Tuning(2, folder));
  CHECK(first.Choose(Doubling({"slow", "fast"}, "a")) == 1);
  CHECK(second.Choose(Doubling({"slow", "fast"}, "b")) == 1);
  CHECK(ReadFile(folder / "tuning").starts_with(stock + "\n"));

  driver.ResetCounts();
  CHECK(second.Choose(Doubling({"slow", "fast"}, "a")) == 1);
  for (const int level : {0, 1, 2}) {
    Tuner later(device, Tuning(level, folder));
    CHECK(later.Choose(Doubling({"slow", "wrong", "fast"}, "a")) == 2);
    CHECK(later.Choose(Doubling({"slow", "fast"}, "b")) == 1);
    CHECK(later.ResultsInUse().size() == 2);
  }
  Tuner stored_only(device, Tuning(0, folder));
  CHECK(stored_only.Choose(Doubling({"slow", "fast"}, "unknown")) == 0);
  CHECK(stored_only.Choose(Doubling({"slow", "wrong"}, "a")) == 0);
  CHECK(driver.calls() == 0);

  Tuner deeper(device, Tuning(3, folder));
  CHECK(deeper.Choose(Doubling({"slow", "fast"}, "a")) == 1);
  CHECK(deeper.TunedNow() == 1);
}

TEST_CASE("a tuning file is read as editors and other processes leave it") {
  const auto line = [](const char* device, const char* key, const char* schedule) {
    return FormatTuningLine(device, {key, schedule, 2, 1.5, 3});
  };
  const std::string file = "\xEF\xBB\xBF" + line("GPU", "a", "tile 4x4") + "\r\n\r\n" +
                           line("GPU", "b", "old") + "\n" + line("GPU", "b", "new") + " \n" +
                           line("Other", "c", "x") + "\n" + "clfuse-tuning-2\tGPU\td\tx\t1\t1\t1\n" +
                           "clfuse-tuning-1\tGPU\te\tx\t1\tnan\t1\n" + "clfuse-tuning-1\tGPU\tf\ttrunc";
  const TuningResults results = ParseTuningFile(file, "GPU");
  REQUIRE(results.size() == 2);
  CHECK(results.at("a").schedule == "tile 4x4");
  CHECK(results.at("a").microseconds == 1.5);
  CHECK(results.at("b").schedule == "new");
}

TEST_CASE("outputs agree within rounding and no further") {
  const auto agree = [](const auto& got, const auto& expected, ir::DataType type) {
    return OutputsAgree(std::as_bytes(std::span(got)), std::as_bytes(std::span(expected)), type, false);
  };
  using Floats = std::vector<float>;
  CHECK(agree(Floats{1.000001F, NAN, INFINITY}, Floats{1, NAN, INFINITY}, ir::DataType::kF32));
  CHECK_FALSE(agree(Floats{1.001F, INFINITY}, Floats{1, INFINITY}, ir::DataType::kF32));
  CHECK_FALSE(agree(Floats{1, NAN}, Floats{1, 0}, ir::DataType::kF32));

  const std::vector<uint8_t> zeros(200, 0);
  std::vector<uint8_t> bytes = zeros;
  bytes[0] = 1;
  CHECK(agree(bytes, zeros, ir::DataType::kU8));
  bytes[0] = 2;
  CHECK_FALSE(agree(bytes, zeros, ir::DataType::kU8));
  CHECK_FALSE(agree(std::vector<uint8_t>(200, 1), zeros, ir::DataType::kU8));
}

}  // namespace
}  // namespace clfuse::test
