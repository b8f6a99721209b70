#include "compiler/algorithm_choice.hpp"

#include <fmt/format.h>

namespace clfuse {
namespace {

ir::Graph PlainConvolution(const WindowProduct& product) {
  const ir::Shape& shape = product.shape;
  const int64_t channels = product.input_channels;
  ir::Graph graph;
  const ir::Tensor image = graph.AddInput({shape[0], shape[1], shape[2], channels}, product.type);
  const ir::Tensor weights = graph.AddMap({shape[3], 3, 3, channels}, product.type, [](const ir::Index& at) {
    return ToFloat(FloorMod(at[0] * 7 + at[1] * 5 + at[2] * 3 + at[3], 17) - 8) / 64.0F;
  });
  const ir::Tensor sums = graph.AddContraction(
      shape, {3, 3, channels},
      [&](const ir::Index& at, const ir::Index& tap) {
        const ir::Index source{at[0], at[1] + tap[0] - 1, at[2] + tap[1] - 1, tap[2]};
        return Select(Within(source[1], shape[1]) && Within(source[2], shape[2]), image(source), 0.0F);
      },
      [&](const ir::Index& at, const ir::Index& tap) {
        return weights({at[3], tap[0], tap[1], tap[2]});
      },
      product.type == ir::DataType::kF16 ? product.type : ir::DataType::kF32);
  graph.AddOutput(graph.AddMap(shape, product.type, sums));
  return graph;
}

// Takes one candidate of one choice, and leaves the others to the compiler.
class FixedPick : public ScheduleChooser {
 public:
  FixedPick(std::string key, size_t candidate) : key_(std::move(key)), candidate_(candidate) {}
  size_t Choose(const ScheduleChoice& choice) override { return choice.key == key_ ? candidate_ : 0; }

 private:
  std::string key_;
  size_t candidate_;
};

}  // namespace

bool ChoosesWinograd(const WindowProduct& product, const DeviceProfile& device, ScheduleChooser* chooser) {
  const bool by_rule = WinogradPays(product, device);
  if (chooser == nullptr) return by_rule;

  const std::string key = fmt::format("window_{}x{}_{}", fmt::join(product.shape, "x"),
                                      product.input_channels, NameOf(product.type));
  std::vector<Candidate> candidates = {Algorithm::kDirect, Algorithm::kWinograd};
  if (by_rule) std::swap(candidates[0], candidates[1]);
  const auto trial = [&](size_t candidate) {
    FixedPick pick(key, candidate);
    return Compile(PlainConvolution(product), device, {.fast_math = true, .chooser = &pick});
  };
  return candidates.at(chooser->Choose({key, candidates, trial})) == Candidate(Algorithm::kWinograd);
}

}  // namespace clfuse
