#include "compiler/ir/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace clfuse::ir {
namespace {

// Kernels keep the variable numbers above these for themselves.
constexpr size_t kMaxAxes = 16;

void CheckExtents(const Shape& shape) {
  Require(shape.size() <= kMaxAxes, "a tensor has {} axes; the limit is {}", shape.size(), kMaxAxes);
  Require(ElementCount(shape) > 0, "the shape [{}] is empty", fmt::join(shape, ","));
  Require(ElementCount(shape) <= kMaxElements, "the shape [{}] is past the limit of {} elements",
          fmt::join(shape, ","), kMaxElements);
}

Expr AsNumber(const Expr& value) { return Convert(value, std::max(value->type, ValueType::kInt)); }

Expr Evaluate(const Graph::ReductionBody& body, const Shape& shape, const Shape& extents) {
  return AsNumber(body(Variables(shape), Variables(extents, static_cast<int>(shape.size()))));
}

}  // namespace

Expr Tensor::operator()(Index index) const {
  if (index.size() != shape.size())
    Fail("a tensor of rank {} is read with {} indices", shape.size(), index.size());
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

void Graph::AddOutput(const Tensor& tensor) {
  outputs_.push_back(AddMap(tensor.shape, tensor.type, tensor).id);
  tensors_.back().layer = tensors_[static_cast<size_t>(tensor.id)].layer;
}

Tensor Graph::AddConstant(Shape shape, DataType type, std::shared_ptr<const void> data) {
  return Add(std::move(shape), type, Constant{std::move(data)});
}

Tensor Graph::AddMap(Shape shape, DataType type, const MapBody& value) {
  Map map{Convert(value(Variables(shape)), ValueTypeOf(type))};
  return Add(std::move(shape), type, std::move(map));
}

Tensor Graph::AddReduction(Reducer reducer, Shape shape, Shape extents, const ReductionBody& value) {
  const Expr term = Evaluate(value, shape, extents);
  return Add(std::move(shape), StorageOf(term->type), Reduction{reducer, std::move(extents), term});
}

Tensor Graph::AddContraction(Shape shape, Shape extents, const ReductionBody& lhs, const ReductionBody& rhs) {
  const Expr left = Evaluate(lhs, shape, extents);
  const Expr right = Evaluate(rhs, shape, extents);
  const ValueType type = std::max(left->type, right->type);
  return Add(std::move(shape), StorageOf(type),
             Contraction{std::move(extents), Convert(left, type), Convert(right, type)});
}

Tensor Graph::AddConcat(Shape shape, std::vector<Concat::Part> parts) {
  Require(!parts.empty(), "a concatenation has no parts");
  const DataType type = tensors_.at(static_cast<size_t>(parts.front().tensor)).type;
  return Add(std::move(shape), type, Concat{std::move(parts)});
}

std::vector<Tensor> Graph::AddScan(const std::vector<Tensor>& initial, int64_t steps, const ScanBody& body) {
  if (open_scan_ >= 0) Fail("scans do not nest");
  open_scan_ = static_cast<int>(tensors_.size());
  std::vector<Tensor> previous;
  for (const Tensor& start : initial) {
    Shape shape = start.shape;
    shape.insert(shape.begin() + 1, steps);
    previous.push_back(Add(shape, start.type, Map{}));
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
  return {};
}

}  // namespace clfuse::ir
