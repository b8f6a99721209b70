// Layers that change a tensor's type, and layers whose output is known before the network runs.

#include "ops/conversion.hpp"

#include "layer_support/layer.hpp"
#include "ops/movement.hpp"

namespace clfuse::lowering {
namespace {

void LowerRecoding(Builder& /*b*/, Layer& layer) { layer.Give(layer.Input()); }

// Into its 8- and 16-bit types the host quantizes with a scale of 1. It applies only the scale of a Signed32.
void LowerCast(Builder& b, Layer& layer) {
  Value x = layer.Input();
  if (x.type.IsQuantized() && x.type.element == Element::kS32) x = Dequantized(b, x);
  const ops::CastOptions quantizing = {.rounding = ops::Rounding::kHalfAwayFromZero, .saturate = true};
  const Type& result = layer.OutputType();
  layer.GiveStored(Cast(b, x, result.element, result.IsQuantized() ? quantizing : ops::CastOptions()));
}

void LowerConstant(Builder& b, Layer& layer) {
  layer.GiveStored(Reshape(b, layer.Input(0, "the data").Unquantized(), layer.OutputShape()));
}

// The input repeats the output's shape, which is static.
void LowerFill(Builder& b, Layer& layer) {
  layer.Give(
      Fill(b, layer.OutputShape(), layer.Descriptor<armnn::FillDescriptor>().m_Value, layer.OutputType()));
}

void LowerRank(Builder& b, Layer& layer) {
  layer.Give(Integers(b, {std::ssize(layer.Input().stored.shape)}, Element::kS32));
}

void LowerShape(Builder& b, Layer& layer) { layer.Give(Integers(b, layer.Input().Extents(), Element::kS32)); }

}  // namespace

Rules ConversionRules() {
  using armnn::LayerType;
  return {
      {LayerType::Cast, LowerCast},
      {LayerType::Constant, LowerConstant},
      {LayerType::ConvertFp16ToFp32, LowerRecoding},
      {LayerType::ConvertFp32ToFp16, LowerRecoding},
      {LayerType::Dequantize, LowerRecoding},
      {LayerType::Fill, LowerFill},
      {LayerType::MemCopy, LowerRecoding},
      {LayerType::MemImport, LowerRecoding},
      {LayerType::Quantize, LowerRecoding},
      {LayerType::Rank, LowerRank},
      {LayerType::Shape, LowerShape},
  };
}

}  // namespace clfuse::lowering
