#include "tests/ops/fixture.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/scalar.hpp"
#include "compiler/ir/verifier.hpp"

namespace clfuse::ops {

Value Fixture::Of(const Shape& shape, const Numbers& stored, const Type& type) {
  const int64_t count = ir::ElementCount(shape);
  REQUIRE((stored.size() == 1 || std::ssize(stored) == count));
  const auto bytes = std::make_shared<std::vector<uint8_t>>(ir::BytesOf(type.PackedStorage(), count));
  for (int64_t i = 0; i < count; ++i) {
    const double number = stored[static_cast<size_t>(i) % stored.size()];
    const int64_t integer = type.IsFloat() ? 0 : static_cast<int64_t>(number);
    if (BitsOf(type.element) == 4) {
      (*bytes)[static_cast<size_t>(i / 2)] |= static_cast<uint8_t>((integer & 15) << (i % 2 * 4));
    } else {
      ir::WriteElement(bytes->data(), type.Storage(), i, {integer, static_cast<float>(number)});
    }
  }
  return b.Constant(shape, type, std::shared_ptr<const void>(bytes, bytes->data()));
}

Value Fixture::Ramp(const Shape& shape, const Type& type) {
  Numbers numbers(static_cast<size_t>(ir::ElementCount(shape)));
  std::iota(numbers.begin(), numbers.end(), 0);
  return Of(shape, numbers, type);
}

Value Fixture::Noise(const Shape& shape, const Type& type) {
  Numbers numbers(static_cast<size_t>(ir::ElementCount(shape)));
  for (double& number : numbers) {
    noise = noise * 1664525 + 1013904223;
    number = static_cast<double>((noise >> 16) % 9) - 4;
  }
  return Of(shape, numbers, type);
}

Numbers Fixture::Stored(const Value& value) {
  ir::Verify(graph);
  ir::Interpreter interpreter(graph);
  const void* elements = interpreter.Evaluate(value.stored.id).data();
  Numbers numbers;
  for (int64_t i = 0; i < value.Count(); ++i) {
    const ir::Scalar element = ir::ReadElement(elements, value.stored.type, i);
    numbers.push_back(value.type.IsFloat() ? static_cast<double>(element.real)
                                           : static_cast<double>(element.integer));
  }
  return numbers;
}

void Fixture::Expect(const Value& value, const Shape& shape, const Numbers& stored,
                     std::source_location caller) {
  const Numbers actual = Stored(value);
  const double share = value.type.IsFloat() ? 1e-5 : 0;
  const auto agrees = [&](double got, double wanted) {
    if (!std::isfinite(wanted)) return got == wanted || (std::isnan(got) && std::isnan(wanted));
    return std::abs(got - wanted) <= share * std::max(std::abs(wanted), 0.1);
  };
  const bool same = value.Extents() == shape && std::ranges::equal(actual, stored, agrees);
  CHECK_MESSAGE(same, fmt::format("{}:{}: {} of {}, not {} of {}", caller.file_name(), caller.line(), actual,
                                  value.Extents(), stored, shape));
}

}  // namespace clfuse::ops
