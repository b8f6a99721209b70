#include "tuning/tuner.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "compiler/schedule/schedule_text.hpp"
#include "runtime/opencl.hpp"
#include "support/log.hpp"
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

// The schedule that stands for a way.
Candidate CandidateFor(const std::string& way) {
  return MapSchedule{.repeats = static_cast<int>(std::distance(kWays.begin(), kWays.find(way)))};
}

ScheduleChoice Doubling(const std::vector<std::string>& ways, const std::string& key = "double") {
  std::vector<Candidate> candidates;
  std::ranges::transform(ways, std::back_inserter(candidates), CandidateFor);
  return {key, candidates, [ways](size_t candidate) {
            const std::string& name = ways[candidate];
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
  for (const char* way : {"slow", "fast"})
    CHECK_CONTAINS(log, "clfuse-tuning-log-1\tdouble\t" + Describe(CandidateFor(way)) + "\t");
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
  Tuner failing(device, Tuning(1, folder));
  CHECK(failing.Choose(Doubling({"slow", "fast"})) == 0);
  CHECK(ReadFile(folder / "tuning").empty());
  const std::vector<std::string> failures = failing.Failures();
  CHECK_CONTAINS(failures.at(0), "cannot tune double: OpenCL gave CL_PROFILING_INFO_NOT_AVAILABLE");
}

TEST_CASE("the host's clock finds the fastest where the queue cannot profile") {
  const TestDriver driver("no-clock,mali");
  const CapturedLog quiet;
  CHECK(Tuner(Device::Open(""), {.tuning_level = 1, .cache = false}).Choose(Doubling({"slow", "fast"})) == 1);
}

TEST_CASE("a tuning file that will have no effect draws a warning that says why") {
  const TestDriver driver("mali");
  const ScratchFolder folder;
  const auto warning = [&](int level) {
    const CapturedLog log;
    const Tuner tuner(Device::Open(""), Tuning(level, folder));
    return log.Text();
  };
  CHECK(warning(1) == "");
  CHECK_CONTAINS(warning(0), "does not exist");
  ReplaceFile(folder / "tuning", "\xFF\xFE");
  CHECK_CONTAINS(warning(0), "UTF-8");
  AppendLine(folder / "tuning", FormatTuningLine("Mali-G52", {"a", "fast"}));
  CHECK_CONTAINS(warning(0), R"(no result for "Mali-G710 r0p0", only for "Mali-G52")");
  AppendLine(folder / "tuning", FormatTuningLine("Mali-G710 r0p0", {"a", "fast"}));
  CHECK(warning(0) == "");
  AppendLine(folder / "tuning", "clfuse-tuning-1\tMali-G710 r0p0\tb\tdirect\t1\t8,19\t11,26");
  CHECK_CONTAINS(warning(0), "1 in all, the first of them line 4");
}

TEST_CASE(
    "stored results apply where their schedule exists, the stale ones are counted, and all lines stay") {
  const TestDriver driver("mali");
  const auto device = Device::Open("");
  const ScratchFolder folder;
  const DeviceProfile& profile = device->Info().profile;
  ir::Graph graph;
  for (const int size : {64, 96}) {
    const ir::Tensor x = graph.AddInput({size, size}, ir::DataType::kF32);
    const ir::Tensor product = graph.AddContraction(
        {size, size}, {size},
        [&](const ir::Index& at, const ir::Index& k) {
          return x({at[0], k[0]});
        },
        [&](const ir::Index& at, const ir::Index& k) {
          return x({at[1], k[0]});
        });
    graph.AddOutput(product);
  }
  struct LastChooser : ScheduleChooser {
    size_t Choose(const ScheduleChoice& choice) override {
      results.push_back({choice.key, Describe(choice.candidates.back()), 1});
      return 0;
    }
    std::vector<TuningResult> results;
  } last;
  Compile(graph, profile, {.chooser = &last});
  REQUIRE(last.results.size() == 2);
  last.results[0].schedule = "abolished width=3";
  last.results.push_back({"another_model", "direct", 1});
  for (const TuningResult& result : last.results)
    AppendLine(folder / "tuning", FormatTuningLine(device->Info().name, result));
  const std::string before = ReadFile(folder / "tuning");

  const CapturedLog log;
  SetLogLevel(LogLevel::kInfo);
  Tuner tuner(device, Tuning(0, folder));
  tuner.Compile(graph, profile, {});
  SetLogLevel(LogLevel::kWarning);
  CHECK_CONTAINS(log.Text(), "of 3 tuning results, 1 are in use, 1 are stale, and 1 are for other work");
  CHECK(tuner.ResultsInUse().at(0).schedule == last.results[1].schedule);
  CHECK(ReadFile(folder / "tuning") == before);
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
  const TuningResults results = ParseTuningFile(file, "GPU").results;
  REQUIRE(results.size() == 2);
  CHECK(results.at("a").schedule == "tile 4x4");
  CHECK(results.at("a").microseconds == 1.5);
  CHECK(results.at("b").schedule == "new");
}

TEST_CASE("a tuning file whose tabs have become spaces reads the same") {
  const TuningResult result{"rows_1x1x1x64_441cf2c72e063e50", "rows width=4 split_k=1", 2, 1.5, 3};
  const std::string device = "gpu_1  Plus";
  for (const char* blank : {" ", "        ", " \t"}) {
    for (const size_t replaced : {1, 6}) {
      std::string line = FormatTuningLine(device, result);
      for (size_t at = 0, i = 0; i < replaced; ++i, at += std::strlen(blank))
        line.replace(at = line.find('\t', at), 1, blank);
      CHECK(FormatTuningLine(device, ParseTuningFile(line, device).results.at(result.key)) ==
            FormatTuningLine(device, result));
      CHECK(ParseTuningFile(line, "gpu_1").results.empty());
    }
  }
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
