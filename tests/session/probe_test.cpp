#include "session/probe.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "runtime/opencl.hpp"
#include "support/log.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/session/sample_model.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

// A GPU that claims NVIDIA's instructions, which PoCL cannot build. Each `version` is a driver of its own.
class FalseNvidia {
 public:
  explicit FalseNvidia(const std::string& version) {
    driver.SetInfo(CL_DEVICE_VENDOR, std::string("NVIDIA Corporation"));
    driver.SetInfo(CL_DRIVER_VERSION, version);
  }

  // Without matrix instructions unless asked, to spare a build.
  static DeviceProfile Probe(ProgramCache& cache, bool with_matrix = false) {
    const auto device = Device::Open("");
    DeviceProfile claimed = device->Info().profile;
    REQUIRE(claimed.dot_product == DotProduct::kNvidia);
    claimed.has_matrix_instructions = with_matrix;
    claimed.shuffle = Shuffle::kNone;
    return ProbeInstructions(device, claimed, cache);
  }

  size_t Builds() const { return driver.calls("clCreateProgramWithSource"); }

  TestDriver driver{"discrete"};
  CapturedLog quiet;
};

TEST_CASE("instructions that do not build are dropped, and tried once for each driver") {
  ProgramCache none({.cache = false});
  for (const char* version : {"once 1", "once 2"}) {
    const FalseNvidia gpu(version);
    for (int load = 0; load < 2; ++load) {
      const DeviceProfile profile = gpu.Probe(none, true);
      CHECK(profile.dot_product == DotProduct::kNone);
      CHECK_FALSE(profile.has_matrix_instructions);
      CHECK(gpu.Builds() == 2);
    }
  }
}

TEST_CASE("an instruction is kept only if it gives the right answer") {
  for (const bool right : {true, false}) {
    TestDriver driver("mali");
    driver.SetInfo(CL_DEVICE_EXTENSIONS, std::string("cl_arm_integer_dot_product_int8"));
    driver.SetInfo(CL_DRIVER_VERSION, fmt::format("answers {}", right));
    driver.SetPrelude(fmt::format(
        "#define arm_dot(a, b) ((a).x * (b).x + (a).y * (b).y + (a).z * (b).z {} (a).w * (b).w)\n",
        right ? '+' : '-'));
    const auto device = Device::Open("");
    ProgramCache none({.cache = false});
    const CapturedLog log;
    SetLogLevel(LogLevel::kInfo);
    CHECK(ProbeInstructions(device, device->Info().profile, none).dot_product ==
          (right ? DotProduct::kArm : DotProduct::kNone));
    SetLogLevel(LogLevel::kWarning);
    CHECK(Occurrences(log.Text(), "the answer is wrong") == (right ? 0 : 1));
  }
}

// What the report says of the dot product after a load of one product of `type`.
std::string DotsAfterLoading(ir::DataType type, Options options = {}) {
  const ScratchFolder folder;
  options.report_file = folder / "report";
  ir::Graph graph;
  const ir::Tensor x = graph.AddInput({32, 32}, type);
  const auto row = [&](size_t axis) {
    return [&x, axis](const ir::Index& at, const ir::Index& tap) { return x({at[axis], tap[0]}); };
  };
  graph.AddOutput(graph.AddContraction(x.shape, {32}, row(0), row(1), type));
  const std::shared_ptr<Model> model = OpenModel(options);
  const Instance instance(model, graph);
  model->Save();
  return nlohmann::json::parse(ReadFile(options.report_file))["features"]["dot"];
}

TEST_CASE("a feature is probed only for a plan that uses it, and never when it is disabled") {
  TestDriver driver("mali");
  driver.SetInfo(CL_DEVICE_EXTENSIONS, std::string("cl_arm_integer_dot_product_int8"));
  driver.SetInfo(CL_DRIVER_VERSION, std::string("has no arm_dot"));
  CHECK(DotsAfterLoading(ir::DataType::kF32) == "untried");
  CHECK(DotsAfterLoading(ir::DataType::kS8, {.disabled_features = "half,dot"}) == "disabled");
  CHECK(driver.calls("clCreateProgramWithSource") == 2);
  CHECK(DotsAfterLoading(ir::DataType::kS8) == "fails");
  CHECK(driver.calls("clCreateProgramWithSource") == 4);
}

TEST_CASE("a verdict is kept in the cache folder, but not one that passing trouble caused") {
  FalseNvidia gpu("stored");
  const ScratchFolder folder;
  ProgramCache cache({.cache_dir = folder.Path()});
  gpu.driver.Fail("clBuildProgram", CL_OUT_OF_HOST_MEMORY);
  CHECK(gpu.Probe(cache).dot_product == DotProduct::kNone);
  CHECK(std::filesystem::is_empty(folder.Path()));

  gpu.Probe(cache);
  const std::string entry = std::filesystem::directory_iterator(folder.Path())->path();
  CHECK(ReadFile(entry) == "clfuse-probe-1 fails\n");
  ReplaceFile(entry, "clfuse-probe-1 works\n");
  CHECK(gpu.Probe(cache).dot_product == DotProduct::kNvidia);
  CHECK(gpu.Builds() == 2);
}

}  // namespace
}  // namespace clfuse::test
