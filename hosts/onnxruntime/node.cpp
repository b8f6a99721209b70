#include "hosts/onnxruntime/node.hpp"

#include <algorithm>

#include "ops/conversion.hpp"
#include "ops/indexing.hpp"

namespace clfuse::ort {

Value Node::Narrow(size_t input) const {
  if (!Has(input)) Fail<Refusal>("input {} is missing", input);
  return *inputs_[input];
}

Value Node::Input(size_t input) const {
  const Value narrow = Narrow(input);
  return ConvertTo(b, narrow, ElementOf(network_.tensors[spec_.inputs[input]]));
}

std::optional<Value> Node::Optional(size_t input) const {
  return Has(input) ? std::optional(Input(input)) : std::nullopt;
}

std::vector<Value> Node::Inputs() const {
  std::vector<Value> inputs;
  for (size_t input = 0; input < InputCount(); ++input) inputs.push_back(Input(input));
  return inputs;
}

template <typename T>
std::vector<T> Node::Known(size_t input) const {
  const Value value = Input(input);
  std::optional<std::vector<T>> elements = b.Known<T>(value);
  Require(elements.has_value(), "{} is not known before the run", value.name);
  return std::move(*elements);
}

template Ints Node::Known(size_t input) const;
template std::vector<float> Node::Known(size_t input) const;

int64_t Node::KnownInt(size_t input) const {
  Narrow(input).RequireCount(1);
  return KnownInts(input).front();
}

Ints Node::AttributeOrInput(std::string_view attribute, size_t input) const {
  return Has(input) ? KnownInts(input) : List(attribute);
}

void Node::CheckIndices(const Value& indices, const Shape& extents) const {
  const std::pair subject = {indices.stored.id, extents};
  if (std::ranges::count(checks_, subject, &RunCheck::subject) > 0) return;
  const Value failed = AnyOutOfRange(b, indices, extents);
  const std::string message =
      fmt::format("{} has an index that is out of range for {}", indices.name, ops::Describe(extents));
  const std::optional<float> known = b.KnownScalar(failed);
  Require(known != 1.0F, "{}", message);
  if (!known) checks_.push_back({failed, spec_.Title() + ": " + message, subject});
}

Element Node::Result(size_t output) const {
  return Wants(output) ? ElementOf(network_.tensors[spec_.outputs[output]]) : Element::kF32;
}

Element ElementOf(const TensorSpec& tensor) {
  if (!tensor.element) Fail<Refusal>("\"{}\" has the type {}", tensor.name, tensor.type_name);
  return *tensor.element;
}

}  // namespace clfuse::ort
