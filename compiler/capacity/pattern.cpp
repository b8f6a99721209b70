#include "compiler/capacity/pattern.hpp"

#include <bit>
#include <utility>

#include "compiler/ir/scalar.hpp"

namespace clfuse {

const std::shared_ptr<const void>& DataOf(const Trace::Tensor& constant) {
  return std::get<ir::Constant>(constant.node.definition).data;
}

Digest ContentsOf(const Trace::Tensor& constant) {
  return Hash(DataOf(constant).get(), BytesOf(constant.node.type, ir::ElementCount(constant.node.shape)));
}

std::optional<Sizes> Pattern::Table::Read(const Trace& trace) const {
  const Trace::Tensor& constant = trace.tensors[tensor];
  const ir::Shape& shape = constant.node.shape;
  Sizes words(static_cast<size_t>(ir::ElementCount(capacity)));
  for (int64_t position = 0; position < ir::ElementCount(shape); ++position) {
    const ir::Scalar element = ReadElement(DataOf(constant).get(), constant.node.type, position);
    std::optional<int64_t> word = element.integer;
    if (ValueTypeOf(constant.node.type) == ir::ValueType::kFloat)
      word = holds_bits ? std::bit_cast<int32_t>(element.real) : WholeNumber(element.real);
    if (!word || !std::in_range<int32_t>(*word)) return std::nullopt;

    int64_t place = 0;
    int64_t stride = 1;
    int64_t rest = position;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis], stride *= capacity[axis])
      place += rest % shape[axis] * stride;
    words.at(static_cast<size_t>(place)) = static_cast<int32_t>(*word);
  }
  return words;
}

std::optional<Sizes> Pattern::Match(const Trace& trace) const {
  if (trace.form != form) return std::nullopt;
  Sizes sizes(slots);
  std::vector<bool> is_set(slots);
  // Numbers that were equal in all samples share a slot, and must be equal here too.
  const auto set = [&](size_t slot, int32_t value) {
    const bool agrees = !is_set[slot] || sizes[slot] == value;
    is_set[slot] = true;
    sizes[slot] = value;
    return agrees;
  };
  for (const auto& [place, range, slot] : numbers) {
    const int64_t value = trace.numbers[place];
    if (value < range.min || value > range.max || (slot && !set(*slot, static_cast<int32_t>(value))))
      return std::nullopt;
  }
  for (const auto& [tensor, data, contents] : constants) {
    const Trace::Tensor& constant = trace.tensors[tensor];
    if (contents ? ContentsOf(constant) != *contents : DataOf(constant) != data) return std::nullopt;
  }
  for (const Table& table : tables) {
    const std::optional<Sizes> words = table.Read(trace);
    if (!words) return std::nullopt;
    for (size_t i = 0; i < words->size(); ++i) {
      if (!set(table.first_slot + i, (*words)[i])) return std::nullopt;
    }
  }
  return sizes;
}

}  // namespace clfuse
