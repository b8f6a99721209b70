#include <pthread.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "tests/driver/test_driver.hpp"
#include "tests/session/sample_model.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

std::unique_ptr<Instance> LoadNeighbours(const std::shared_ptr<Model>& model, int64_t length, int scale = 1) {
  const LoweredPartition lowered = LowerNeighbours(Neighbours(length, scale));
  return std::make_unique<Instance>(model, lowered.graph, lowered.host_notes);
}

TEST_CASE("without a device, the warning and the report say why") {
  const ScratchFolder folder;
  const CapturedLog log;
  const Options options{.device = "no such device", .report_file = folder / "report"};
  const DeviceChoice choice = ChooseDevice(options, "SomeName");
  CHECK(choice.device == nullptr);
  CHECK_CONTAINS(choice.no_device_reason, "no such device");
  CHECK_CONTAINS(log.Text(), "SomeName");

  ReportNothingTaken(choice, options, {{"Add", "there is no device"}});
  const auto report = nlohmann::json::parse(ReadFile(folder / "report"));
  CHECK(report["no_device_reason"] == choice.no_device_reason);
  CHECK(report["declined"][0]["type"] == "Add");
}

TEST_CASE("a steady run from the host's memory waits once, and neither allocates nor binds") {
  for (const char* traits : {"", "discrete"}) {
    CAPTURE(traits);
    TestDriver driver(traits);
    const auto instance = LoadNeighbours(OpenModel({.fusion = false}), 1000);
    CHECK(ComputesNeighbours(*instance));
    driver.ResetCounts();
    CHECK(ComputesNeighbours(*instance, 7));
    CHECK(driver.calls("clFinish") + driver.calls("clWaitForEvents") == 1);
    CHECK(driver.calls("clCreateBuffer") + driver.calls("clSetKernelArg") == 0);
    CHECK(driver.violations() == "");
  }
}

TEST_CASE("a large tensor reaches a discrete GPU and returns in chunks, and a failure leaves it as it was") {
  constexpr int kLength = 400'001;
  TestDriver driver("discrete");
  const auto instance = LoadNeighbours(OpenModel(), kLength);
  CHECK(ComputesNeighbours(*instance));
  driver.ResetCounts();
  CHECK(ComputesNeighbours(*instance, 7));
  CHECK(driver.calls("clEnqueueWriteBuffer") == 3);
  CHECK(driver.calls("clEnqueueReadBuffer") == 3);
  CHECK(driver.calls("clWaitForEvents") == 2);
  CHECK(driver.copied_bytes() == 2 * kLength * sizeof(int32_t));

  constexpr int kOutOfResources = -5;
  std::vector<int32_t> values(kLength, 1);
  driver.KillLaunch(kOutOfResources);
  CHECK_THROWS(instance->Run(std::array{HostInput{values.data(), kLength * sizeof(int32_t)}},
                             std::array{HostOutput{values.data(), kLength * sizeof(int32_t)}}));
  CHECK(std::ranges::count(values, 1) == kLength);
  int32_t first = 10;
  for (const char* call : {"clEnqueueWriteBuffer", "clFlush", "clEnqueueReadBuffer", "clWaitForEvents"}) {
    driver.Fail(call, kOutOfResources, 1);
    CHECK_THROWS(ComputesNeighbours(*instance, ++first));
    CHECK(ComputesNeighbours(*instance, ++first));
  }
  CHECK(driver.violations() == "");
}

TEST_CASE("a run refuses tensors of another size or number") {
  const auto instance = LoadNeighbours(OpenModel(), 5);
  std::array<int32_t, 5> values{};
  const std::array input{HostInput{values.data(), 20}};
  const std::array output{HostOutput{values.data(), 20}};
  CHECK_THROWS_WITH(instance->Run(std::array{HostInput{values.data(), 16}}, output),
                    "input 0 has 16 bytes, not 20");
  CHECK_THROWS_WITH(instance->Run(input, std::array{HostOutput{nullptr, 20}}), "output 0 has no memory");
  CHECK_THROWS_WITH(instance->Run(input, {}), "a run was given 0 outputs for 1");
  CHECK(ComputesNeighbours(*instance));
}

TEST_CASE("a graph with nothing to compute loads and runs") {
  const TestDriver driver;
  Instance instance(OpenModel(), {});
  instance.Run({}, {});
  CHECK(instance.OutputShapes().empty());
  CHECK(driver.calls("clEnqueueNDRangeKernel") == 0);
}

TEST_CASE("a bound buffer carries a tensor from one instance to the next") {
  const TestDriver driver("discrete");
  const std::shared_ptr<Model> model = OpenModel({.fusion = false});
  const auto first = LoadNeighbours(model, 5, 2);
  const auto second = LoadNeighbours(model, 5, 3);
  std::array values{1, 0, 0, 0, 0};
  const auto allocate = [&] {
    return model->Memory()->GetAllocator().Allocate(sizeof values, Allocator::Usage::kTransfer);
  };
  const std::array buffers{allocate(), allocate(), allocate()};

  std::memcpy(buffers[0]->Map(), values.data(), sizeof values);
  buffers[0]->Unmap();
  first->Enqueue(std::array{buffers[0].get()}, std::array{buffers[1].get()});
  second->Enqueue(std::array{buffers[1].get()}, std::array{buffers[2].get()});
  std::memcpy(values.data(), buffers[2]->Map(), sizeof values);
  buffers[2]->Unmap();
  CHECK(values == std::array{6, 0, 0, 6, 12});
}

TEST_CASE("the plans of a model share one arena, which grows for the largest") {
  TestDriver driver;
  const ScratchFolder folder;
  const std::shared_ptr<Model> model =
      OpenModel({.report_file = folder / "report", .poison = true, .fusion = false});
  const auto small = LoadNeighbours(model, 5);
  CHECK(ComputesNeighbours(*small));
  const auto large = LoadNeighbours(model, 1000);
  const size_t with_one = driver.allocated_bytes();
  const auto another = LoadNeighbours(model, 1000, 2);
  CHECK(driver.allocated_bytes() == with_one);
  for (Instance* instance : {small.get(), large.get(), another.get()}) CHECK(ComputesNeighbours(*instance));

  model->Save();
  const size_t arena = nlohmann::json::parse(ReadFile(folder / "report"))["arena_bytes"];
  CHECK(arena >= 4000);
  CHECK(arena <= with_one);
  CHECK(driver.violations() == "");
}

TEST_CASE("a failure to grow the arena leaves the other plans able to run") {
  TestDriver driver;
  const std::shared_ptr<Model> model = OpenModel({.fusion = false});
  const auto small = LoadNeighbours(model, 5);
  driver.Fail("clCreateBuffer", -4);
  CHECK_THROWS_AS(LoadNeighbours(model, 1000), Error);
  CHECK(ComputesNeighbours(*small));
}

TEST_CASE("kernel times reach the caller, and the report when the model is gone") {
  const ScratchFolder folder;
  {
    const std::shared_ptr<Model> model =
        OpenModel({.kernel_profiling = true, .report_file = folder / "report"});
    model->SetDeclined({{"NonZero", "its shape depends on data"}});
    const auto instance = LoadNeighbours(model, 5, 2);
    std::array<int32_t, 5> values{};
    const auto times =
        instance->Run(std::array{HostInput{values.data(), 20}}, std::array{HostOutput{values.data(), 20}});
    CHECK(times.size() == 1);
    CHECK(instance->LaunchNames() == std::vector<std::string>{"times 2"});
  }
  const auto report = nlohmann::json::parse(ReadFile(folder / "report"));
  CHECK(report["subgraphs"][0]["run"][0]["microseconds"] > 0);
  CHECK(report["declined"][0]["type"] == "NonZero");
}

// Fusion makes one deep expression of these layers.
LoweredPartition LowerChain(const InputSignature& signature) {
  ir::Graph graph;
  ir::Tensor x = graph.AddInput(signature.shapes.at(0), ir::DataType::kF32);
  for (int layer = 0; layer < 700; ++layer)
    x = graph.AddMap(x.shape, x.type, [&](const ir::Index& at) { return Abs(x(at)) + 1.0F; });
  graph.AddOutput(x);
  return {std::move(graph)};
}

void* LoadAndRunChain(void* value) {
  Partition(OpenModel(), LowerChain)
      .For({{{1}}})
      ->Run(std::array{HostInput{value, sizeof(float)}}, std::array{HostOutput{value, sizeof(float)}});
  return value;
}

TEST_CASE("a deep graph loads on a thread with a small stack") {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  pthread_t thread{};
  float value = 5;
  REQUIRE(pthread_create(&thread, &attributes, LoadAndRunChain, &value) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(value == 5 + 700);
}

}  // namespace
}  // namespace clfuse::test
