#include <dlfcn.h>
#include <doctest/doctest.h>

#include <filesystem>

#include "tests/backend/application.hpp"
#include "tests/harness/session.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

const std::string kPreload = CLFUSE_PRELOAD_LIBRARY;
const std::string kBuiltIn = CLFUSE_STAND_INS_DIR "/libbuilt_in_gpu_acc.so";
const std::string kOtherAbi = CLFUSE_STAND_INS_DIR "/libother_abi.so";
const std::string kAbiWarning = "built for Arm NN 23.08 (ABI 33), and this process has an Arm NN of ABI 36";

TEST_CASE("child: an application that names no folder of plugins" * doctest::skip()) {
  unsetenv("LD_PRELOAD");  // PoCL starts the system's linker, which cannot load an unpacked Arm NN.
  Network network;
  const Value x = network.Input(Data::Of(Info({3}), {-1, 2, 3}));
  network.Expect(network.Activation(x, armnn::ActivationFunction::ReLu), {0, 2, 3});
  armnn::IRuntime::Create({}).reset();  // Unlike a plugin, the library stays registered after a runtime.
  const auto second = armnn::IRuntime::Create({});
  CheckOutputs(network, Infer(*second, Load(*second, OptimizeFor(*second, network)), network));
}

TEST_CASE("child: the built-in backend stays" * doctest::skip()) {
  const Network network = SmallNetwork();
  const auto runtime = CreateRuntime();
  std::vector<std::string> messages;
  CHECK_THROWS(armnn::Optimize(*network, {"GpuAcc"}, runtime->GetDeviceSpec(),
                               armnn::OptimizerOptionsOpaque(), messages));
  CHECK_CONTAINS(messages.at(0), "the built-in backend was asked");
}

TEST_CASE("the library for LD_PRELOAD takes the place of a built-in GpuAcc, which a plugin cannot") {
  CHECK(RunChild("child: the built-in backend stays", {{"LD_PRELOAD", kBuiltIn}}).status == 0);
  // The last library of the list starts first.
  const ChildResult child =
      RunChild("child: an application that names no folder of plugins",
               {{"LD_PRELOAD", kPreload + ":" + kBuiltIn}, {"CLFUSE_LOG_LEVEL", "info"}});
  CHECK(child.status == 0);
  CHECK_CONTAINS(child.errors, "clfuse: info: loaded 1 layers");
}

TEST_CASE("the library for LD_PRELOAD leaves an Arm NN of another ABI its own GpuAcc") {
  const ChildResult child = RunChild("child: the built-in backend stays",
                                     {{"LD_PRELOAD", kPreload + ":" + kBuiltIn + ":" + kOtherAbi}});
  CHECK(child.status == 0);
  CHECK_CONTAINS(child.errors, kAbiWarning);
}

void CheckOnlyCpuRefRuns() {
  const Network network = SmallNetwork();
  const auto runtime = CreateRuntime();
  CHECK(runtime->GetDeviceSpec().GetSupportedBackends().count("GpuAcc") == 0);
  const armnn::NetworkId id = Load(*runtime, OptimizeFor(*runtime, network, {}, {"GpuAcc", "CpuRef"}));
  CHECK(Infer(*runtime, id, network).size() == 1);
}

TEST_CASE("child: a host of another ABI" * doctest::skip()) { CheckOnlyCpuRefRuns(); }

TEST_CASE("child: a host of another ABI whose symbols are not global" * doctest::skip()) {
  const ScratchFolder folder;
  std::filesystem::copy_file(kOtherAbi, folder / "libarmnn.so.36");
  REQUIRE(dlopen((folder / "libarmnn.so.36").c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr);
  CheckOnlyCpuRefRuns();
}

TEST_CASE("the plugin refuses an Arm NN of another ABI, and says so once") {
  for (const ChildResult& child : {RunChild("child: a host of another ABI", {{"LD_PRELOAD", kOtherAbi}}),
                                   RunChild("child: a host of another ABI whose symbols are not global")}) {
    CHECK(child.status == 0);
    CHECK(Occurrences(child.errors, kAbiWarning) == 1);
  }
}

}  // namespace
}  // namespace clfuse::test
