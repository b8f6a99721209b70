#include "layer_support/tensor_info.hpp"

#include <armnn/TypesUtils.hpp>

#include "ops/conversion.hpp"

namespace clfuse::lowering {

ops::Shape ShapeOf(const armnn::TensorInfo& info, std::string_view name) {
  const armnn::TensorShape& given = info.GetShape();
  if (given.GetDimensionality() == armnn::Dimensionality::Scalar) return {1};
  Require(given.GetDimensionality() == armnn::Dimensionality::Specified && given.GetNumDimensions() > 0 &&
              given.AreAllDimensionsSpecified(),
          "{} has no fully specified shape", name);
  ops::Shape shape;
  for (unsigned axis = 0; axis < given.GetNumDimensions(); ++axis) shape.push_back(given[axis]);
  const int64_t count = ir::ElementCount(shape);
  Require(count > 0 && count <= ir::kMaxElements, "{} has the shape {}, not 1 to {} elements", name,
          ops::Describe(shape), ir::kMaxElements);
  // Arm NN counts a tensor's bytes in 32 bits.
  const int64_t bytes = count * armnn::GetDataTypeSize(info.GetDataType());
  Require(bytes <= UINT32_MAX, "{} has {} bytes; the limit is {}", name, bytes, UINT32_MAX);
  return shape;
}

ops::Element ElementOf(armnn::DataType type) {
  using enum armnn::DataType;
  using enum ops::Element;
  return Translate<ops::Element>("data type", type,
                                 {{Float32, kF32},
                                  {Float16, kF16},
                                  {BFloat16, kBF16},
                                  {Boolean, kBool},
                                  {QAsymmU8, kU8},
                                  {QAsymmS8, kS8},
                                  {QSymmS8, kS8},
                                  {QSymmS16, kS16},
                                  {Signed32, kS32},
                                  {Signed64, kS64}});
}

ops::Type TypeOf(ops::Builder& builder, const armnn::TensorInfo& info, WideIntegers wide,
                 std::string_view name) {
  const ops::Element element = ElementOf(info.GetDataType());
  std::vector<float> scales = info.GetQuantizationScales();
  if (scales.empty()) scales = {1.0F};
  // A wide integer without a scale has 1, or 0 for "none".
  const bool scaled = wide == WideIntegers::kScaled && ops::Type(element).StoresIntegers() &&
                      scales != std::vector{0.0F} && scales != std::vector{1.0F};
  if (!info.IsQuantized() && !scaled) return element;

  const ops::Shape shape = ShapeOf(info, name);
  const auto named_axis = info.GetQuantizationDim();
  size_t axis = named_axis.has_value() ? named_axis.value() : shape.size();
  // Converters leave the weights' axis on the bias.
  if (shape.size() == 1) axis = 0;
  return ops::QuantizedType(builder, element, shape, axis, std::move(scales),
                            info.IsQuantized() ? info.GetQuantizationOffset() : 0,
                            ops::Rounding::kHalfAwayFromZero, name);
}

ops::Layout LayoutOf(armnn::DataLayout layout) {
  using enum armnn::DataLayout;
  using enum ops::Layout;
  return Translate<ops::Layout>(
      "data layout", layout,
      {{NHWC, kChannelsLast}, {NDHWC, kChannelsLast}, {NCHW, kChannelsFirst}, {NCDHW, kChannelsFirst}});
}

}  // namespace clfuse::lowering
