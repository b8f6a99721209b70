#include "tuning/probe.hpp"

#include <algorithm>
#include <array>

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

class SkeletonChooser : public ScheduleChooser {
 public:
  explicit SkeletonChooser(std::string_view skeleton) : skeleton_(skeleton) {}

  size_t Choose(const ScheduleChoice& choice) override {
    const auto found = std::ranges::find_if(
        choice.candidates, [&](const std::string& text) { return text.starts_with(skeleton_); });
    if (found == choice.candidates.end()) Fail("no schedule uses them");
    return static_cast<size_t>(found - choice.candidates.begin());
  }

 private:
  std::string_view skeleton_;
};

bool Works(std::string_view skeleton, ir::DataType type, const DeviceProfile& profile, Programs& programs,
           const std::shared_ptr<Queue>& queue) try {
  SkeletonChooser chooser(skeleton);
  const Plan plan = Compile(ProbeGraph(type), profile, {.fast_math = true, .chooser = &chooser});
  programs.Build(plan);

  const Options options;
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
  if (!right) Fail("the answer is wrong");
  return true;
} catch (const Error& error) {
  Log(LogLevel::kInfo, "not using the device's \"{}\" instructions for {}: {}", skeleton, NameOf(type),
      error.what());
  return false;
}

}  // namespace

bool ConfirmFeatures(const Plan& plan, DeviceProfile& profile, Programs& programs,
                     const std::shared_ptr<Queue>& queue) {
  const auto works = [&](std::string_view skeleton, ir::DataType type) {
    return Works(skeleton, type, profile, programs, queue);
  };
  const bool dots_fail = plan.uses_dot_product && !works("dots", ir::DataType::kS8);
  const bool matrix_fails = plan.uses_matrix_instructions &&
                            !(works("matrix", ir::DataType::kF16) && works("matrix", ir::DataType::kF32));
  if (dots_fail) profile.dot_product = DotProduct::kNone;
  if (matrix_fails) profile.has_matrix_instructions = false;
  return !dots_fail && !matrix_fails;
}

}  // namespace clfuse
