// Corrupted layers go straight to the lowering, past the host's own checks. Each is declined, or compiles to
// kernels that stay within their buffers whatever their inputs hold.

#include <algorithm>
#include <armnn/IStrategy.hpp>
#include <armnn/backends/SubgraphView.hpp>
#include <exception>

#include "compiler/compile.hpp"
#include "layer_support/layer.hpp"
#include "layer_support/lower_subgraph.hpp"
#include "runtime/executable.hpp"
#include "support/error.hpp"
#include "tests/compiler/graphs.hpp"
#include "tests/layer_support/cases.hpp"
#include "tests/layer_support/corruption.hpp"
#include "tests/layer_support/seeds.hpp"

namespace clfuse::test {
namespace {

using armnn::IConnectableLayer;
using armnn::LayerType;

// Finds the last layer but for the outputs.
struct LayerFinder : armnn::IStrategy {
  void ExecuteStrategy(const IConnectableLayer* layer, const armnn::BaseDescriptor& /*descriptor*/,
                       const std::vector<armnn::ConstTensor>& /*constants*/, const char* /*name*/,
                       armnn::LayerBindingId /*id*/) override {
    if (layer->GetType() != LayerType::Output)
      found = const_cast<IConnectableLayer*>(layer);  // NOLINT(*-const-cast)
  }

  IConnectableLayer* found = nullptr;
};

// The layer and the constants that it reads.
armnn::SubgraphView ViewOf(IConnectableLayer& layer) {
  armnn::SubgraphView::IConnectableLayers layers = {&layer};
  armnn::SubgraphView::IInputSlots inputs;
  for (unsigned slot = 0; slot < layer.GetNumInputSlots(); ++slot) {
    IConnectableLayer& producer = layer.GetInputSlot(slot).GetConnection()->GetOwningIConnectableLayer();
    if (producer.GetType() != LayerType::Constant) {
      inputs.push_back(&layer.GetInputSlot(slot));
    } else if (std::find(layers.begin(), layers.end(), &producer) == layers.end()) {
      layers.push_back(&producer);
    }
  }
  armnn::SubgraphView::IOutputSlots outputs;
  for (unsigned slot = 0; slot < layer.GetNumOutputSlots(); ++slot)
    outputs.push_back(&layer.GetOutputSlot(slot));
  return {std::move(layers), std::move(inputs), std::move(outputs)};
}

// Declares the shape that a refusal asks for, so that absurd strides and paddings get through too.
bool RepairOutput(IConnectableLayer& layer, const Unsupported& refusal) try {
  std::rethrow_if_nested(refusal);
  return false;
} catch (const lowering::WrongOutputShape& wrong) {
  if (wrong.given.empty() || wrong.given.size() > armnn::MaxNumOfTensorDimensions) return false;
  armnn::IOutputSlot& slot = layer.GetOutputSlot(static_cast<unsigned>(wrong.output));
  slot.SetTensorInfo(WithShape(slot.GetTensorInfo(), {wrong.given.begin(), wrong.given.end()}));
  return true;
} catch (const Unsupported&) {
  return false;
}

// One case of the tables with up to three faults. Nothing if it is declined.
std::optional<ir::Graph> LowerCorrupted(unsigned seed, std::string& story) {
  static const Cases kCases = AllCases();
  Network net(seed);
  const Case& entry = kCases[net.Random()() % kCases.size()];
  Trial trial = {net, entry.types[net.Random()() % entry.types.size()], entry.name};
  entry.build(trial);
  LayerFinder finder;
  net->ExecuteStrategy(finder);
  story = entry.name;
  for (auto faults = net.Random()() % 3 + 1; faults > 0; --faults)
    story += "; " + Corrupt(*finder.found, net.Random());

  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      return LowerSubgraph(ViewOf(*finder.found), false);
    } catch (const Unsupported& refusal) {
      if (!RepairOutput(*finder.found, refusal)) break;
    }
  }
  return std::nullopt;
}

// Nothing if the device has no room for a tensor.
std::optional<Plan> TryToCompile(const ir::Graph& graph, const DeviceProfile& device) try {
  return Compile(graph, device);
} catch (const Unsupported&) {
  DeviceProfile roomy = device;
  roomy.max_allocation_bytes = size_t{1} << 40;
  CHECK_NOTHROW(Compile(graph, roomy));
  return std::nullopt;
}

bool IsQuick(const Plan& plan) {
  const auto is_quick = [](const Launch& launch) { return launch.flops + launch.bytes < 100000; };
  return std::ranges::all_of(plan.run, is_quick) && std::ranges::all_of(plan.prepare, is_quick) &&
         std::ranges::all_of(plan.blocks, [](const Block& block) { return block.bytes < 100000; });
}

// Random bits are wild indices, and floats of every size with NaN among them.
void RunOnRandomBits(const Plan& plan, const std::shared_ptr<Device>& device, std::mt19937 random) {
  const Options options{.cache = false};
  const auto queue = std::make_shared<Queue>(device, options);
  const auto allocator = MakeDeviceAllocator(queue, options);
  std::vector<std::unique_ptr<DeviceBuffer>> owned;
  const auto allocate = [&](const std::vector<size_t>& blocks) {
    std::vector<DeviceBuffer*> buffers;
    for (const size_t block : blocks) {
      DeviceBuffer& buffer =
          *owned.emplace_back(allocator->Allocate(plan.blocks[block].bytes, Allocator::Usage::kTransfer));
      std::generate_n(static_cast<uint8_t*>(buffer.Map()), buffer.Bytes(),
                      [&] { return random() % 4 == 0 ? 0xff : random(); });
      buffer.Unmap();
      buffers.push_back(&buffer);
    }
    return buffers;
  };
  Programs programs(device, options);
  programs.Build(plan);
  Executable(plan, programs, queue, *allocator, options).Run(allocate(plan.inputs), allocate(plan.outputs));
  queue->Wait();
}

}  // namespace

TEST_SUITE("support") {
  TEST_CASE("a corrupted layer is declined or compiled") {
    int tried = 0;
    int compiled = 0;
    ForSeeds(1, 1500, [&](unsigned seed) {
      std::string story;
      INFO(story);
      const std::array devices = {kCpuProfile, kDesktopProfile, kMaliProfile};
      const auto graph = LowerCorrupted(seed, story);
      ++tried;
      if (graph && TryToCompile(*graph, devices.at(seed % 3))) ++compiled;
    });
    // Many faults are harmless and many are not, so both ways must have been taken often.
    CHECK(compiled >= tried / 5);
    CHECK(compiled <= tried - tried / 5);
    MESSAGE(compiled, " of ", tried, " were compiled");
  }
}

// CTest fails this suite on any report from Oclgrind.
TEST_SUITE("oclgrind") {
  TEST_CASE("a corrupted layer that is accepted stays within its buffers") {
    const std::shared_ptr<Device> device = Device::Open("");
    int runs = 0;
    ForSeeds(1, 200, [&](unsigned seed) {
      std::string story;
      INFO(story);
      const auto graph = LowerCorrupted(seed, story);
      if (!graph) return;
      const auto plan = TryToCompile(*graph, ProfileAs(device->Info().profile, seed % 2 ? "cpu" : "mali"));
      if (!plan || !IsQuick(*plan)) return;
      RunOnRandomBits(*plan, device, std::mt19937(seed));
      ++runs;
    });
    CHECK(runs > 0);
    MESSAGE(runs, " were run");
  }
}

}  // namespace clfuse::test
