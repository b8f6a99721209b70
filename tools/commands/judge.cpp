#include "tools/commands/judge.hpp"

#include <algorithm>
#include <map>

#include "tools/hosts/session.hpp"

namespace clfuse::tools {
namespace {

std::vector<InnerTensor> TensorsWhere(const Outline& outline, bool (*wanted)(const ModelLayer::Result&)) {
  std::vector<InnerTensor> tensors;
  for (size_t layer = 0; layer < outline.layers.size(); ++layer) {
    for (size_t slot = 0; slot < outline.layers[layer].results.size(); ++slot) {
      if (wanted(outline.layers[layer].results[slot])) tensors.push_back({layer, slot});
    }
  }
  return tensors;
}

// For each tensor that is read, its last reader. The model's outputs are read after all layers.
std::map<InnerTensor, size_t> LastReads(const Outline& outline) {
  std::map<InnerTensor, size_t> last_reads;
  for (size_t layer = 0; layer < outline.layers.size(); ++layer) {
    for (const InnerTensor& read : outline.layers[layer].reads) last_reads[read] = layer;
  }
  for (const InnerTensor& output :
       TensorsWhere(outline, [](const ModelLayer::Result& result) { return result.is_output; }))
    last_reads[output] = outline.layers.size();
  return last_reads;
}

// Removes and returns the last `count`.
std::vector<Tensor> SplitOff(std::vector<Tensor>& tensors, size_t count) {
  const auto first = tensors.end() - static_cast<ptrdiff_t>(count);
  std::vector<Tensor> rest(std::make_move_iterator(first), std::make_move_iterator(tensors.end()));
  tensors.erase(first, tensors.end());
  return rest;
}

}  // namespace

double FloatTolerance(const Model& model, const Target& target) {
  return target.fp16 || target.fast_math || model.outline().computes_in_halves ? 5e-2 : kFloat32Tolerance;
}

std::vector<InnerTensor> QuantizedTensors(const Outline& outline) {
  return TensorsWhere(outline, [](const ModelLayer::Result& result) { return result.is_quantized; });
}

std::vector<Tensor> Judge::Expose(const Taps& taps, const Target& target) const {
  std::vector<Tensor> outputs = OutputsOn(model_, inputs_, target, taps);
  return SplitOff(outputs, taps.exposed.size());
}

std::optional<Divergence> Judge::Differ(const InnerTensor& place, const Tensor& tensor,
                                        const Tensor& reference) const {
  const Distance distance = Compare(tensor, reference);
  if (limits_.Allow(distance, tensor)) return std::nullopt;
  return Divergence{place.layer, distance, limits_.steps && tensor.type.is_quantized};
}

Judge::LayerByLayer Judge::CompareEachLayer() const {
  Taps taps{TensorsWhere(model_.outline(), [](const ModelLayer::Result& result) {
    return result.is_quantized || result.is_output;
  })};
  LayerByLayer found{.outputs = OutputsOn(model_, inputs_, target_, taps)};
  taps.fed = SplitOff(found.outputs, taps.exposed.size());
  const std::vector<Tensor> references = Expose(taps, target_.Reference());
  for (size_t i = 0; i < references.size() && !found.first_wrong; ++i) {
    found.first_wrong = Differ(taps.exposed[i], taps.fed[i], references[i]);
    if (references[i].type.is_quantized)
      found.most_steps = std::max(found.most_steps, Compare(taps.fed[i], references[i]).largest);
  }
  return found;
}

std::optional<Divergence> Judge::Bisect() const {
  const std::map<InnerTensor, size_t> last_reads = LastReads(model_.outline());
  Taps all;
  for (const auto& [tensor, reader] : last_reads) all.exposed.push_back(tensor);
  const std::vector<Tensor> references = Expose(all, target_.Reference());

  const auto first_wrong_after = [&](size_t layer) {
    Taps alive;
    for (const auto& [tensor, reader] : last_reads) {
      if (tensor.layer <= layer && reader > layer) alive.exposed.push_back(tensor);
    }
    const std::vector<Tensor> tensors = Expose(alive, target_);
    std::optional<Divergence> wrong;
    for (size_t i = 0; i < tensors.size() && !wrong; ++i) {
      const auto place = std::ranges::lower_bound(all.exposed, alive.exposed[i]);
      wrong = Differ(*place, tensors[i], references[place - all.exposed.begin()]);
    }
    return wrong;
  };

  std::optional<Divergence> found;
  for (size_t low = 0, high = model_.outline().layers.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    if (const std::optional<Divergence> wrong = first_wrong_after(middle)) {
      found = wrong;
      high = wrong->layer;
    } else {
      low = middle + 1;
    }
  }
  return found;
}

}  // namespace clfuse::tools
