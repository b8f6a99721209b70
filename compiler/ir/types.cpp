#include "compiler/ir/types.hpp"

#include <algorithm>
#include <array>

namespace clfuse::ir {
namespace {

struct TypeFacts {
  std::string_view name;
  size_t size;
  ValueType value_type;
};

const TypeFacts& FactsOf(DataType type) {
  static constexpr std::array<TypeFacts, 7> kFacts{{{"f32", 4, ValueType::kFloat},
                                                    {"f16", 2, ValueType::kFloat},
                                                    {"u8", 1, ValueType::kInt},
                                                    {"s8", 1, ValueType::kInt},
                                                    {"s16", 2, ValueType::kInt},
                                                    {"s32", 4, ValueType::kInt},
                                                    {"s64", 8, ValueType::kLong}}};
  return kFacts.at(static_cast<size_t>(type));
}

}  // namespace

size_t SizeOf(DataType type) { return FactsOf(type).size; }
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
