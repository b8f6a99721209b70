#pragma once

#include <map>
#include <string_view>

#include "hosts/litert/abi_params.hpp"
#include "hosts/litert/lowering.hpp"
#include "ops/activation.hpp"

namespace clfuse::litert {

using ops::Axes;
using ops::Builder;
using ops::Element;
using ops::Shape;
using ops::Type;
using ops::Value;

// One operator, as its rule sees it. Whatever is missing or unfit throws Unsupported.
class Node {
 public:
  Node(Lowering& lowering, const Operator& op) : lowering_(lowering), op_(op) {}

  // The builtin options as a struct of abi_params.hpp, or the first of them as its own type.
  template <typename T>
  T Params() const {
    Require(op_.builtin_options != nullptr, "it has no options");
    return *static_cast<const T*>(op_.builtin_options);
  }
  std::span<const uint8_t> CustomOptions() const { return op_.custom_options; }
  const std::string& Combiner() const { return op_.combiner; }

  size_t InputCount() const { return op_.inputs.size(); }
  size_t OutputCount() const { return op_.outputs.size(); }
  bool HasInput(size_t i) const { return i < InputCount() && op_.inputs[i] != abi::kAbsentTensor; }
  Value Input(size_t i = 0) const;
  std::optional<Value> OptionalInput(size_t i) const;
  std::vector<Value> Inputs() const;
  // With the scale that the file gives it, even if it is an int32 or int64.
  Value ScaledInput(size_t i) const;
  // Quantized weights for float data. Old converters mark them as uint8, although they are int8.
  Value HybridWeights(size_t i) const;
  // For a tensor of any type.
  Shape InputShape(size_t i = 0) const { return lowering_.ShapeOf(InputTensor(i)); }
  // The elements of an input that must follow from constants and shapes.
  std::vector<int64_t> Integers(size_t i) const;
  int64_t Integer(size_t i) const;
  // The type that the converter chose for a value inside the operator, if it is quantized.
  std::optional<Type> IntermediateType(size_t i) const;

  Type Result(size_t i = 0) const;
  Type ScaledResult() const { return lowering_.TypeOf(OutputTensor(0), "the output", true); }
  // The stored elements become the output's, whatever its quantization, as in LiteRT's copying kernels.
  void Give(const Value& value, size_t i = 0) const;
  void GiveAll(const std::vector<Value>& values) const;
  // After a fused activation.
  void Give(const Value& value, abi::Activation activation) const;
  // Replaces the numbers of input `i`, which is a variable.
  void UpdateVariable(size_t i, const Value& value) const;

 private:
  int InputTensor(size_t i) const;
  int OutputTensor(size_t i) const;

  Lowering& lowering_;
  const Operator& op_;
};

ops::Activation Translate(abi::Activation activation);

// A rule reads a node, calls ops::, and gives the results. It holds no arithmetic.
using Rule = void (*)(Builder& builder, const Node& node);
// By the operator's name, with "custom " before that of a custom one.
using Rules = std::map<std::string_view, Rule>;

Rules ConversionRules();
Rules ElementwiseRules();
Rules ImageRules();
Rules IndexingRules();
Rules MovementRules();
Rules ProductRules();
Rules RecurrentRules();
Rules ReductionRules();
Rules StablehloRules();
// In place of the others, for an operator with a complex input or output.
Rules ComplexRules();

}  // namespace clfuse::litert
