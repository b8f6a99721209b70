#include "compiler/ir/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "support/error.hpp"

namespace clfuse::ir {
namespace {

// Kernels keep the variable numbers above these for themselves.
constexpr size_t kMaxAxes = 16;

void CheckExtents(const Shape& shape) {
  Require(shape.size() <= kMaxAxes, "a tensor has {} axes; the limit is {}", shape.size(), kMaxAxes);
  Require(std::ranges::all_of(shape, [](int64_t extent) { return extent >= 0; }),
          "the shape [{}] has a negative extent", fmt::join(shape, ","));
  Require(ElementCount(shape) <= kMaxElements, "the shape [{}] is past the limit of {} elements",
          fmt::join(shape, ","), kMaxElements);
}

Expr AsNumber(const Expr& value) { return Convert(value, std::max(value->type, ValueType::kInt)); }

Expr Evaluate(const Graph::ReductionBody& body, const Shape& shape, const Shape& extents) {
  return AsNumber(body(Variables(shape), Variables(extents, static_cast<int>(shape.size()))));
}

// A reduction over nothing is a map.
Definition OverExtents(const Shape& extents, Definition definition, Reducer reducer, ValueType type) {
  return ElementCount(extents) == 0 ? Map{IdentityOf(reducer, type)} : std::move(definition);
}

}  // namespace

Expr Tensor::operator()(Index index) const {
  if (index.size() != shape.size())
    Fail("a tensor of rank {} is read with {} indices", shape.size(), index.size());
  if (ElementCount(shape) == 0) return Convert(0, ValueTypeOf(type));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) index[axis] = 0;
  }
  return Load(id, type, std::move(index));
}

Index Variables(const Shape& extents, int first) {
  CheckExtents(extents);
  Index variables;
  for (const int64_t extent : extents) variables.push_back(Variable(first++, extent));
  return variables;
}

Expr IdentityOf(Reducer reducer, ValueType type) {
  if (reducer == Reducer::kSum) return Convert(Expr(0), type);
  if (reducer == Reducer::kProduct) return Convert(Expr(1), type);
  const bool lowest = reducer == Reducer::kMax;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (type == ValueType::kFloat) return lowest ? -kInfinity : kInfinity;
  if (type == ValueType::kLong) return LongLiteral(lowest ? INT64_MIN : INT64_MAX);
  return lowest ? INT32_MIN : INT32_MAX;
}

Expr Accumulate(Reducer reducer, const Expr& partial, const Expr& term) {
  switch (reducer) {
    case Reducer::kProduct:
      return partial * term;
    case Reducer::kMin:
      return Min(partial, term);
    case Reducer::kMax:
      return Max(partial, term);
    default:
      return term->op == Op::kMul ? MultiplyAdd(term->operands[0], term->operands[1], partial)
                                  : partial + term;
  }
}

Graph Graph::WithSizes(std::vector<TensorNode> tensors, std::vector<int> inputs, int sizes,
                       std::vector<int> outputs, std::vector<std::string> layers) {
  for (const TensorNode& tensor : tensors) CheckExtents(tensor.shape);
  Graph graph;
  graph.tensors_ = std::move(tensors);
  graph.inputs_ = std::move(inputs);
  graph.inputs_.push_back(sizes);
  graph.sizes_ = sizes;
  graph.outputs_ = std::move(outputs);
  graph.layers_ = std::move(layers);
  return graph;
}

void Graph::BeginLayer(std::string name) { layers_.push_back(std::move(name)); }

Tensor Graph::Add(Shape shape, DataType type, Definition definition) {
  CheckExtents(shape);
  tensors_.push_back({shape, type, std::move(definition), static_cast<int>(layers_.size()) - 1, open_scan_});
  return {static_cast<int>(tensors_.size()) - 1, std::move(shape), type};
}

Tensor Graph::AddInput(Shape shape, DataType type) {
  Tensor input = Add(std::move(shape), type, Input{});
  inputs_.push_back(input.id);
  return input;
}

void Graph::AddOutput(const Tensor& tensor, DataType type) {
  const int64_t count = ElementCount(tensor.shape);
  const auto nibble = [&](const Expr& position) {
    return Select(position < count, BitAnd(tensor(Unflatten(position, tensor.shape)), 15), 0);
  };
  const auto pair = [&](const Index& at) { return nibble(at[0] * 2) + nibble(at[0] * 2 + 1) * 16; };
  outputs_.push_back(IsPacked(type) ? AddMap({(count + 1) / 2}, DataType::kU8, pair).id
                                    : AddMap(tensor.shape, type, tensor).id);
  tensors_.back().layer = tensors_[static_cast<size_t>(tensor.id)].layer;
}

Tensor Graph::AddConstant(Shape shape, DataType type, std::shared_ptr<const void> data) {
  return Add(std::move(shape), type, Constant{std::move(data)});
}

Tensor Graph::AddMap(Shape shape, DataType type, const MapBody& value) {
  const Index at = Variables(shape);
  Map map{RoundTo(ElementCount(shape) == 0 ? 0 : value(at), type)};
  return Add(std::move(shape), HeldAs(type), std::move(map));
}

Tensor Graph::AddReduction(Reducer reducer, Shape shape, const Shape& extents, const ReductionBody& value) {
  const Expr term = Evaluate(value, shape, extents);
  return Add(std::move(shape), StorageOf(term->type),
             OverExtents(extents, Reduction{reducer, extents, term}, reducer, term->type));
}

Tensor Graph::AddContraction(Shape shape, const Shape& extents, const ReductionBody& lhs,
                             const ReductionBody& rhs, DataType operands) {
  const Expr left = Evaluate(lhs, shape, extents);
  const Expr right = Evaluate(rhs, shape, extents);
  const ValueType type = std::max(left->type, right->type);
  if (type != ValueType::kFloat) operands = StorageOf(type);
  Contraction product{extents, RoundTo(left, operands), RoundTo(right, operands), operands};
  return Add(std::move(shape), StorageOf(type),
             OverExtents(extents, std::move(product), Reducer::kSum, type));
}

Tensor Graph::AddConcat(Shape shape, std::vector<Concat::Part> parts) {
  Require(!parts.empty(), "a concatenation has no parts");
  const auto node = [&](const Concat::Part& part) -> auto& {
    return tensors_.at(static_cast<size_t>(part.tensor));
  };
  const DataType type = HeldAs(node(parts.front()).type);
  std::erase_if(parts, [&](const Concat::Part& part) { return ElementCount(node(part).shape) == 0; });
  return Add(std::move(shape), type, Concat{std::move(parts)});
}

Tensor Graph::AddScatter(const Tensor& base, Shape extents, Shape serial_extents, const ScatterBody& body,
                         std::optional<Reducer> reducer) {
  if (open_scan_ >= 0) Fail("a scan cannot hold a scatter");
  Shape points = extents;
  points.insert(points.end(), serial_extents.begin(), serial_extents.end());
  if (ElementCount(points) == 0 || ElementCount(base.shape) == 0) return base;

  Update update = body(Variables(points));
  const Tensor result{static_cast<int>(tensors_.size()), base.shape, HeldAs(base.type)};
  const Expr target = result(update.target);
  for (size_t axis = 0; axis < base.shape.size(); ++axis) {
    update.guard = update.guard && Within(update.target[axis], base.shape[axis]);
  }
  const Expr value =
      RoundTo(reducer ? Accumulate(*reducer, target, update.value) : update.value, result.type);
  return Add(result.shape, result.type,
             Scatter{base.id, std::move(extents), std::move(serial_extents), target, value, update.guard});
}

void Graph::KeepInnermost(const Tensor& tensor, size_t axis) {
  if (axis >= tensor.shape.size()) Fail("a tensor of rank {} has no axis {}", tensor.shape.size(), axis);
  tensors_.at(static_cast<size_t>(tensor.id)).innermost = axis;
}

void Graph::Redefine(int tensor, DataType type, Definition definition) {
  TensorNode& node = tensors_.at(static_cast<size_t>(tensor));
  node.type = type;
  node.definition = std::move(definition);
}

std::vector<int> Graph::SourcesOf(int tensor) const {
  const Definition& definition = tensors_.at(static_cast<size_t>(tensor)).definition;
  std::vector<int> sources;
  for (const Expr& load : LoadsOf(ExpressionsOf(definition))) {
    if (TensorOf(load) != tensor) sources.push_back(TensorOf(load));
  }
  if (const auto* scatter = std::get_if<Scatter>(&definition)) sources.push_back(scatter->base);
  if (const auto* concat = std::get_if<Concat>(&definition)) {
    for (const Concat::Part& part : concat->parts) sources.push_back(part.tensor);
  }
  return sources;
}

std::vector<Tensor> Graph::AddScan(const std::vector<Tensor>& initial, int64_t steps, const ScanBody& body) {
  if (open_scan_ >= 0) Fail("scans do not nest");
  open_scan_ = static_cast<int>(tensors_.size());
  std::vector<Tensor> previous;
  for (const Tensor& start : initial) {
    Shape shape = start.shape;
    shape.insert(shape.begin() + 1, steps);
    previous.push_back(Add(shape, HeldAs(start.type), Map{}));
  }
  std::vector<Tensor> states = body(previous);
  if (states.size() != initial.size()) Fail("a scan returns {} of {} states", states.size(), initial.size());

  for (size_t i = 0; i < states.size(); ++i) {
    // A copy, so that each state is a tensor of this scan. Only states are read before they are defined.
    states[i] = AddMap(previous[i].shape, previous[i].type, states[i]);
    const Index at = Variables(previous[i].shape);
    Index at_start = at;
    at_start.erase(at_start.begin() + 1);
    Index a_step_ago = at;
    a_step_ago[1] = at[1] - 1;
    tensors_[static_cast<size_t>(previous[i].id)].definition =
        Map{Select(Equal(at[1], 0), initial[i](at_start), states[i](a_step_ago))};
  }
  open_scan_ = -1;
  return states;
}

std::vector<Expr> ExpressionsOf(const Definition& definition) {
  if (const auto* map = std::get_if<Map>(&definition)) return {map->value};
  if (const auto* reduction = std::get_if<Reduction>(&definition)) return {reduction->value};
  if (const auto* product = std::get_if<Contraction>(&definition)) return {product->lhs, product->rhs};
  if (const auto* scatter = std::get_if<Scatter>(&definition))
    return {scatter->target, scatter->value, scatter->guard};
  return {};
}

}  // namespace clfuse::ir
