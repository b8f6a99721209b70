#include <doctest/doctest.h>

#include <armnn/BackendHelper.hpp>
#include <nlohmann/json.hpp>

#include "tests/backend/application.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/harness/session.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

constexpr int kDeviceNotFound = -1;
constexpr int kOutOfResources = -5;
constexpr uint32_t kExtensionsQuery = 0x1030;

// Runs a network that prefers GpuAcc, and checks that the report puts it elsewhere.
void CheckFallsBack() {
  const ScratchFolder folder;
  const auto runtime = CreateRuntime({{"ReportFile", folder / "report"}});
  Network network;
  const Value x = network.Input(Data::Of(Info({2}), {-1, 2}));
  network.Expect(network.Activation(x, armnn::ActivationFunction::ReLu), {0, 2});
  const armnn::NetworkId id = Load(*runtime, OptimizeFor(*runtime, network, {}, {"GpuAcc", "CpuRef"}));
  CheckOutputs(network, Infer(*runtime, id, network));
  const nlohmann::json report = ReadJson(folder / "report");
  CHECK(report["device"].is_null());
  CHECK(report["launches"].get<int>() == 0);
  CHECK(report["declined"][0]["reason"].dump() == report["no_device_reason"].dump());
}

TEST_CASE("child: no device" * doctest::skip()) {
  // The test driver has set the loader's variable by now.
  if (const char* vendors = std::getenv("TEST_VENDORS")) setenv("OCL_ICD_VENDORS", vendors, 1);
  CheckFallsBack();
}

TEST_CASE("without a loader or a driver the network runs on the next backend, after one message") {
  const ScratchFolder folder;
  ReplaceFile(folder / "libOpenCL.so.1", "");
  ReplaceFile(folder / "libOpenCL.so", "");
  const char* search_path = std::getenv("LD_LIBRARY_PATH");
  const struct {
    std::string variable;
    std::string value;
    std::string advice;
  } cases[] = {
      {"LD_LIBRARY_PATH", folder.Path() + ":" + (search_path != nullptr ? search_path : ""),
       "ocl-icd-libopencl1"},
      {"TEST_VENDORS", folder.Path(), "pocl-opencl-icd"},
  };
  for (const auto& broken : cases) {
    const ChildResult child = RunChild("child: no device", {{broken.variable, broken.value}});
    CHECK(child.status == 0);
    CHECK_CONTAINS(child.errors, broken.advice);
    CHECK(Occurrences(child.errors, "\n") == 1);
  }
}

TEST_CASE("without a device, a match or a context the network runs on the next backend, after one message") {
  TestDriver driver;
  const auto check = [](const char* advice) {
    const CapturedLog log;
    CheckFallsBack();
    CHECK_CONTAINS(log.Text(), advice);
    CHECK(Occurrences(log.Text(), "\n") == 1);
  };
  driver.Fail("clGetDeviceIDs", kDeviceNotFound);
  check("kernel driver");
  driver.Fail("clCreateContext", kOutOfResources);
  check("CL_OUT_OF_RESOURCES (-5) while opening");
  const ScopedVariables selector(std::map<std::string, std::string>{{"CLFUSE_DEVICE", "no such device"}});
  check("one of: 0: ");
}

TEST_CASE("a layer that needs 64-bit integers goes to the next backend on a device without them") {
  TestDriver driver("poor");
  driver.SetInfo(kExtensionsQuery, std::string("cl_khr_byte_addressable_store"));
  const auto runtime = CreateRuntime();
  armnn::LayerSupportHandle support = armnn::GetILayerSupportByBackendId("GpuAcc");
  std::string reason;
  CHECK(support.IsCastSupported(Info({3}, armnn::DataType::Signed32), Info({3}), reason));
  CHECK_FALSE(support.IsCastSupported(Info({3}, armnn::DataType::Signed64), Info({3}), reason));
  CHECK_CONTAINS(reason, "64-bit integers");

  // Arm NN asks about every ArgMinMax as if it gave Signed32, so only the whole subgraph shows this one.
  Network network;
  const Value x = network.Input(Data::Of(Info({1, 3}), {-1, 5, 2}));
  const Value rectified = network.Activation(x, armnn::ActivationFunction::ReLu);
  armnn::ArgMinMaxDescriptor largest;
  largest.m_Function = armnn::ArgMinMaxFunction::Max;
  largest.m_Axis = 1;
  network.Expect(
      network.Add(network->AddArgMinMaxLayer(largest), {rectified}, Info({1}, armnn::DataType::Signed64)),
      {1});

  Session session(network, {.backends = {"GpuAcc", "CpuRef"}});
  CheckOutputs(network, session.Run());
  const nlohmann::json report = nlohmann::json::parse(session.Report());
  CHECK_CONTAINS(report["declined"][0]["reason"].get<std::string>(), "64-bit integers");
}

TEST_CASE("a runtime without a device refuses a network that another runtime's device let us accept") {
  const CapturedLog quiet;
  const auto good = CreateRuntime();
  const auto bad = CreateRuntime({{"Device", "no such device"}});
  const Network network = SmallNetwork();
  CHECK_THROWS_WITH(Load(*bad, OptimizeFor(*bad, network)), doctest::Contains("no such device"));
}

TEST_CASE("with a layer on CpuRef in the middle, the result is right and the report covers both subgraphs") {
  Network network;
  const Value before = network.Convolution(network.Input(Info({1, 6, 6, 4})), 8, 1);
  const Value middle = network.OnCpuRef(before);
  network.Output(network.Binary(armnn::BinaryOperation::Add, middle, before));
  for (const char* transfer : {"mapped", "staged"}) {
    Session session(network,
                    {.backends = {"GpuAcc", "CpuRef"}, .environment = {{"CLFUSE_TRANSFER", transfer}}});
    for (int run = 0; run < 3; ++run) {
      network.Inputs()[0] = Data::Random(network.Inputs()[0].info, network.Random());
      CheckOutputs(network, session.Run(), RunOnCpuRef(network));
    }
    const nlohmann::json report = nlohmann::json::parse(session.Report());
    CHECK(report["version"].get<int>() == 1);
    CHECK(report["subgraphs"].size() == 2);
    CHECK(report["launches"].get<int>() == 2);
    const std::string kernel = report["subgraphs"][1]["run"][0]["kernel"];
    CHECK_CONTAINS(report["subgraphs"][1]["kernels"][kernel].get<std::string>(), kernel);
  }
}

// A layer that CpuRef accepts and we decline.
Value AddDeclined(Network& network, Value x) {
  armnn::NormalizationDescriptor descriptor;
  descriptor.m_NormMethodType = armnn::NormalizationAlgorithmMethod::LocalContrast;
  return network.Add(network->AddNormalizationLayer(descriptor), {x});
}

TEST_CASE("the report lists declined layers, and a network for CpuRef alone leaves it alone") {
  Network network;
  network.Output(AddDeclined(network, network.Convolution(network.Input(Info({1, 6, 6, 4})), 8, 1)));
  const ScratchFolder folder;
  const auto runtime = CreateRuntime({{"ReportFile", folder / "report"}});
  Load(*runtime, OptimizeFor(*runtime, network, {}, {"GpuAcc", "CpuRef"}));
  Load(*runtime, OptimizeFor(*runtime, network, {}, {"CpuRef"}));
  const nlohmann::json report = ReadJson(folder / "report");
  CHECK(report["launches"].get<int>() == 1);
  REQUIRE(report["declined"].size() == 1);
  CHECK(report["declined"][0]["type"].get<std::string>() == "Normalization");
  CHECK_CONTAINS(report["declined"][0]["reason"].get<std::string>(), "the method is 1");
}

TEST_CASE("a subgraph that cannot be lowered falls back, unless it has an NCHW depthwise convolution") {
  const CapturedLog log;
  const auto runtime = CreateRuntime();
  for (const armnn::DataLayout layout : {armnn::DataLayout::NHWC, armnn::DataLayout::NCHW}) {
    Network network;
    armnn::DepthwiseConvolution2dDescriptor descriptor;
    descriptor.m_DataLayout = layout;
    const Value filtered =
        network.Add(network->AddDepthwiseConvolution2dLayer(descriptor, "filter"),
                    {network.Input(Info({1, 4, 4, 4})), network.Constant(Info({1, 2, 2, 4}))});
    const Value declined = AddDeclined(network, filtered);
    declined.slot->GetOwningIConnectableLayer().SetBackendId("GpuAcc");  // As the TF Lite delegate does.
    network.Output(declined);
    const auto optimize = [&] { return OptimizeFor(*runtime, network, {}, {"GpuAcc", "CpuRef"}); };
    if (layout == armnn::DataLayout::NCHW) {
      CHECK_THROWS_WITH(optimize(), doctest::Contains("NCHW depthwise convolution \"filter\""));
    } else {
      CHECK_NOTHROW(Load(*runtime, optimize()));
      CHECK_CONTAINS(log.Text(), "to the next backend");
    }
  }
}

TEST_CASE("every failed OpenCL call from load to unload is reported or harmless, and leaks nothing") {
  const Network network = SmallNetwork();
  const std::vector<Data> expected = RunOnCpuRef(network);
  for (const char* transfer : {"mapped", "staged"}) {
    TestDriver driver;
    const auto runtime = CreateRuntime({{"Transfer", transfer}});
    const size_t baseline = driver.live_objects();
    size_t points = 0;
    do {
      driver.Fail("", kOutOfResources, points++);
      std::optional<armnn::NetworkId> id;
      try {
        id = Load(*runtime, OptimizeFor(*runtime, network));
        CheckOutputs(network, Infer(*runtime, *id, network), expected);
      } catch (const Error& error) {
        CHECK_FALSE(driver.failed_function().empty());
        if (!id) CHECK_CONTAINS(error.what(), "CL_OUT_OF_RESOURCES (-5) while");
        if (id) CheckOutputs(network, Infer(*runtime, *id, network), expected);
      }
      if (id) runtime->UnloadNetwork(*id);
      CHECK_MESSAGE(driver.live_objects() == baseline, "after a failure of ", driver.failed_function());
    } while (!driver.failed_function().empty());
    driver.StopFailing();
    MESSAGE(fmt::format("{} failure points with {} transfers", points - 1, transfer));
    CHECK(points > 20);
  }
}

}  // namespace
}  // namespace clfuse::test
