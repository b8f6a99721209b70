// StableHLO's general forms of padding, gathering, scattering and pooling.

#include <algorithm>
#include <array>

#include "hosts/litert/node.hpp"
#include "ops/indexing.hpp"
#include "ops/movement.hpp"
#include "ops/reduce_windows.hpp"

namespace clfuse::litert {
namespace {

Shape FirstOf(const abi::AxisList& list, size_t count) {
  Require(count <= std::size(list), "its options are damaged");
  return {list, list + count};
}

Axes AxesIn(const abi::AxisList& list, int32_t count) {
  const Shape axes = FirstOf(list, static_cast<size_t>(count));
  return {axes.begin(), axes.end()};
}

ir::Reducer ReducerNamed(std::string_view name) {
  using enum ir::Reducer;
  static const std::map<std::string_view, ir::Reducer> kReducers = {
      {"ADD", kSum},        {"STABLEHLO_ADD", kSum},     {"MUL", kProduct}, {"STABLEHLO_MULTIPLY", kProduct},
      {"MAXIMUM", kMax},    {"STABLEHLO_MAXIMUM", kMax}, {"MINIMUM", kMin}, {"STABLEHLO_MINIMUM", kMin},
      {"LOGICAL_OR", kMax}, {"LOGICAL_AND", kMin}};
  const auto found = kReducers.find(name);
  Require(found != kReducers.end(), "it combines elements with {}", name);
  return found->second;
}

void LowerStablehloPad(Builder& b, const Node& node) {
  const auto p = node.Params<abi::StablehloPadParams>();
  const Value x = node.Input(0).Unquantized();
  const Value fill = node.Input(1).Unquantized();
  Shape dilations = FirstOf(p.interior_padding, x.Rank());
  std::vector<ops::Margin> margins;
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    dilations[axis] = std::min(dilations[axis], ir::kMaxElements) + 1;
    margins.push_back({p.edge_padding_low[axis], p.edge_padding_high[axis]});
  }
  node.Give(Pad(b, Dilate(b, x, dilations, fill), margins, ops::PadMode::kConstant, fill));
}

void LowerStablehloGather(Builder& b, const Node& node) {
  const auto p = node.Params<abi::StablehloGatherParams>();
  const ops::SliceAxes axes = {.window = AxesIn(p.offset_dims, p.num_offset_dims),
                               .collapsed = AxesIn(p.collapsed_slice_dims, p.num_collapsed_slice_dims),
                               .indexed = AxesIn(p.start_index_map, p.num_start_index_map),
                               .index_vector = static_cast<size_t>(p.index_vector_dim)};
  node.Give(GatherSlices(b, node.Input(0), node.Input(1), axes,
                         FirstOf(p.slice_sizes, static_cast<size_t>(p.num_slice_sizes))));
}

void LowerStablehloScatter(Builder& b, const Node& node) {
  const auto p = node.Params<abi::StablehloScatterParams>();
  const ops::SliceAxes axes = {
      .window = AxesIn(p.update_window_dims, p.num_update_window_dims),
      .collapsed = AxesIn(p.inserted_window_dims, p.num_inserted_window_dims),
      .indexed = AxesIn(p.scatter_dims_to_operand_dims, p.num_scatter_dims_to_operand_dims),
      .index_vector = static_cast<size_t>(p.index_vector_dim)};
  ops::ScatterOptions options = {.unique_indices = p.unique_indices};
  if (!node.Combiner().empty()) options.reducer = ReducerNamed(node.Combiner());
  node.Give(ScatterSlices(b, node.Input(0).Unquantized(), node.Input(1), node.Input(2).Unquantized(), axes,
                          options));
}

ops::Window WindowOf(const Shape& sizes, const Shape& strides, const Shape& dilations) {
  Require(sizes.size() == strides.size() && sizes.size() == dilations.size(), "its lists differ in length");
  ops::Window window;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    window.push_back({sizes[axis], strides[axis], dilations[axis]});
  return window;
}

void LowerStablehloReduceWindow(Builder& b, const Node& node) {
  const auto p = node.Params<abi::StablehloReduceWindowParams>();
  const Value initial = node.Input(1);
  const size_t rank = node.Input(0).Rank();
  const Value spread = Dilate(b, node.Input(0), FirstOf(p.base_dilations, rank), initial);
  std::vector<ops::Margin> margins;
  for (size_t axis = 0; axis < rank; ++axis) margins.push_back({p.padding[axis][0], p.padding[axis][1]});
  const ops::Window window = WindowOf(FirstOf(p.window_dimensions, rank), FirstOf(p.window_strides, rank),
                                      FirstOf(p.window_dilations, rank));
  node.Give(ReduceWindows(b, ReducerNamed(node.Combiner()),
                          Pad(b, spread, margins, ops::PadMode::kConstant, initial), initial, window));
}

void LowerReduceWindow(Builder& b, const Node& node) {
  static constexpr std::array kFunctions = {"ADD", "MUL", "MINIMUM", "MAXIMUM", "LOGICAL_AND", "LOGICAL_OR"};
  const auto function = node.Params<uint32_t>();
  Require(function >= 1 && function <= kFunctions.size(), "its function is unknown");
  node.Give(ReduceWindows(b, ReducerNamed(kFunctions[function - 1]), node.Input(0), node.Input(1),
                          WindowOf(node.Integers(2), node.Integers(3), node.Integers(4))));
}

}  // namespace

Rules StablehloRules() {
  return {
      {"REDUCE_WINDOW", LowerReduceWindow},         {"STABLEHLO_GATHER", LowerStablehloGather},
      {"STABLEHLO_PAD", LowerStablehloPad},         {"STABLEHLO_REDUCE_WINDOW", LowerStablehloReduceWindow},
      {"STABLEHLO_SCATTER", LowerStablehloScatter},
  };
}

}  // namespace clfuse::litert
