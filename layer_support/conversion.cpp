// Layers that change a tensor's type, and layers whose output is known before the network runs.

#include "layer_support/layer.hpp"

namespace clfuse::lowering {
namespace {

// Keeps the real numbers.
void LowerRecoding(Layer& layer) {
  const Operand x = layer.Input();
  layer.Move(x, x.Extents(), [](const Index& at) { return at; });
}

// Keeps the stored numbers: quantization parameters play no part.
void LowerCast(Layer& layer) {
  Operand x = layer.Input();
  if (x.encoding.IsQuantized()) x.encoding = x.encoding.Unscaled();
  const Encoding target = layer.OutputEncoding().Unscaled();
  layer.SetOutput(layer.Graph().AddMap(x.Extents(), target.Storage(), [&](const Index& at) {
    if (x.encoding.Matches(target)) return x.stored(at);
    const Expr value = x.Exactly(at);
    if (target.Type() == armnn::DataType::Float16) return RoundToHalf(ToFloat(value));
    return target.Encode(
        target.Type() == armnn::DataType::Boolean ? Convert(value, ir::ValueType::kBool) : value, at);
  }));
}

void LowerConstant(Layer& layer) {
  const Operand data = layer.Input(0, "the data");
  const Shape shape = layer.OutputShape();
  data.RequireVector(ir::ElementCount(shape));
  const Operand shaped = {Reshaped(layer.Graph(), data.stored, shape), data.encoding};
  if (data.stored.type == layer.OutputEncoding().Storage()) {
    layer.SetOutput(shaped.stored);
  } else {
    layer.Copy(shaped, shape, [](const Index& at) { return at; });
  }
}

// The input repeats the output's shape, which is static.
void LowerFill(Layer& layer) {
  const float value = layer.Descriptor<armnn::FillDescriptor>().m_Value;
  const Encoding output = layer.OutputEncoding();
  layer.SetOutput(layer.Graph().AddMap(layer.OutputShape(), output.Storage(),
                                       [&](const Index&) { return output.EncodeConstant(value); }));
}

void OutputIntegers(Layer& layer, const Shape& values) {
  const Encoding output = layer.OutputEncoding();
  output.RequireType(output.IsInteger(), "Signed32 or Signed64");
  const Shape shape = {std::ssize(values)};
  layer.Compute(shape, AddTable(layer.Graph(), shape, std::vector<int32_t>(values.begin(), values.end())));
}

void LowerRank(Layer& layer) { OutputIntegers(layer, {std::ssize(layer.Input().stored.shape)}); }

void LowerShape(Layer& layer) { OutputIntegers(layer, layer.Input().Extents()); }

}  // namespace

Rules ConversionRules() {
  using Type = armnn::LayerType;
  return {
      {Type::Cast, LowerCast},
      {Type::Constant, LowerConstant},
      {Type::ConvertFp16ToFp32, LowerRecoding},
      {Type::ConvertFp32ToFp16, LowerRecoding},
      {Type::Dequantize, LowerRecoding},
      {Type::Fill, LowerFill},
      {Type::MemCopy, LowerRecoding},
      {Type::MemImport, LowerRecoding},
      {Type::Quantize, LowerRecoding},
      {Type::Rank, LowerRank},
      {Type::Shape, LowerShape},
  };
}

}  // namespace clfuse::lowering
