#pragma once

#include <armnn/Tensor.hpp>
#include <optional>
#include <string>

#include "compiler/ir/graph.hpp"

namespace clfuse::lowering {

// BFloat16 is stored as its bits. Throws Unsupported for a value that is no data type.
ir::DataType StorageOf(armnn::DataType type);

// How the stored elements of one tensor stand for numbers.
//
// A faulty scale or zero point is refused only where it is used, since layers that merely copy never look at
// it. `at` is the element's index, which selects the scale of a tensor quantized per axis.
class Encoding {
 public:
  // Plain Float32.
  Encoding() = default;
  // `name` stands for the tensor in reasons. Scales per axis become a constant of `graph`.
  Encoding(ir::Graph& graph, const armnn::TensorInfo& info, std::string name);

  const std::string& Name() const { return name_; }
  armnn::DataType Type() const { return type_; }
  ir::DataType Storage() const { return StorageOf(type_); }
  bool IsFloat() const { return type_ == armnn::DataType::Float32 || type_ == armnn::DataType::Float16; }
  bool IsInteger() const { return type_ == armnn::DataType::Signed32 || type_ == armnn::DataType::Signed64; }
  bool IsQuantized() const;
  // Whether elements can be copied to `other` as they are.
  bool Matches(const Encoding& other) const;
  // Throws Unsupported, naming the tensor and its type, unless `allowed`.
  void RequireType(bool allowed, std::string_view expected) const;

  std::optional<size_t> ScaleAxis() const { return axis_; }
  // The one scale of a tensor that is not quantized per axis.
  float Scale() const;
  // The scale at `position` along ScaleAxis(), if there is one.
  ir::Expr ScaleAt(const ir::Expr& position) const;
  int32_t ZeroPoint() const;
  // The limits of the stored values of a quantized type.
  ir::Range Limits() const;

  // The stored value less the zero point.
  ir::Expr Centered(const ir::Expr& stored) const;
  // The real number, as a float.
  ir::Expr Decode(const ir::Expr& stored, const ir::Index& at) const;
  // As Decode, for results that jump (comparisons, rounding): integers and booleans keep their type, and a
  // half is a half even when its producer is fused.
  ir::Expr DecodeExactly(const ir::Expr& stored, const ir::Index& at) const;
  // Quantizes as CpuRef does: halves away from zero, then the zero point, then saturation.
  ir::Expr Encode(const ir::Expr& value, const ir::Index& at) const;
  ir::Expr EncodeConstant(float value) const;

  // The same type with scale 1 and zero point 0.
  Encoding Unscaled() const;
  // For the same tensor with its scales along another axis.
  Encoding WithScaleAxis(size_t axis) const;

 private:
  void RequireSound() const;
  ir::Expr ScaleOf(const ir::Index& at) const;

  std::string name_;
  armnn::DataType type_ = armnn::DataType::Float32;
  float scale_ = 1;
  int32_t zero_point_ = 0;
  std::optional<size_t> axis_;
  ir::Tensor axis_scales_;
  // What is wrong with the quantization, if anything.
  std::string fault_;
};

}  // namespace clfuse::lowering
