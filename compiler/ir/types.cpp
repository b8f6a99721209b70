#include "compiler/ir/types.hpp"

#include <algorithm>
#include <array>

namespace clfuse::ir {
namespace {

struct TypeFacts {
  std::string_view name;
  size_t bits;
  ValueType value_type;
};

const TypeFacts& FactsOf(DataType type) {
  static constexpr auto kFacts = std::to_array<TypeFacts>({{"f32", 32, ValueType::kFloat},
                                                           {"f16", 16, ValueType::kFloat},
                                                           {"u8", 8, ValueType::kInt},
                                                           {"s8", 8, ValueType::kInt},
                                                           {"s16", 16, ValueType::kInt},
                                                           {"s32", 32, ValueType::kInt},
                                                           {"s64", 64, ValueType::kLong},
                                                           {"u16", 16, ValueType::kInt},
                                                           {"u32", 32, ValueType::kLong},
                                                           {"bf16", 16, ValueType::kFloat},
                                                           {"u4", 4, ValueType::kInt},
                                                           {"s4", 4, ValueType::kInt}});
  return kFacts.at(static_cast<size_t>(type));
}

}  // namespace

size_t BytesOf(DataType type, int64_t count) {
  return (static_cast<size_t>(count) * FactsOf(type).bits + 7) / 8;
}

DataType HeldAs(DataType type) {
  return type == DataType::kU4 ? DataType::kU8 : type == DataType::kS4 ? DataType::kS8 : type;
}

ValueType ValueTypeOf(DataType type) { return FactsOf(type).value_type; }
std::string_view NameOf(DataType type) { return FactsOf(type).name; }

DataType StorageOf(ValueType type) {
  static constexpr std::array kStorage{DataType::kU8, DataType::kS32, DataType::kS64, DataType::kF32};
  return kStorage.at(static_cast<size_t>(type));
}

int64_t ElementCount(const Shape& shape) {
  constexpr int64_t kTooMany = kMaxElements + 1;
  int64_t count = 1;
  for (const int64_t extent : shape)
    count = std::min(count * std::clamp<int64_t>(extent, 0, kTooMany), kTooMany);
  return count;
}

}  // namespace clfuse::ir
