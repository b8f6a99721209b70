#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ops/shapes.hpp"

namespace clfuse::ops {

enum class Element : uint8_t { kF32, kF16, kBF16, kBool, kU4, kS4, kU8, kS8, kU16, kS16, kU32, kS32, kS64 };

// As in "float32".
std::string_view NameOf(Element element);
int BitsOf(Element element);
// The least and the greatest value of an integer or boolean element.
ir::Range LimitsOf(Element element);
// A kInt where that holds `value`, else a kLong.
Expr IntegerLiteral(int64_t value);

// How a real number becomes a whole one.
enum class Rounding : uint8_t { kHalfAwayFromZero, kHalfToEven, kHalfUp, kHalfDown, kDown, kUp, kTowardZero };

Expr Rounded(const Expr& value, Rounding rounding);
float Rounded(float value, Rounding rounding);

// real = (stored - zero point) * scale. Make one with QuantizedType.
struct Quantization {
  float scale = 1;
  int32_t zero_point = 0;
  // Each takes the place of the number above. It has one element; or one for each position along `axis`; or,
  // with a `block`, the quantized tensor's rank and one element for each `block` positions along `axis`.
  std::optional<Tensor> scales{};
  std::optional<Tensor> zero_points{};
  std::optional<size_t> axis{};
  int64_t block = 0;
  // Quantizing rounds, then adds the zero point, then saturates.
  Rounding rounding = Rounding::kHalfAwayFromZero;
  // What is wrong with it, if anything. That is refused only where it is used, since copies never look at it.
  std::string fault{};
};

// How the stored elements of a tensor stand for numbers. `at` is the element's index, which selects its scale
// and zero point; it may be empty where those are the same for all elements.
struct Type {
  Type() = default;
  Type(Element plain) : element(plain) {}  // NOLINT(*-explicit-*)
  Type(Element stored, Quantization meaning) : element(stored), quantization(std::move(meaning)) {}

  bool IsFloat() const { return element <= Element::kBF16; }
  bool IsBool() const { return element == Element::kBool; }
  // Whether the elements are integers, quantized or not.
  bool StoresIntegers() const { return element > Element::kBool; }
  bool IsQuantized() const { return quantization.has_value(); }
  bool IsPlainInteger() const { return StoresIntegers() && !IsQuantized(); }
  // The axis along which the scale or the zero point varies.
  std::optional<size_t> QuantizedAxis() const { return quantization ? quantization->axis : std::nullopt; }
  // Whether it is quantized by one positive scale and one zero point that the host knows. Such a type keeps
  // the order of the numbers.
  bool HasFixedQuantization() const;
  // Whether elements can be copied to `other` as they are.
  bool Matches(const Type& other) const;
  // Throws Unsupported unless there are scales and zero points for exactly `shape`.
  void RequireFit(const Shape& shape) const;

  // Of an input, a constant or an output, where 4-bit elements are two to a byte.
  ir::DataType PackedStorage() const;
  // Of a computed tensor.
  ir::DataType Storage() const;

  // Throws Unsupported if the type is not quantized or its quantization is faulty.
  const Quantization& SoundQuantization() const;
  Expr Scale(const Index& at) const;
  // The stored value less the zero point.
  Expr Centered(const Expr& stored, const Index& at) const;
  // The real number, as a float.
  Expr Decode(const Expr& stored, const Index& at) const;
  // Quantized types round and saturate. Plain integers round towards zero and wrap around.
  Expr Encode(const Expr& number, const Index& at) const;
  // The same, on the host where it can be.
  Expr EncodeConstant(float number, const Index& at = {}) const;

  Element element = Element::kF32;
  std::optional<Quantization> quantization;
};

// One scale and zero point for all elements. `name` stands for the tensor in reasons.
Type QuantizedType(Element element, float scale, int32_t zero_point,
                   Rounding rounding = Rounding::kHalfAwayFromZero, std::string_view name = "a tensor");

}  // namespace clfuse::ops
