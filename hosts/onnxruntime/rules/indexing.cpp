#include "ops/indexing.hpp"

#include "hosts/onnxruntime/rules.hpp"
#include "hosts/onnxruntime/rules/attributes.hpp"
#include "ops/movement.hpp"
#include "ops/pattern.hpp"

namespace clfuse::ort {
namespace {

// These two return `result`, whose operator has checked the shapes, and hold the indices of input 1 to the
// extents of input 0.

Value CheckedAlongAxis(const Node& n, Value result) {
  const Shape extents = n.Narrow(0).Extents();
  n.CheckIndices(n.Input(1), {extents[ops::ResolveAxis(n.Int("axis", 0), extents)]});
  return result;
}

Value CheckedTuples(const Node& n, Value result) {
  const Value indices = n.Input(1);
  const auto first = static_cast<size_t>(n.Int("batch_dims", 0));
  n.CheckIndices(indices, ops::Part(n.Narrow(0).Extents(), first, first + indices.Extents().back()));
  return result;
}

std::optional<ir::Reducer> ReducerOf(const Node& n) {
  using enum ir::Reducer;
  if (n.Result() == Element::kBool && n.Find<std::string>("reduction").value_or("none") != "none")
    Fail<Refusal>("it reduces booleans");
  return n.Choice<std::optional<ir::Reducer>>(
      "reduction", {{"none", std::nullopt}, {"add", kSum}, {"mul", kProduct}, {"min", kMin}, {"max", kMax}});
}

Value GatherRule(const Node& n) {
  return CheckedAlongAxis(n, Gather(n.b, n.Narrow(0), n.Input(1), n.Int("axis", 0)));
}

Value GatherElementsRule(const Node& n) {
  return CheckedAlongAxis(n, GatherElements(n.b, n.Narrow(0), n.Input(1), n.Int("axis", 0)));
}

Value GatherNdRule(const Node& n) {
  return CheckedTuples(n,
                       GatherNd(n.b, n.Narrow(0), n.Input(1), static_cast<size_t>(n.Int("batch_dims", 0))));
}

Value ScatterElementsRule(const Node& n) {
  return CheckedAlongAxis(
      n, ScatterElements(n.b, n.Input(0), n.Input(1), n.Input(2), n.Int("axis", 0), {ReducerOf(n)}));
}

// Without a reduction, ONNX forbids an index to come twice.
Value ScatterNdRule(const Node& n) {
  const ops::ScatterOptions options = {.reducer = ReducerOf(n), .unique_indices = !ReducerOf(n)};
  return CheckedTuples(n, ScatterNd(n.b, n.Input(0), n.Input(1), n.Input(2), options));
}

Value TensorScatter(const Node& n) {
  const bool circular = n.Choice<bool>("mode", {{"linear", false}, {"circular", true}});
  return WriteSequences(n.b, n.Input(0), n.Input(1), n.Optional(2), n.Int("axis", -2), circular);
}

Value OneHotRule(const Node& n) {
  const Value values = Reshape(n.b, n.Input(2), {2});
  return OneHot(n.b, n.Input(0), Row(n, values, 1), Row(n, values, 0),
                {.depth = n.KnownInt(1), .axis = n.Int("axis", -1), .negative_indices = true}, n.Result());
}

Value EyeLike(const Node& n) {
  const Value x = n.Narrow(0);
  x.RequireRank(2);
  return Eye(n.b, x.Extents()[0], x.Extents()[1], n.Int("k", 0), n.Result());
}

Value Trilu(const Node& n) {
  const Value offset = n.Has(1) ? n.Input(1) : n.b.Table({}, std::vector<int32_t>{0});
  return KeepTriangle(n.b, n.Input(0), n.Flag("upper", true) ? ops::Triangle::kUpper : ops::Triangle::kLower,
                      offset);
}

Value ReverseSequence(const Node& n) {
  return ReverseSequences(n.b, n.Narrow(0), n.Input(1), n.Int("batch_axis", 1), n.Int("time_axis", 0));
}

}  // namespace

Rules IndexingRules() {
  return {
      {.type = "EyeLike", .lower = EyeLike, .reads_only_shapes = true},
      {"Gather", GatherRule},
      {"GatherElements", GatherElementsRule},
      {"GatherND", GatherNdRule},
      {"OneHot", OneHotRule, {1}},
      {"ReverseSequence", ReverseSequence},
      {"Scatter", ScatterElementsRule},
      {"ScatterElements", ScatterElementsRule},
      {"ScatterND", ScatterNdRule},
      {"TensorScatter", TensorScatter},
      {"Trilu", Trilu},
  };
}

}  // namespace clfuse::ort
