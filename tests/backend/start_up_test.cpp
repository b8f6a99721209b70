#include <doctest/doctest.h>

#include <armnn/BackendHelper.hpp>
#include <armnn/StrategyBase.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/backend/application.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/harness/session.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

TEST_CASE("child: two models" * doctest::skip()) {
  const TestDriver driver;
  const auto runtime = CreateRuntime();
  for (const unsigned channels : {8, 4}) {
    const Network network = SmallNetwork(1, channels);
    const armnn::NetworkId id = Load(*runtime, OptimizeFor(*runtime, network));
    const size_t builds = driver.calls("clBuildProgram");
    CheckOutputs(network, Infer(*runtime, id, network), RunOnCpuRef(network));
    CHECK(driver.calls("clBuildProgram") == builds);
  }
  fmt::print(stderr, "sources={} timings={}\n", driver.calls("clCreateProgramWithSource"),
             driver.calls("clGetEventProfilingInfo"));
}

TEST_CASE("a second process builds nothing from source and tunes nothing") {
  const ScratchFolder folder;
  const std::map<std::string, std::string> environment = {{"CLFUSE_CACHE", "ON"},
                                                          {"CLFUSE_CACHE_DIR", folder.Path()},
                                                          {"CLFUSE_TUNING_LEVEL", "1"},
                                                          {"CLFUSE_TUNING_FILE", folder / "tuning"}};
  const ChildResult first = RunChild("child: two models", environment);
  CHECK(first.status == 0);
  CHECK(Occurrences(first.errors, "sources=") == 1);
  CHECK(Occurrences(first.errors, "=0") == 0);
  const ChildResult second = RunChild("child: two models", environment);
  CHECK(second.status == 0);
  CHECK(second.errors == "sources=0 timings=0\n");
}

// Immich learns a network's bindings this way.
struct BindingFinder : armnn::IStrategy {
  void ExecuteStrategy(const armnn::IConnectableLayer* layer, const armnn::BaseDescriptor& /*descriptor*/,
                       const std::vector<armnn::ConstTensor>& /*constants*/, const char* /*name*/,
                       armnn::LayerBindingId id) override {
    if (layer->GetType() == armnn::LayerType::Input) inputs.push_back(id);
    if (layer->GetType() == armnn::LayerType::Output) outputs.push_back(id);
  }

  std::vector<int> inputs;
  std::vector<int> outputs;
};

TEST_CASE("Immich's sequence works, and its second runtime starts from its files") {
  TestDriver driver;
  const ScratchFolder folder;
  const std::string cached = folder / "model.anncache";
  ReplaceFile(cached, "");
  const Network network = SmallNetwork();
  const std::vector<Data> expected = RunOnCpuRef(network);
  const CapturedLog log;
  for (const bool first : {true, false}) {
    driver.ResetCounts();
    const auto runtime = CreateRuntime({{"TuningLevel", 2}, {"TuningFile", folder / "gpu-tuning.ann"}});
    auto optimized = OptimizeFor(
        *runtime, network,
        {{"FastMathEnabled", true}, {"SaveCachedNetwork", first}, {"CachedNetworkFilePath", cached}});
    BindingFinder bindings;
    optimized->ExecuteStrategy(bindings);
    CHECK(bindings.inputs == std::vector{0});
    CHECK(bindings.outputs == std::vector{0});
    CheckOutputs(network, Infer(*runtime, Load(*runtime, std::move(optimized)), network), expected);
    CHECK((driver.calls("clCreateProgramWithSource") > 0) == first);
    CHECK((driver.calls("clGetEventProfilingInfo") > 0) == first);
  }
  CHECK_CONTAINS(ReadFile(folder / "gpu-tuning.ann"), "clfuse-tuning-1");
  CHECK(log.Text() == "");
}

TEST_CASE("stock options are accepted, and misplaced ones draw a warning") {
  const Network network = SmallNetwork();
  const CapturedLog log;
  const auto runtime = CreateRuntime({{"MLGOTuningFilePath", "missing.bin"}, {"TuningLevel", 0U}});
  CHECK(armnn::GetNumberOfCacheFiles("GpuAcc") == 1);
  Load(*runtime,
       OptimizeFor(*runtime, network, {{"CachedFileDescriptor", -1}, {"CachedNetworkFilePath", ""}}));
  CHECK(log.Text().empty());

  CreateRuntime({{"SaveCachedNetwork", true}});
  Load(*runtime, OptimizeFor(*runtime, network, {{"TuningFile", "misplaced"}, {"FastMathEnabled", 0.5F}}));
  for (const char* name : {"SaveCachedNetwork", "TuningFile", "FastMathEnabled"}) {
    CHECK(Occurrences(log.Text(), name) == 1);
  }
  CreateRuntime({{"Turbo", true}, {"tuninglevel", 1}, {"Precision", "half"}});
  for (const char* advice :
       {"belongs in the runtime's", "belongs in the optimizer's", "unknown option \"Turbo\"",
        "did you mean TuningLevel", "set ReduceFp32ToFp16"}) {
    CHECK_CONTAINS(log.Text(), advice);
  }
}

TEST_CASE("kernel times reach Arm NN's profiler and the report under the layers' own names") {
  const std::string name = "a \"name\" */ {}\nwith\\marks";
  Network network;
  const Value convolved = network.Convolution(network.Input(Info({1, 6, 6, 4})), 8, 1);
  network.Output(
      network.Add(network->AddActivationLayer({armnn::ActivationFunction::ReLu}, name.c_str()), {convolved}));

  const ScratchFolder folder;
  armnn::IRuntime::CreationOptions creation;
  creation.m_DynamicBackendsPath = CLFUSE_PLUGIN_DIR;
  creation.m_BackendOptions.push_back({"GpuAcc", {{"ReportFile", folder / "report"}}});
  SUBCASE("by the field") { creation.m_EnableGpuProfiling = true; }
  SUBCASE("by the option") {
    creation.m_BackendOptions.push_back({"GpuAcc", {{"KernelProfilingEnabled", true}}});
  }
  auto runtime = armnn::IRuntime::Create(creation);
  const armnn::NetworkId id = Load(*runtime, OptimizeFor(*runtime, network), /*profiling=*/true);
  for (int run = 0; run < 3; ++run) Infer(*runtime, id, network);
  const auto profiler = runtime->GetProfiler(id);
  runtime.reset();

  std::ostringstream printed;
  profiler->Print(printed);
  profiler->EnableProfiling(false);  // Or it prints itself when it dies.
  const nlohmann::json profile = nlohmann::json::parse(printed.str()).flatten();
  int times = 0;
  for (const auto& entry : profile.items()) {
    if (Occurrences(entry.key(), "OpenClKernelTimer") == 0 || Occurrences(entry.key(), "/raw/") == 0)
      continue;
    CHECK_CONTAINS(entry.key(), "a \"name\" *~1 {}\nwith\\marks");  // A JSON pointer spells "/" as "~1".
    CHECK(entry.value().get<double>() > 0);
    ++times;
  }
  CHECK(times == 3);

  const nlohmann::json launch = ReadJson(folder / "report")["subgraphs"][0]["run"][0];
  CHECK_CONTAINS(launch["layers"].back().get<std::string>(), name);
  CHECK(launch["microseconds"].get<double>() > 0);
  CHECK(launch["flops"].get<double>() >= 2 * 36 * 4 * 8);
}

}  // namespace
}  // namespace clfuse::test
