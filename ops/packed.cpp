#include "ops/packed.hpp"

#include "ops/movement.hpp"
#include "ops/slice.hpp"

namespace clfuse::ops {
namespace {

Value UnpackedRows(Builder& builder, const Value& bytes, int64_t bits, const Shape& shape) {
  const ir::Definition& definition = builder.Graph().Tensors()[bytes.stored.id].definition;
  if (const auto* constant = std::get_if<ir::Constant>(&definition); constant != nullptr && bits >= 4)
    return builder.Constant(shape, bits == 4 ? Element::kU4 : Element::kU8, constant->data);
  const int64_t per_byte = 8 / bits;
  return builder.Store(shape, Element::kU8, [&](const Index& at) {
    const Expr position = Flatten(at, shape);
    const Expr byte = bytes.stored(Unflatten(FloorDiv(position, per_byte), bytes.Extents()));
    return BitAnd(ShiftRight(byte, FloorMod(position, per_byte) * bits), (1 << bits) - 1);
  });
}

}  // namespace

Value UnpackBits(Builder& builder, const Value& bytes, int64_t bits, const Shape& shape) {
  Require(bits == 2 || bits == 4 || bits == 8, "the numbers have {} bits, not 2, 4 or 8", bits);
  bytes.RequireType(bytes.type.Matches(Element::kU8), "uint8");
  Require(!shape.empty() && shape.back() > 0, "packed numbers cannot have the shape {}", Describe(shape));
  const int64_t rows = ir::ElementCount(Part(shape, 0, shape.size() - 1));
  const int64_t row = rows > 0 && bytes.Count() % rows == 0 ? bytes.Count() / rows * (8 / bits) : 0;
  bytes.RequireShape(row >= shape.back(), fmt::format("one that holds {} in {} bits", Describe(shape), bits));
  const Value all = UnpackedRows(builder, bytes, bits, With(shape, shape.size() - 1, row)).Named(bytes.name);
  return row == shape.back() ? all : Crop(builder, all, Shape(shape.size()), shape);
}

Value QuantizedByBlock(const Value& stored, const BlockQuantization& blocks) {
  Require(blocks.block > 0 && blocks.block <= ir::kMaxElements, "the block size is {}", blocks.block);
  blocks.scales.RequireType(blocks.scales.type.IsFloat(), "a float");
  Type type = QuantizedType(stored.type.element, 1, blocks.zero_points ? 0 : blocks.zero_point);
  Quantization& quantization = *type.quantization;
  quantization.scales = blocks.scales.stored;
  if (blocks.zero_points) quantization.zero_points = blocks.zero_points->stored;
  quantization.axis = ResolveAxis(blocks.axis, stored.Extents());
  quantization.block = blocks.block;
  return stored.As(type);
}

}  // namespace clfuse::ops
