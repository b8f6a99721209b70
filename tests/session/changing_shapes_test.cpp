// Classes on the device.

#include <chrono>
#include <random>
#include <thread>

#include "support/files.hpp"
#include "tests/driver/test_driver.hpp"
#include "tests/layer_support/seeds.hpp"
#include "tests/session/changing_graphs.hpp"
#include "tests/session/sample_model.hpp"
#include "tests/support/scratch.hpp"

namespace clfuse::test {
namespace {

bool ComputesAsInterpreted(Instance& instance, const PartitionLowering& lower,
                           const InputSignature& signature) {
  const std::vector<Floats> inputs = InputsFor(signature);
  std::vector<Floats> outputs;
  for (const ir::Shape& shape : instance.OutputShapes()) outputs.emplace_back(ir::ElementCount(shape));
  std::vector<HostInput> from;
  std::vector<HostOutput> to;
  for (const Floats& input : inputs) from.push_back({input.data(), input.size() * sizeof(float)});
  for (Floats& output : outputs) to.push_back({output.data(), output.size() * sizeof(float)});
  instance.Run(from, to);
  return AreClose(outputs, Interpret(lower(signature).graph, inputs));
}

const std::vector<DeclaredInput> kTokenInputs = {{"new", {1, 2, -1, 16}}, {"old", {1, 2, -1, 16}}};
const std::vector<DeclaredInput> kVectorInput = {{"x", {-1}}};

// PoCL gets megakernels too, with the CPU's schedules.
std::shared_ptr<Model> OpenWithMegakernels(Options options) {
  DeviceInfo info = Device::Open(options)->Info();
  if (info.profile.group_counter == GroupCounter::kNone) info.profile.group_counter = GroupCounter::kPortable;
  options.cache = false;
  return std::make_shared<Model>(Device::Open(info), options);
}

void CheckRandomClass(unsigned seed, const char* family, std::shared_ptr<Model> (*open)(Options)) {
  const int64_t most_batches = seed % 4 == 0 ? 3 : 1;
  Options options{.poison = true, .device_family = family};
  options.shapes =
      fmt::format("b={}..{},h=9..20,w=9..20,p=3", std::min<int64_t>(most_batches, 2), most_batches);
  const PartitionLowering lower = RandomModel(seed, 3);
  Partition partition(open(options), lower);
  const std::vector<DeclaredInput> inputs = {{"x", {-1, -1, -1, 4}, {"b", "h", "w"}},
                                             {"y", {-1, -1, -1, 4}, {"b", "p", "w"}}};
  partition.Prepare("random", inputs, "");
  for (const auto& [height, width] : {std::pair(9, 19), {18, 11}, {13, 16}}) {
    const InputSignature signature = Images(most_batches, height, width, 3);
    CHECK(ComputesAsInterpreted(*partition.For(signature), lower, signature));
  }
}

TEST_CASE("random models in a class, with the padding poisoned with NaN") {
  ForSeeds(1, 6, [](unsigned seed) {
    CheckRandomClass(seed, std::array{"auto", "nvidia", "mali"}.at(seed % 3), OpenModel);
  });
}

TEST_CASE("random models in a class, as megakernels") {
  ForSeeds(1, 2, [](unsigned seed) { CheckRandomClass(seed, "auto", OpenWithMegakernels); });
}

TEST_CASE("a decoder's cache grows within its class with no build and no lowering") {
  for (const char* family : {"auto", "nvidia"}) {
    const TestDriver driver("discrete");
    int lowerings = 0;
    Partition partition(
        OpenModel({.shapes = "new.2=2..4,old.2=2..30", .poison = true, .device_family = family}),
        [&](const InputSignature& signature) {
          ++lowerings;
          return LowerDecoder(signature);
        });
    partition.Prepare("decoder", kTokenInputs, "");
    const auto at_load = std::pair(lowerings, driver.calls("clBuildProgram"));
    for (const auto& [tokens, cached] : {std::pair(2, 2), {3, 17}, {4, 32}, {2, 15}}) {
      const InputSignature signature = Tokens(tokens, cached);
      CHECK(ComputesAsInterpreted(*partition.For(signature), LowerDecoder, signature));
    }
    CHECK(std::pair(lowerings, driver.calls("clBuildProgram")) == at_load);
    CHECK(driver.violations() == "");
  }
}

TEST_CASE("a class's megakernels start only the work-groups that a shape needs") {
  const ScratchFolder folder;
  const std::shared_ptr<Model> model = OpenWithMegakernels(
      {.report_file = folder / "report", .shapes = "new.2=17..64,old.2=17..64", .poison = true});
  Partition partition(model, LowerDecoder);
  partition.Prepare("decoder", kTokenInputs, "");
  for (const auto& [tokens, cached] : {std::pair(64, 64), {17, 17}, {40, 63}, {64, 20}, {17, 17}}) {
    const InputSignature signature = Tokens(tokens, cached);
    CHECK_FALSE(partition.For(signature)->IsExact());
    CHECK(ComputesAsInterpreted(*partition.For(signature), LowerDecoder, signature));
  }
  model->Save();
  CHECK_CONTAINS(ReadFile(folder / "report"), " > ");
}

TEST_CASE("a class reads and writes only the exact bytes of buffers that it is given") {
  const std::shared_ptr<Model> model = OpenModel({.shapes = "x.0=2..32"});
  Partition partition(model, LowerNeighbours);
  partition.Prepare("neighbours", kVectorInput, "1");
  const auto allocate = [&](const std::vector<int32_t>& numbers) {
    auto buffer = model->Memory()->GetAllocator().Allocate(numbers.size() * sizeof(int32_t),
                                                           Allocator::Usage::kTransfer);
    buffer->CopyFrom(numbers.data());
    return buffer;
  };
  const auto input = allocate({1, 2, 3});
  std::vector<int32_t> results(32, -1);
  const auto output = allocate(results);
  partition.For(Neighbours(3))->Enqueue(std::array{input.get()}, std::array{output.get()});
  output->CopyTo(results.data());
  std::vector<int32_t> expected = {3, 5, 4};
  expected.resize(32, -1);
  CHECK(results == expected);
  CHECK_THROWS_WITH_AS(
      partition.For(Neighbours(4))->Enqueue(std::array{input.get()}, std::array{output.get()}),
      "a buffer of 12 bytes was given for a tensor of 16", Error);
}

TEST_CASE("memory is flat over many sizes") {
  const TestDriver driver;
  Partition partition(OpenModel(), LowerNeighbours);
  std::mt19937 random(1);
  const auto held_after = [&](int calls) {
    for (int call = 0; call < calls; ++call)
      CHECK(ComputesNeighbours(*partition.For(Neighbours(1100 + static_cast<int64_t>(random() % 900)))));
    return std::tuple(driver.live_objects(), driver.allocated_bytes(), driver.calls("clBuildProgram"));
  };
  const auto at_first = held_after(3);
  CHECK(held_after(300) == at_first);
}

TEST_CASE("threads: a shape that keeps coming gets its exact plan while it runs") {
  Partition partition(OpenModel(), LowerNeighbours);
  partition.For(Neighbours(5));
  CHECK_FALSE(partition.For(Neighbours(20))->IsExact());
  for (int run = 0; run < 100; ++run) CHECK(ComputesNeighbours(*partition.For(Neighbours(20))));
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!partition.For(Neighbours(20))->IsExact() && std::chrono::steady_clock::now() < deadline) {
    CHECK(ComputesNeighbours(*partition.For(Neighbours(20))));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  CHECK(partition.For(Neighbours(20))->IsExact());
  CHECK(ComputesNeighbours(*partition.For(Neighbours(20))));
  CHECK_FALSE(partition.For(Neighbours(21))->IsExact());
}

TEST_CASE("the next process loads the classes that this one needed") {
  const TestDriver driver;
  const ScratchFolder folder;
  const Options options{.cache_dir = folder / "cache"};
  const auto loads_in_runs = [&] {
    Partition partition(std::make_shared<Model>(ChooseDevice(options, "the test").device, options),
                        LowerNeighbours);
    partition.Prepare("neighbours", kVectorInput, "1");
    const size_t at_load = driver.calls("clCreateKernel");
    for (const int length : {5, 20, 9, 31}) CHECK(ComputesNeighbours(*partition.For(Neighbours(length))));
    return driver.calls("clCreateKernel") - at_load;
  };
  CHECK(loads_in_runs() > 0);
  CHECK(loads_in_runs() == 0);
}

TEST_CASE("an operator that changes its form with each length is named, and gets exact plans") {
  // A term for each element.
  const auto lower = [](const InputSignature& signature) {
    LoweredPartition lowered;
    const ir::Tensor x = lowered.graph.AddInput(signature.shapes[0], ir::DataType::kF32);
    lowered.graph.BeginLayer("Unrolled \"sum\"");
    lowered.graph.AddOutput(lowered.graph.AddMap({}, x.type, [&](const ir::Index&) {
      ir::Expr sum = 0.0F;
      for (int64_t i = 0; i < x.shape[0]; ++i) sum = sum + x({i});
      return sum;
    }));
    return lowered;
  };
  const InputSignature three{{{3}}, {}};
  const InputSignature five{{{5}}, {}};
  CHECK_THROWS_WITH_AS(CapacityClass::Find(lower, ShapeFamily(five, std::array{three}), {}),
                       "Unrolled \"sum\" is computed another way at each length", Unsupported);
  Partition partition(OpenModel(), lower);
  partition.For(three);
  CHECK(partition.For(five)->IsExact());
  CHECK(ComputesAsInterpreted(*partition.For(five), lower, five));
}

}  // namespace
}  // namespace clfuse::test
