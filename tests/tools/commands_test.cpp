#include <doctest/doctest.h>

#include <algorithm>

#include "tests/tools/workspace.hpp"
#include "tools/data/inputs.hpp"
#include "tools/hosts/open.hpp"
#include "tools/networks/architectures.hpp"

namespace clfuse::test {
namespace {

constexpr const char* kAwkwardName = "<script>\"a\" & 'b'\n\x1b[2J</script>";

// Three convolutions, with a residual connection around the last two.
struct SmallModel : Workspace {
  SmallModel() {
    Network net;
    const Value x = net.Convolution(net.Input(Info({1, 6, 6, 4})), 8);
    const Value y = net.Add(net->AddActivationLayer({armnn::ActivationFunction::ReLu}, kAwkwardName),
                            {net.Convolution(x, 8)});
    net.Output(net.Binary(armnn::BinaryOperation::Add, x, net.Convolution(y, 8)));
    Save("small.armnn", net);
  }
};

TEST_CASE("devices names the chosen device, or the step that is broken") {
  const Workspace space;
  const tools::Json result = space.Result("devices");
  CHECK(result["problem"].is_null());
  const std::string name = result["devices"][result["selected"].get<size_t>()]["name"];
  CHECK(Contains(space.Command("devices").out, name));

  const auto broken_step = [&](const std::string& options, const std::string& environment = "") {
    const Outcome outcome = space.Command("devices --json " + options, environment);
    CHECK(outcome.status == 1);
    return outcome.Json()["problem"].value("step", "");
  };
  space.Write("empty/.keep", "");
  CHECK(broken_step("", "OCL_ICD_VENDORS=$PWD/empty") == "driver");
  CHECK(broken_step("--device abacus") == "selection");
  CHECK(broken_step("--backends empty") == "plugin");
}

TEST_CASE("without a device, nothing is checked or timed on the fallback") {
  const SmallModel space;
  for (const std::string command : {"check", "bench"}) {
    const Outcome outcome = space.Command(command + " small.armnn --device abacus");
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK(Contains(outcome.err, "abacus"));
  }
}

TEST_CASE("check passes a right model") {
  const tools::Json result = SmallModel().Result("check small.armnn");
  CHECK(result["matches"] == true);
  CHECK(result["outputs"][0]["relative_error"] < 1e-5);
  CHECK(result["first_divergence"].is_null());
}

TEST_CASE("check names the first layer that diverges") {
  // Halves hold small integers exactly, and not their tenths.
  const Workspace space;
  Network net;
  Value x = net.Input(Info({4}));
  for (const auto& [name, factor] :
       {std::pair("double", 2.0F), {"negate", -1}, {"tenth", 0.1F}, {"triple", 3}, {"halve", 0.5}}) {
    const Value constant = net.Constant(Data::Of(Info({4}), {factor}));
    x = net.Add(net->AddElementwiseBinaryLayer(armnn::BinaryOperation::Mul, name), {x, constant});
  }
  net.Output(x);
  space.Save("chain.armnn", net);
  space.Write("x.bin", BytesOf<float>({1, 3, 7, 9}));

  const std::string command = "check chain.armnn -i x.bin --fp16";
  const Outcome outcome = space.Command(command + " --tolerance 1e-6 --json");
  INFO(outcome.out, outcome.err);
  CHECK(outcome.status == 1);
  CHECK(outcome.Json()["matches"] == false);
  CHECK(outcome.Json()["first_divergence"]["name"] == "tenth");
  CHECK(space.Command(command).status == 0);
}

TEST_CASE("explain shows the launches, their source and a page, and keeps names as text") {
  const SmallModel space;
  const tools::Json result = space.Result("explain small.armnn --source kernels --html page.html");
  CHECK(result["layers"] == 5);
  REQUIRE(result["launches"] == result["kernels"].size());
  CHECK(result["launches"] <= 3);
  CHECK(result["arena_bytes"] >= result["arena_lower_bound_bytes"]);
  CHECK(result["arena_lower_bound_bytes"] >= 6 * 6 * 8 * 4);
  CHECK(Contains(result["kernels"].dump(), tools::Json(kAwkwardName).dump()));
  const std::string kernel = result["kernels"][0]["kernel"];
  CHECK(Contains(space.Read("kernels/" + kernel + ".cl"), "void " + kernel));

  const std::string page = space.Read("page.html");
  CHECK(Contains(page, "class='tensor'"));
  CHECK(Contains(page, "&#60;script&#62;"));
  CHECK_FALSE(Contains(page, "<script"));

  const std::string text = space.Command("explain small.armnn").out;
  CHECK(Contains(text, "'b'\\x0a\\x1b[2J"));
  CHECK_FALSE(Contains(text, "\x1b"));
}

TEST_CASE("a declined layer is listed with its reason") {
  const Workspace space;
  Network net;
  armnn::NormalizationDescriptor contrast;
  contrast.m_NormMethodType = armnn::NormalizationAlgorithmMethod::LocalContrast;
  net.Output(net.Add(net->AddNormalizationLayer(contrast), {net.Input(Info({1, 2, 2, 2}))}));
  space.Save("contrast.armnn", net);
  const tools::Json declined = space.Result("explain contrast.armnn --html page.html")["declined"];
  REQUIRE(declined.size() == 1);
  CHECK(declined[0]["type"] == "Normalization");
  CHECK(Contains(space.Read("page.html"), "Declined layers"));
  CHECK(Contains(space.Command("explain contrast.armnn").out, declined[0].value("reason", "?")));
  space.CheckRefused("check contrast.armnn", {"every layer was declined"});
  space.CheckRefused("run contrast.armnn --on GpuAcc", {declined[0]["reason"]});
}

TEST_CASE("bench times a model beside another backend, and writes a table, a chart and a trace") {
  const SmallModel space;
  const tools::Json result = space.Result(
      "bench --beside CpuRef small.armnn --runs 7 --seconds 600 --markdown t.md --chart c.svg --trace "
      "trace.json");
  REQUIRE(result["results"].size() == 2);
  const tools::Json &ours = result["results"][0], &peer = result["results"][1];
  CHECK(ours["backend"] == "clfuse");
  CHECK(ours["runs"] == 7);
  CHECK(ours["median_ms"] > 0);
  CHECK(ours["p95_ms"] >= ours["median_ms"]);
  CHECK(peer["backend"] == "CpuRef");
  CHECK(peer["matches"] == true);
  CHECK(Contains(space.Read("t.md"), "| small.armnn | CpuRef |"));
  CHECK(Contains(space.Read("c.svg"), ">CpuRef</text>"));

  REQUIRE(ours["kernels"].size() == ours["launches"]);
  const tools::Json& kernel = ours["kernels"][0];
  CHECK(kernel["gflop_per_s"].get<double>() * kernel["microseconds"].get<double>() * 1000 ==
        doctest::Approx(kernel["flops"].get<double>()));
  const tools::Json events = tools::Json::parse(space.Read("trace.json"))["traceEvents"];
  CHECK(std::count_if(events.begin(), events.end(),
                      [](const tools::Json& event) { return event["ph"] == "X"; }) == ours["launches"]);

  const Outcome strict =
      space.Command("bench small.armnn --runs 1 --on CpuRef --beside GpuAcc --tolerance 0");
  CHECK(strict.status == 1);
  CHECK(Contains(strict.out, "MISMATCH"));
}

TEST_CASE("tune shows its progress, and a second run reuses the results") {
  const Workspace space;
  Network net;
  net.Output(net.Convolution(net.Input(Info({1, 6, 6, 8})), 16, 1));
  space.Save("conv.armnn", net);
  const std::string command = "tune conv.armnn --level 1 --runs 3 --tuning-file tuning.txt";
  const Outcome first = space.Command(command + " --json");
  INFO(first.out, first.err);
  REQUIRE(first.status == 0);
  CHECK(first.Json()["tuned_now"] >= 1);
  CHECK(first.Json()["gain"] > 0);
  CHECK(Contains(first.err, "tuned 1 of"));
  CHECK(Contains(space.Read("tuning.txt"), first.Json()["kernels"][0].value("schedule", "?")));
  CHECK(!Contains(first.err, "warning"));
  CHECK(space.Result(command)["tuned_now"] == 0);

  const auto build = std::filesystem::canonical(CLFUSE_COMMAND).parent_path();
  space.Write("vendors/test.icd", (build / "tests/driver/libclfuse_test_driver.so").string());
  const Outcome failed = space.Command("tune conv.armnn --level 1 --runs 3",
                                       "OCL_ICD_VENDORS=$PWD/vendors CL_TEST_DRIVER=bad-clock");
  CHECK(failed.status == 2);
  CHECK(Contains(failed.err, "nothing was tuned: cannot tune"));
}

// Weights and biases, with batch normalization folded in.
double MillionsOfWeights(const std::string& name) {
  size_t weights = 0;
  for (const tools::NetworkLayer& layer : tools::DescribeNetwork(name, 1)) weights += layer.elements.size();
  return static_cast<double>(weights) / 1e6;
}

std::string InputOfBuiltin(const std::string& name) {
  const auto model = tools::OpenModel({name}, {.batch = 3});
  return Describe(tools::ReadInputs(model->outline().inputs, {.batch = 3}).at(0));
}

TEST_CASE("the built-in networks have their architectures' published sizes") {
  const std::map<std::string, double> millions{{"mobilenet_v1", 4.22},       {"mobilenet_v2", 3.49},
                                               {"mobilenet_v3_large", 5.47}, {"efficientnet_b0", 5.27},
                                               {"resnet50", 25.53},          {"inception_v3", 23.82}};
  for (const std::string& name : tools::ClassifierNames()) {
    CHECK(InputOfBuiltin(name) == (name == "inception_v3" ? "Float32 3x299x299x3" : "Float32 3x224x224x3"));
    CHECK_MESSAGE(MillionsOfWeights(name) == doctest::Approx(millions.at(name)).epsilon(0.002), name);
  }
}

TEST_CASE("a built-in encoder has the size of its model's blocks") {
  CHECK(InputOfBuiltin("minilm_128") == "Float32 384x384");
  CHECK(MillionsOfWeights("minilm_128") == doctest::Approx(10.65).epsilon(0.002));
}

}  // namespace
}  // namespace clfuse::test
