#pragma once

#include <initializer_list>
#include <string_view>

#include "hosts/onnxruntime/network.hpp"
#include "ops/builder.hpp"

namespace clfuse::ort {

using ops::Axes;
using ops::Element;
using ops::Type;
using ops::Value;
using Ints = std::vector<int64_t>;

// A node that cannot be lowered, whatever the sizes of its inputs.
class Refusal : public Unsupported {
 public:
  using Unsupported::Unsupported;
};

// A boolean scalar that a run computes. If it is true, the run fails with the message.
struct RunCheck {
  Value failed;
  std::string message;
  // The tensor of indices that it tests, and against what. Layers often share them.
  std::pair<int, Shape> subject;
};

// What a rule sees of the node that it translates.
class Node {
 public:
  Node(ops::Builder& builder, const Network& network, const NodeSpec& spec,
       std::vector<std::optional<Value>> inputs, std::vector<RunCheck>& checks)
      : b(builder), network_(network), spec_(spec), inputs_(std::move(inputs)), checks_(checks) {}

  int Version() const { return spec_.version; }

  size_t InputCount() const { return inputs_.size(); }
  bool Has(size_t input) const { return input < inputs_.size() && inputs_[input]; }
  // In its declared type.
  Value Input(size_t input) const;
  std::optional<Value> Optional(size_t input) const;
  std::vector<Value> Inputs() const;
  // The same numbers, but that a DequantizeLinear's result is still its integers, with their quantization.
  Value Narrow(size_t input) const;
  // The elements of an input that the rule lists among its host inputs.
  Ints KnownInts(size_t input) const { return Known<int64_t>(input); }
  std::vector<float> KnownFloats(size_t input) const { return Known<float>(input); }
  int64_t KnownInt(size_t input) const;
  // From the attribute, or from the input that took its place in a later opset. Empty without both.
  Ints AttributeOrInput(std::string_view attribute, size_t input) const;

  // Makes an index out of range an error, now if it is known and otherwise in the run. See AnyOutOfRange.
  void CheckIndices(const Value& indices, const Shape& extents) const;

  size_t OutputCount() const { return spec_.outputs.size(); }
  bool Wants(size_t output) const { return output < OutputCount() && spec_.outputs[output] != kAbsent; }
  // The declared type, or float32 for an output that is not wanted.
  Element Result(size_t output = 0) const;

  template <typename T>
  std::optional<T> Find(std::string_view attribute) const {
    const auto found = spec_.attributes.find(attribute);
    if (found == spec_.attributes.end()) return std::nullopt;
    if (const T* value = std::get_if<T>(&found->second)) return *value;
    Fail<Refusal>("the attribute {} has the wrong type", attribute);
  }
  template <typename T>
  T Required(std::string_view attribute) const {
    if (const std::optional<T> value = Find<T>(attribute)) return *value;
    Fail<Refusal>("the attribute {} is missing", attribute);
  }
  int64_t Int(std::string_view attribute, int64_t absent) const {
    return Find<int64_t>(attribute).value_or(absent);
  }
  bool Flag(std::string_view attribute, bool absent = false) const {
    return Int(attribute, absent ? 1 : 0) != 0;
  }
  float Float(std::string_view attribute, float absent) const {
    return Find<float>(attribute).value_or(absent);
  }
  Ints List(std::string_view attribute, const Ints& absent = {}) const {
    return Find<Ints>(attribute).value_or(absent);
  }
  // The meaning of an attribute's word. The first is the default.
  template <typename T>
  T Choice(std::string_view attribute, std::initializer_list<std::pair<std::string_view, T>> meanings) const {
    const std::string word = Find<std::string>(attribute).value_or(std::string(meanings.begin()->first));
    for (const auto& [known, meaning] : meanings) {
      if (known == word) return meaning;
    }
    Fail<Refusal>("the {} \"{}\" is not supported", attribute, word);
  }

  ops::Builder& b;

 private:
  template <typename T>
  std::vector<T> Known(size_t input) const;

  const Network& network_;
  const NodeSpec& spec_;
  std::vector<std::optional<Value>> inputs_;
  std::vector<RunCheck>& checks_;
};

// Throws Refusal unless the tensor has a type that the engine knows.
Element ElementOf(const TensorSpec& tensor);

}  // namespace clfuse::ort
