#include "ops/builder.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/tracing.hpp"

namespace clfuse::ops {
namespace {

// For the first tensor that `known` does not cover.
bool FollowsFromConstants(const ir::Graph& graph, const std::vector<bool>& known) {
  const ir::TensorNode& node = graph.Tensors()[known.size()];
  if (const auto* constant = std::get_if<ir::Constant>(&node.definition))
    return constant->data != nullptr || ir::ElementCount(node.shape) == 0;
  if (std::holds_alternative<ir::Input>(node.definition) || node.scan >= 0) return false;
  return std::ranges::all_of(graph.SourcesOf(static_cast<int>(known.size())),
                             [&](int tensor) { return known[static_cast<size_t>(tensor)]; });
}

}  // namespace

Builder::Builder(ir::Graph& graph) : graph_(&graph) {}
Builder::~Builder() = default;

Value Builder::Input(Shape shape, Type type) {
  type.RequireFit(shape);
  return {graph_->AddInput(std::move(shape), type.PackedStorage()), std::move(type)};
}

void Builder::Output(const Value& value) { graph_->AddOutput(value.stored, value.type.PackedStorage()); }

Value Builder::Constant(Shape shape, Type type, std::shared_ptr<const void> data) {
  type.RequireFit(shape);
  return {graph_->AddConstant(std::move(shape), type.PackedStorage(), std::move(data)), std::move(type)};
}

template <typename T>
Value Builder::Own(Shape shape, Element element, std::vector<T> elements) {
  Require(std::ssize(elements) == ir::ElementCount(shape), "there are {} numbers for the shape {}",
          elements.size(), Describe(shape));
  const auto owner = std::make_shared<const std::vector<T>>(std::move(elements));
  return Constant(std::move(shape), element, std::shared_ptr<const void>(owner, owner->data()));
}

Value Builder::Table(Shape shape, std::vector<float> elements) {
  return Own(std::move(shape), Element::kF32, std::move(elements));
}

Value Builder::Table(Shape shape, std::vector<int32_t> elements) {
  return Own(std::move(shape), Element::kS32, std::move(elements));
}

Value Builder::Table(Shape shape, std::vector<int64_t> elements) {
  return Own(std::move(shape), Element::kS64, std::move(elements));
}

Value Builder::Compute(const Shape& shape, const Type& type, const Body& number) {
  return Store(shape, type, [&](const Index& at) { return type.Encode(number(at), at); });
}

Value Builder::Store(const Shape& shape, const Type& type, const Body& stored) {
  type.RequireFit(shape);
  return {Map(shape, type.Storage(), stored), type};
}

Tensor Builder::Map(const Shape& shape, ir::DataType storage, const Body& stored) {
  Require(std::ranges::all_of(shape, [](int64_t extent) { return extent >= 0; }),
          "the result would have the shape {}", Describe(shape));
  // A body may divide by extents, so it is not asked for elements that do not exist.
  const bool empty = ir::ElementCount(shape) == 0;
  return graph_->AddMap(shape, storage, [&](const Index& at) { return empty ? 0 : stored(at); });
}

Value Builder::Move(const Value& x, const Shape& shape, const Origin& origin) {
  if (x.type.QuantizedAxis())
    return Compute(shape, Element::kF32, [&](const Index& at) { return x(origin(at)); }).Named(x.name);
  return {Map(shape, x.stored.type, [&](const Index& at) { return x.stored(origin(at)); }), x.type, x.name};
}

bool Builder::IsKnown(const Value& value) {
  const auto is_known = [&](const std::optional<Tensor>& tensor) {
    if (!tensor) return true;
    const auto id = static_cast<size_t>(tensor->id);
    while (known_.size() <= id) known_.push_back(FollowsFromConstants(*graph_, known_));
    return static_cast<bool>(known_[id]);
  };
  const Quantization quantization = value.type.quantization.value_or(Quantization());
  return is_known(value.stored) && is_known(quantization.scales) && is_known(quantization.zero_points);
}

std::span<const std::byte> Builder::Evaluate(const Tensor& tensor) {
  if (!interpreter_) interpreter_ = std::make_unique<ir::Interpreter>(*graph_);
  ir::Tracing::NoteRead(tensor.id);
  return interpreter_->Evaluate(tensor.id);
}

Value Builder::Folded(const Value& value) {
  const ir::TensorNode& node = graph_->Tensors()[static_cast<size_t>(value.stored.id)];
  if (value.Count() == 0 || std::holds_alternative<ir::Constant>(node.definition) || !IsKnown(value))
    return value;
  if (ir::Tracing::IsOn() && value.Count() > 1) return value;
  const std::span<const std::byte> elements = Evaluate(value.stored);
  const auto copy = std::make_shared<const std::vector<std::byte>>(elements.begin(), elements.end());
  return {graph_->AddConstant(value.Extents(), value.stored.type, {copy, copy->data()}), value.type,
          value.name};
}

template <typename T>
std::optional<std::vector<T>> Builder::Known(const Value& value) {
  if (value.Count() == 0) return std::vector<T>();
  if (!IsKnown(value)) return std::nullopt;
  const Type type = std::is_same_v<T, float> ? Element::kF32 : Element::kS64;
  const auto number = [&](const Index& at) { return value.Exactly(at); };
  const Tensor tensor =
      value.type.Matches(type) ? value.stored : Compute(value.Extents(), type, number).stored;
  std::vector<T> elements(static_cast<size_t>(value.Count()));
  std::memcpy(elements.data(), Evaluate(tensor).data(), elements.size() * sizeof(T));
  return elements;
}

template std::optional<std::vector<int64_t>> Builder::Known(const Value& value);
template std::optional<std::vector<float>> Builder::Known(const Value& value);

std::optional<float> Builder::KnownScalar(const Value& value) {
  if (value.Count() != 1 || !IsKnown(value)) return std::nullopt;
  return Known<float>(value)->front();
}

Body Builder::Inlined(const Value& value) {
  if (const std::optional<float> number = KnownScalar(value))
    return [number](const Index&) { return Expr(*number); };
  return [value](const Index& at) { return value(BroadcastIndex(at, value.Extents())); };
}

}  // namespace clfuse::ops
