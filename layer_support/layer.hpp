#pragma once

#include <armnn/Descriptors.hpp>
#include <optional>
#include <vector>

#include "layer_support/tensor_info.hpp"

namespace clfuse::lowering {

using ops::Axes;
using ops::Builder;
using ops::Element;
using ops::Shape;
using ops::Type;
using ops::Value;

// The network declares another shape for an output than the layer gives.
class WrongOutputShape : public Unsupported {
 public:
  WrongOutputShape(size_t index, const Shape& declared, Shape computed);

  size_t output;
  Shape given;
};

// One layer of the host while it is lowered: its descriptor, its inputs, and the outputs that it owes.
class Layer {
 public:
  struct Source {
    ir::Tensor tensor;
    armnn::TensorInfo info;
  };

  // `inputs` are the input slots and then the tensors that the layer holds, of which any may be absent.
  Layer(Builder& builder, const armnn::BaseDescriptor& descriptor, std::vector<std::optional<Source>> inputs,
        std::vector<armnn::TensorInfo> outputs);

  template <typename T>
  const T& Descriptor() const {
    const auto* descriptor = dynamic_cast<const T*>(descriptor_);
    if (descriptor == nullptr) Fail<Unsupported>("the descriptor is that of another type of layer");
    return *descriptor;
  }

  bool HasInput(size_t index) const { return index < inputs_.size() && inputs_[index].has_value(); }
  // `name` stands for the tensor in reasons. The scale of a Signed32 counts unless the layer gives integers.
  Value Input(size_t index = 0, std::string name = {}) const;
  std::vector<Value> Inputs() const;
  // The scale of a Signed32 or Signed64 counts, and does not count.
  Value Scaled(size_t index, std::string name) const;
  Value Plain(size_t index, std::string name) const;

  // As the network declares them.
  Shape OutputShape(size_t index = 0) const;
  const Type& OutputType(size_t index = 0) const;

  // An output's shape must be the declared one, but for axes of extent 1.
  void RequireOutputShape(const Shape& shape, size_t index = 0) const;
  // Gives an output, converted to its type.
  void Give(const Value& value, size_t index = 0);
  // Gives the stored elements, whatever the output's quantization says.
  void GiveStored(const Value& value);

  // Lowers the layer by the rule for `type`, and returns its outputs. Throws Unsupported.
  std::vector<ir::Tensor> Lower(armnn::LayerType type);

 private:
  Value Read(size_t index, WideIntegers wide, std::string name) const;
  std::string OutputName(size_t index) const;

  Builder* builder_;
  const armnn::BaseDescriptor* descriptor_;
  std::vector<std::optional<Source>> inputs_;
  std::vector<armnn::TensorInfo> outputs_;
  std::vector<Type> output_types_;
  std::vector<ir::Tensor> results_;
};

// Translates a layer to calls of ops::, and holds no arithmetic.
struct Rule {
  armnn::LayerType type;
  void (*lower)(Builder& builder, Layer& layer);
};

// Each family of layers lists its rules at the end of its file.
using Rules = std::vector<Rule>;
Rules ConversionRules();
Rules ElementwiseRules();
Rules ImageRules();
Rules LstmRules();
Rules MovementRules();
Rules ProductRules();
Rules ReductionRules();

// A descriptor's list of numbers.
template <typename List>
std::vector<int64_t> Widened(const List& numbers) {
  return {numbers.begin(), numbers.end()};
}

}  // namespace clfuse::lowering
