#pragma once

#include <armnn/Tensor.hpp>

#include "ops/builder.hpp"

// What Arm NN's descriptions of tensors mean. `name` stands for the tensor in reasons.
namespace clfuse::lowering {

// A scalar has the shape [1]. Throws Unsupported if it is empty, unspecified or too large.
ops::Shape ShapeOf(const armnn::TensorInfo& info, std::string_view name);

ops::Element ElementOf(armnn::DataType type);
inline ir::DataType StorageOf(armnn::DataType type) { return ops::Type(ElementOf(type)).Storage(); }

// Signed32 and Signed64 carry a scale, which counts for a bias but not for an index.
enum class WideIntegers : uint8_t { kPlain, kScaled };

ops::Type TypeOf(ops::Builder& builder, const armnn::TensorInfo& info, WideIntegers wide,
                 std::string_view name);

ops::Layout LayoutOf(armnn::DataLayout layout);

// For a descriptor's field whose value is none of its enumeration's.
template <typename Enum>
[[noreturn]] void FailUnknown(std::string_view field, Enum value) {
  Fail<Unsupported>("the {} {} is unknown", field, static_cast<int>(value));
}

// What `table` has for the value of a descriptor's field.
template <typename To, typename From>
To Translate(std::string_view field, From value,
             std::initializer_list<std::pair<std::type_identity_t<From>, To>> table) {
  for (const auto& [from, to] : table) {
    if (from == value) return to;
  }
  FailUnknown(field, value);
}

}  // namespace clfuse::lowering
