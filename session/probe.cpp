#include "session/probe.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "compiler/compile.hpp"
#include "runtime/executable.hpp"
#include "support/error.hpp"
#include "support/half.hpp"
#include "support/log.hpp"

namespace clfuse {
namespace {

constexpr int kProbeSize = 32;
constexpr int kProbeElements = kProbeSize * kProbeSize;

// Whole numbers of either sign: all bytes but a few, or small floats.
int ProbeValue(int operand, int place, ir::DataType type) {
  const int count = type == ir::DataType::kS8 ? 251 : 23;
  return (place * 37 + operand * 101) % count - count / 2;
}

void WriteOperand(int operand, ir::DataType type, void* data) {
  for (int place = 0; place < kProbeElements; ++place) {
    const int value = ProbeValue(operand, place, type);
    if (type == ir::DataType::kS8) static_cast<int8_t*>(data)[place] = static_cast<int8_t>(value);
    if (type == ir::DataType::kF16)
      static_cast<uint16_t*>(data)[place] = FloatToHalf(static_cast<float>(value));
    if (type == ir::DataType::kF32) static_cast<float*>(data)[place] = static_cast<float>(value);
  }
}

bool IsTheProduct(const int32_t* got, ir::DataType type) {
  for (int place = 0; place < kProbeElements; ++place) {
    int expected = 0;
    for (int term = 0; term < kProbeSize; ++term) {
      expected += ProbeValue(0, place / kProbeSize * kProbeSize + term, type) *
                  ProbeValue(1, place % kProbeSize * kProbeSize + term, type);
    }
    if (got[place] != expected) return false;
  }
  return true;
}

ir::Graph ProbeGraph(ir::DataType type) {
  const ir::Shape shape{kProbeSize, kProbeSize};
  ir::Graph graph;
  const ir::Tensor left = graph.AddInput(shape, type);
  const ir::Tensor right = graph.AddInput(shape, type);
  const ir::Tensor product = graph.AddContraction(
      shape, {kProbeSize},
      [&](const ir::Index& at, const ir::Index& tap) {
        return left({at[0], tap[0]});
      },
      [&](const ir::Index& at, const ir::Index& tap) {
        return right({at[1], tap[0]});
      },
      type);
  // The second term is zero. With it, the kernel converts halves as real ones do.
  graph.AddOutput(graph.AddMap(shape, ir::DataType::kS32, [&](const ir::Index& at) {
    return product(at) + (RoundToHalf(left(at) + 0.0F) - left(at));
  }));
  return graph;
}

class InstructionChooser : public ScheduleChooser {
 public:
  explicit InstructionChooser(Instruction instruction) : instruction_(instruction) {}

  size_t Choose(const ScheduleChoice& choice) override {
    const auto found = std::ranges::find_if(choice.candidates, [&](const Candidate& candidate) {
      return TileOf(candidate) != nullptr && TileOf(candidate)->instruction == instruction_;
    });
    if (found == choice.candidates.end()) Fail("no schedule uses them");
    return static_cast<size_t>(found - choice.candidates.begin());
  }

 private:
  Instruction instruction_;
};

// Says what is wrong with the instructions, or "". Throws for trouble that may pass, such as a lack of
// memory.
std::string RunProbe(const std::shared_ptr<Device>& device, const Plan& plan, ir::DataType type) try {
  const Options options{.cache = false};
  Programs programs(device, options);
  programs.Build(plan);

  const auto queue = std::make_shared<Queue>(device, options);
  const std::unique_ptr<Allocator> allocator = MakeDeviceAllocator(queue, options);
  const auto allocate = [&](size_t block) {
    return allocator->Allocate(plan.blocks[block].bytes, Allocator::Usage::kTransfer);
  };
  const std::array operands{allocate(plan.inputs[0]), allocate(plan.inputs[1])};
  const std::unique_ptr<DeviceBuffer> product = allocate(plan.outputs[0]);
  for (size_t i = 0; i < operands.size(); ++i) {
    WriteOperand(static_cast<int>(i), type, operands.at(i)->Map());
    operands.at(i)->Unmap();
  }
  Executable(plan, programs, queue, *allocator, options)
      .Run(std::array{operands[0].get(), operands[1].get()}, std::array{product.get()});
  const bool right = IsTheProduct(static_cast<const int32_t*>(product->Map()), type);
  product->Unmap();
  return right ? "" : "the answer is wrong";
} catch (const BuildError& error) {
  return error.what();
}

// It covers the kernels, so a verdict lasts only until the compiler writes them otherwise.
Digest ProbeKey(const DeviceInfo& device, const Plan& plan) {
  std::string source = plan.prelude;
  for (const Kernel& kernel : plan.kernels) source += kernel.source;
  return BuildKey(device, plan.build_options, source);
}

// Throws the reason unless the instructions work.
void RequireWorking(const std::shared_ptr<Device>& device, const Plan& plan, ir::DataType type,
                    ProgramCache& cache) {
  static std::mutex mutex;
  static auto* const verdicts = new std::map<Digest, bool>;
  const std::lock_guard lock(mutex);

  const Digest key = ProbeKey(device->Info(), plan);
  std::string fault = "they have failed on this driver before";
  if (const std::optional<bool> stored = cache.FindVerdict(key)) (*verdicts)[key] = *stored;
  if (!verdicts->contains(key)) {
    fault = RunProbe(device, plan, type);
    (*verdicts)[key] = fault.empty();
  }
  cache.AddVerdict(key, verdicts->at(key));
  if (!verdicts->at(key)) Fail("{}", fault);
}

}  // namespace

DeviceProfile ProbeInstructions(const std::shared_ptr<Device>& device, DeviceProfile profile,
                                ProgramCache& cache) {
  const auto works = [&](Instruction instruction, ir::DataType type) {
    try {
      InstructionChooser chooser(instruction);
      Plan plan = Compile(ProbeGraph(type), profile, {.fast_math = true, .chooser = &chooser});
      plan.build_options += " -DCLFUSE_PROBE";  // for scripts/offline-gpu
      RequireWorking(device, plan, type, cache);
      return true;
    } catch (const Error& error) {
      Log(LogLevel::kInfo, "not using the device's {} instructions for {}: {}",
          instruction == Instruction::kDot ? "dot" : "matrix", NameOf(type), error.what());
      return false;
    }
  };
  const bool has_dots =
      profile.dot_product != DotProduct::kNone && profile.dot_product != DotProduct::kPortable;
  if (has_dots && !works(Instruction::kDot, ir::DataType::kS8)) profile.dot_product = DotProduct::kNone;
  profile.has_matrix_instructions = profile.has_matrix_instructions &&
                                    works(Instruction::kMma, ir::DataType::kF16) &&
                                    works(Instruction::kMma, ir::DataType::kF32);
  return profile;
}

}  // namespace clfuse
