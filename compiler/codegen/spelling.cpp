#include "compiler/codegen/spelling.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>

namespace clfuse {

using ir::Expr;
using ir::Op;
using ir::ValueType;

std::string Suffix(int width) { return width == 1 ? "" : std::to_string(width); }

std::string TypeName(ValueType type, int width) {
  static constexpr std::array kNames{"int", "int", "long", "float"};
  return kNames.at(static_cast<size_t>(type)) + Suffix(width);
}

std::string LiteralText(const ir::Node& node) {
  if (node.type == ValueType::kFloat) {
    const float value = FloatValue(node);
    if (!std::isfinite(value)) return fmt::format("as_float({:#x}u)", node.number);
    const std::string digits = fmt::format("{}", value);
    const std::string text = digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
    return std::signbit(value) ? "(" + text + ")" : text;
  }
  // The least integer has no literal of its own.
  const std::string_view suffix = node.type == ValueType::kLong ? "L" : "";
  if (node.number == (node.type == ValueType::kLong ? INT64_MIN : INT32_MIN)) {
    return fmt::format("({}{} - 1)", node.number + 1, suffix);
  }
  return fmt::format(fmt::runtime(node.number < 0 ? "({}{})" : "{}{}"), node.number, suffix);
}

std::string_view Pattern(Op op) {
  static const std::map<Op, std::string_view> kPatterns{{Op::kAdd, "{0} + {1}"},
                                                        {Op::kSub, "{0} - {1}"},
                                                        {Op::kMul, "{0} * {1}"},
                                                        {Op::kDiv, "{0} / {1}"},
                                                        {Op::kShiftRight, "{0} >> {1}"},
                                                        {Op::kShiftLeft, "{0} << {1}"},
                                                        {Op::kBitAnd, "{0} & {1}"},
                                                        {Op::kBitOr, "{0} | {1}"},
                                                        {Op::kBitXor, "{0} ^ {1}"},
                                                        {Op::kMin, "{1} < {0} ? {1} : {0}"},
                                                        {Op::kPow, "pow({0}, {1})"},
                                                        {Op::kNeg, "-{0}"},
                                                        {Op::kMax, "{0} < {1} ? {1} : {0}"},
                                                        {Op::kAbs, "fabs({0})"},
                                                        {Op::kExp, "exp({0})"},
                                                        {Op::kLog, "log({0})"},
                                                        {Op::kCos, "cos({0})"},
                                                        {Op::kErf, "ERF(({0}))"},
                                                        {Op::kRoundToEven, "rint({0})"},
                                                        {Op::kFmod, "fmod({0}, {1})"},
                                                        {Op::kSin, "sin({0})"},
                                                        {Op::kTanh, "tanh({0})"},
                                                        {Op::kFloor, "floor({0})"},
                                                        {Op::kCeil, "ceil({0})"},
                                                        {Op::kRound, "round({0})"},
                                                        {Op::kLess, "{0} < {1}"},
                                                        {Op::kLessEqual, "{0} <= {1}"},
                                                        {Op::kEqual, "{0} == {1}"},
                                                        {Op::kAnd, "{0} & {1}"},
                                                        {Op::kOr, "{0} | {1}"},
                                                        {Op::kNot, "!{0}"},
                                                        {Op::kSelect, "{0} ? {1} : {2}"}};
  return kPatterns.at(op);
}

}  // namespace clfuse
