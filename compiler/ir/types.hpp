#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace clfuse::ir {

// How a tensor's elements are stored. Quantization is arithmetic in the graph, not a property of a type.
// Four-bit elements lie two to a byte, the first in the low bits.
enum class DataType : uint8_t { kF32, kF16, kU8, kS8, kS16, kS32, kS64, kU16, kU32, kBF16, kU4, kS4 };

// What an expression computes in. Narrow floats widen to kFloat, and each integer to the first type that
// holds it.
enum class ValueType : uint8_t { kBool, kInt, kLong, kFloat };

// Extents, outermost first, of a dense row-major tensor. A scalar has none.
using Shape = std::vector<int64_t>;

// The most elements of one tensor or of one reduction, so that every index fits an int with room to spare.
inline constexpr int64_t kMaxElements = int64_t{1} << 30;

// The bytes of `count` dense elements, and of one.
size_t BytesOf(DataType type, int64_t count);
inline size_t SizeOf(DataType type) { return BytesOf(type, 1); }
// How a computed tensor of `type` is stored. No two work-items may share a byte, so four bits get a whole
// one.
DataType HeldAs(DataType type);
inline bool IsPacked(DataType type) { return HeldAs(type) != type; }
ValueType ValueTypeOf(DataType type);
// The storage that holds every value of `type`; kU8 for kBool.
DataType StorageOf(ValueType type);
std::string_view NameOf(DataType type);

// Saturates just above kMaxElements, so that it never overflows.
int64_t ElementCount(const Shape& shape);

}  // namespace clfuse::ir
