#include "hosts/litert/node.hpp"

#include "ops/conversion.hpp"
#include "ops/movement.hpp"

namespace clfuse::litert {

int Node::InputTensor(size_t i) const {
  Require(HasInput(i), "input {} is missing", i);
  return op_.inputs[i];
}

int Node::OutputTensor(size_t i) const {
  Require(i < OutputCount() && op_.outputs[i] != abi::kAbsentTensor, "output {} is missing", i);
  return op_.outputs[i];
}

Value Node::Input(size_t i) const { return lowering_.Read(InputTensor(i), fmt::format("input {}", i)); }

std::optional<Value> Node::OptionalInput(size_t i) const {
  return HasInput(i) ? std::optional(Input(i)) : std::nullopt;
}

std::vector<Value> Node::Inputs() const {
  std::vector<Value> inputs = {Input(0)};
  for (size_t i = 1; i < InputCount(); ++i) inputs.push_back(Input(i));
  return inputs;
}

Value Node::ScaledInput(size_t i) const {
  const Value value = Input(i);
  return value.As(lowering_.TypeOf(InputTensor(i), value.name, true));
}

Value Node::HybridWeights(size_t i) const {
  Value weights = ScaledInput(i);
  if (weights.type.element != Element::kU8) return weights;
  const TensorInfo& info = lowering_.Info(InputTensor(i));
  weights.RequireType(info.IsConstant() && weights.type.HasFixedQuantization(), "one that goes with floats");
  const Type type = QuantizedType(Element::kS8, weights.type.quantization->scale, 0);
  return lowering_.Builder().Constant(info.shape, type, info.data).Named(weights.name);
}

std::vector<int64_t> Node::Integers(size_t i) const {
  const Value value = Input(i);
  if (value.Count() > 0) value.RequireType(value.type.IsPlainInteger(), "an integer");
  const auto known = lowering_.Builder().Known(value);
  Require(known.has_value(), "input {} decides a shape, and is known only when the model runs", i);
  return *known;
}

int64_t Node::Integer(size_t i) const {
  Input(i).RequireCount(1);
  return Integers(i).front();
}

std::optional<Type> Node::IntermediateType(size_t i) const {
  if (i >= op_.intermediates.size()) return std::nullopt;
  const Type type = lowering_.TypeOf(op_.intermediates[i], fmt::format("intermediate {}", i));
  return type.IsQuantized() ? std::optional(type) : std::nullopt;
}

Type Node::Result(size_t i) const { return lowering_.TypeOf(OutputTensor(i), fmt::format("output {}", i)); }

void Node::Give(const Value& value, size_t i) const {
  lowering_.Write(OutputTensor(i), value.Named(fmt::format("result {}", i)).As(Result(i)));
}

void Node::GiveAll(const std::vector<Value>& values) const {
  for (size_t i = 0; i < values.size(); ++i) Give(values[i], i);
}

void Node::Give(const Value& value, abi::Activation activation) const {
  if (activation == abi::Activation::kNone) return Give(value);
  Require(activation <= abi::Activation::kRelu6, "its fused activation {} is none that LiteRT applies here",
          static_cast<int>(activation));
  const Value stored = value.As(Result());
  Give(Activate(lowering_.Builder(), Translate(activation), stored, stored.type));
}

void Node::UpdateVariable(size_t i, const Value& value) const {
  Require(lowering_.Info(InputTensor(i)).is_variable, "input {} is no variable", i);
  Builder& builder = lowering_.Builder();
  const Value old = Input(i);
  lowering_.Write(InputTensor(i), ConvertTo(builder, Reshape(builder, value, old.Extents()), old.type));
}

ops::Activation Translate(abi::Activation activation) {
  using enum ops::Activation::Function;
  switch (activation) {
    case abi::Activation::kNone:
      return {};
    case abi::Activation::kRelu:
      return {kRelu};
    case abi::Activation::kReluN1To1:
      return {kClip, -1, 1};
    case abi::Activation::kRelu6:
      return {kClip, 0, 6};
    case abi::Activation::kTanh:
      return {kTanh};
    case abi::Activation::kSigmoid:
      return {kSigmoid};
    default:
      Fail<Unsupported>("there is no rule for the fused activation {}", static_cast<int>(activation));
  }
}

}  // namespace clfuse::litert
