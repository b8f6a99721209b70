#include <doctest/doctest.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/backend/application.hpp"
#include "tests/harness/session.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

// A runtime with both plugins. Our GpuAcc plays the stock one: the host goes by the id alone.
class BothPlugins {
 public:
  BothPlugins() {
    const std::filesystem::path plugins = CLFUSE_PLUGIN_DIR;
    for (const auto& source : {plugins, plugins.parent_path() / "beside"}) {
      for (const std::filesystem::path& file : std::filesystem::directory_iterator(source)) {
        const std::string link = folder_ / file.filename();
        if (!std::filesystem::exists(link)) std::filesystem::create_symlink(file, link);
      }
    }
    armnn::IRuntime::CreationOptions creation;
    creation.m_DynamicBackendsPath = folder_.Path();
    creation.m_BackendOptions.push_back({"ClFuse", {{"ReportFile", folder_ / "report"}}});
    runtime_ = armnn::IRuntime::Create(creation);
  }

  // Checks the results against CpuRef's, and returns the report of ClFuse.
  nlohmann::json Check(const Network& network, const std::vector<armnn::BackendId>& backends,
                       Value on_gpu_acc = {}) {
    // The host would follow the hint here too, and then give CpuRef permuted weights.
    const std::vector<Data> reference = Run(network, {"CpuRef"});
    if (on_gpu_acc.slot != nullptr)
      on_gpu_acc.slot->GetOwningIConnectableLayer().BackendSelectionHint(armnn::BackendId("GpuAcc"));
    CheckOutputs(network, Run(network, backends), reference);
    return ReadJson(folder_ / "report");
  }

 private:
  std::vector<Data> Run(const Network& network, const std::vector<armnn::BackendId>& backends) {
    return Infer(*runtime_, Load(*runtime_, OptimizeFor(*runtime_, network, {}, backends)), network);
  }

  ScratchFolder folder_;
  armnn::IRuntimePtr runtime_{nullptr, nullptr};
};

Value NchwDepthwise(Network& network, Value weights) {
  armnn::DepthwiseConvolution2dDescriptor descriptor;
  descriptor.m_DataLayout = armnn::DataLayout::NCHW;
  return network.Add(network->AddDepthwiseConvolution2dLayer(descriptor),
                     {network.Input(Info({1, weights.Shape()[3], 5, 5})), weights});
}

TEST_CASE("ClFuse alone reads NCHW depthwise weights as the application gave them") {
  Network network;
  network.Output(NchwDepthwise(network, network.Constant(Info({1, 2, 3, 4}))));
  CHECK(BothPlugins().Check(network, {"ClFuse"})["launches"].get<int>() == 1);
}

TEST_CASE(
    "ClFuse shares a network with GpuAcc, whether or not the host has permuted the weights by its turn") {
  // The turns depend on which backend gets a layer first, so try both.
  int permuted_runs = 0;
  for (const bool other_is_first : {false, true}) {
    Network network;
    const auto abs = [&](Value x) { return network.Activation(x, armnn::ActivationFunction::Abs); };
    Value other = other_is_first ? abs(network.Input(Info({1, 2, 3, 4}))) : Value{};
    const Value filtered = NchwDepthwise(network, other_is_first ? other : network.Input(Info({1, 2, 3, 4})));
    if (!other_is_first) other = abs(filtered);
    network.Output(other_is_first ? filtered : other);
    if (!other_is_first) network.Output(NchwDepthwise(network, network.Constant(Info({1, 2, 3, 4}))));
    const nlohmann::json report = BothPlugins().Check(network, {"ClFuse", "GpuAcc"}, other);
    CHECK(report["declined"].empty());
    permuted_runs += Occurrences(report.dump(), "permute_layer") > 0;
  }
  CHECK(permuted_runs == 1);
}

TEST_CASE("ClFuse declines NCHW depthwise weights whose shape would hide a permutation") {
  for (const char* next : {"CpuRef", "GpuAcc"}) {
    Network network;
    network.Output(NchwDepthwise(network, network.Constant(Info({1, 3, 3, 3}))));
    const nlohmann::json report = BothPlugins().Check(network, {"ClFuse", next});
    REQUIRE(report["declined"].size() == 1);
    CHECK_CONTAINS(report["declined"][0]["reason"].get<std::string>(), "as high or as wide");
  }
}

}  // namespace
}  // namespace clfuse::test
