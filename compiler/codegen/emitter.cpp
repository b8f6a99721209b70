#include "compiler/codegen/emitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace clfuse {
namespace {

using ir::Expr;
using ir::Op;
using ir::ValueType;

// Storing a half rounds it, so `value` need not: rounding keeps the order and the sign of numbers.
Expr WithoutRoundingToHalf(const Expr& value) {
  if (value->op == Op::kRoundToHalf) return value->operands[0];
  if (!value->is_half || value->op == Op::kLoad || value->op == Op::kLiteral) return value;
  // Following two operands could take exponential time.
  ir::Index operands = value->operands;
  Expr& followed = operands[value->op == Op::kSelect ? 1 : 0];
  followed = WithoutRoundingToHalf(followed);
  return Apply(value->op, value->type, operands);
}

}  // namespace

std::string Emitter::Name(std::string_view type, std::string_view text) {
  std::string name = writer_.NewTemporary();
  statements_ += fmt::format("const {} {} = {};\n", type, name, text);
  return name;
}

std::string Emitter::Widened(const Value& value) const {
  if (value.width == width_) return value.text;
  const std::string_view sign = value.type == ValueType::kBool ? "-" : "";
  return fmt::format("({})({}{})", TypeName(value.type, width_), sign, value.text);
}

Emitter& Emitter::Define(std::string_view name, const Expr& value) {
  const std::string text = Wide(value);
  statements_ += fmt::format("const {} {} = {};\n", TypeName(value->type, width_), name, text);
  return *this;
}

const Emitter::Value& Emitter::Emit(const Expr& expr) {
  const auto found = values_.find(expr->digest);
  return found != values_.end() ? found->second : values_.emplace(expr->digest, Compute(expr)).first->second;
}

void Emitter::HoistInto(Emitter& preamble, uint64_t varying, int rows) {
  preamble_ = &preamble;
  varying_ = varying;
  rows_ = rows;
}

bool Emitter::IsHoisted(const Expr& expr) const {
  return preamble_ != nullptr && (expr->variables & varying_) == 0 && !expr->operands.empty();
}

std::string Emitter::Hoist(std::string_view type, std::string_view text) {
  const std::string name = writer_.NewTemporary();
  arrays_ += fmt::format("{} {}[{}];\n", type, name, rows_);
  std::string element = name + (rows_ > 1 ? "[r]" : "[0]");
  preamble_->statements_ += fmt::format("{} = {};\n", element, text);
  return element;
}

Emitter::Value Emitter::Compute(const Expr& expr) {
  if (IsHoisted(expr)) {
    const Value& value = preamble_->Emit(expr);
    return {Hoist(TypeName(value.type, value.width), value.text), value.type, value.width};
  }
  switch (expr->op) {
    case Op::kLiteral:
      return {expr->type == ValueType::kInt ? writer_.Size(expr->number) : LiteralText(*expr), expr->type};
    case Op::kParameter:
      return {fmt::format("as_{}({})", TypeName(expr->type, 1), writer_.Argument(expr)), expr->type};
    case Op::kPlaceholder:
      return {placeholder_, expr->type, width_};
    case Op::kVariable: {
      if (expr->number != ir::kLaneVariable) return {writer_.NameOfVariable(expr->number)};
      std::vector<int> lanes(static_cast<size_t>(width_));
      std::iota(lanes.begin(), lanes.end(), 0);
      return {fmt::format("((int{})({}))", width_, fmt::join(lanes, ", ")), ValueType::kInt, width_};
    }
    case Op::kLoad:
      return Load(expr);
    default:
      return Operation(expr);
  }
}

Emitter::Value Emitter::Operation(const Expr& expr) {
  std::vector<Value> operands;
  int width = 1;
  for (const Expr& operand : expr->operands) {
    operands.push_back(expr->op == Op::kRoundToHalf ? ForHalf(operand) : Emit(operand));
    width = std::max(width, operands.back().width);
  }
  const std::string formula = Formula(*expr, operands, width);
  return {Name(TypeName(expr->type, width), formula), expr->type, width};
}

// For a value that is about to be rounded to a half, which hides the error that Quotient corrects.
Emitter::Value Emitter::ForHalf(const Expr& expr) {
  if (expr->op != Op::kDiv || IsHoisted(expr)) return Emit(expr);
  const Value dividend = Emit(expr->operands[0]);
  const Value divisor = Emit(expr->operands[1]);
  const int width = std::max(dividend.width, divisor.width);
  return {Name(TypeName(expr->type, width), fmt::format("DIVIDE({}, {})", dividend.text, divisor.text)),
          expr->type, width};
}

// A truth value is an int: 0 or 1 as a scalar, 0 or -1 in a vector's lane.
std::string Emitter::Formula(const ir::Node& node, const std::vector<Value>& operands, int width) {
  std::vector<std::string> texts;
  texts.reserve(operands.size());
  for (const Value& operand : operands) texts.push_back(width == 1 ? operand.text : Widened(operand));
  const bool long_lanes = width > 1 && operands.back().type == ValueType::kLong;
  switch (node.op) {
    case Op::kSum:
      return WeightedSum(node, texts);
    case Op::kFloorDiv:
    case Op::kFloorMod:
      return FloorDivision(node, texts[0], width);
    case Op::kMultiplyAdd:
      if (node.type != ValueType::kFloat) return fmt::format("{} * {} + {}", texts[0], texts[1], texts[2]);
      return fmt::format("{}({})", writer_.Device().has_fma ? "fma" : "mad", fmt::join(texts, ", "));
    case Op::kDiv:
      if (node.type == ValueType::kFloat) return Quotient(texts[0], texts[1], width);
      break;
    case Op::kSqrt:
      return Root(texts[0], width);
    case Op::kRoundToHalf:
      // A CPU's driver may convert lane by lane.
      if (!writer_.Device().Row().runs_groups_serially) return FromHalves(ToHalves(texts[0], width), width);
      return fmt::format("ROUND_TO_HALF({}, {})", texts[0], Suffix(width));
    case Op::kRoundToBfloat:
      return fmt::format("ROUND_TO_BFLOAT({}, {})", texts[0], Suffix(width));
    case Op::kBitcast:
      return fmt::format("as_{}({})", TypeName(node.type, width), texts[0]);
    case Op::kConvert:
      return fmt::format("convert_{}{}({})", TypeName(node.type, width),
                         operands[0].type == ValueType::kFloat ? "_sat" : "", texts[0]);
    case Op::kSelect:
      if (operands[0].width == 1) {
        texts[0] = operands[0].text;
      } else if (long_lanes) {
        texts[0] = fmt::format("convert_long{}({})", width, texts[0]);
      }
      break;
    default:
      break;
  }
  texts.resize(3);
  std::string formula = fmt::format(fmt::runtime(Pattern(node.op)), texts[0], texts[1], texts[2]);
  return node.type == ValueType::kBool && long_lanes ? fmt::format("convert_int{}({})", width, formula)
                                                     : formula;
}

std::string Emitter::WeightedSum(const ir::Node& node, const std::vector<std::string>& atoms) {
  std::vector<std::string> terms;
  for (size_t i = 0; i < atoms.size(); ++i) {
    terms.push_back(node.weights[i] == 1 ? atoms[i] : atoms[i] + " * " + writer_.Size(node.weights[i]));
  }
  if (node.number != 0) terms.push_back(writer_.Size(node.number));
  return fmt::format("{}", fmt::join(terms, " + "));
}

std::string Emitter::FloorDivision(const ir::Node& node, const std::string& dividend, int width) {
  const bool quotient = node.op == Op::kFloorDiv;
  const std::string divisor = writer_.Size(node.number);
  if (node.operands[0]->range.min >= 0) {
    return fmt::format("as_int{0}(as_uint{0}({1}) {2} (uint){3})", Suffix(width), dividend,
                       quotient ? '/' : '%', divisor);
  }
  const std::string remainder = fmt::format("{} % {}", dividend, divisor);
  return quotient ? fmt::format("{0} < 0 ? {1} / {2} - 1 : {1} / {2}", remainder, dividend, divisor)
                  : fmt::format("{0} < 0 ? {0} + {1} : {0}", remainder, divisor);
}

// OpenCL lets a division miss by 2.5 units in the last place, and a root by 3. One step of Newton's method on
// the exact residual brings either to the true value, where a float holds that.
std::string Emitter::Quotient(const std::string& dividend, const std::string& divisor, int width) {
  std::string estimate = fmt::format("DIVIDE({}, {})", dividend, divisor);
  if (writer_.Device().has_exact_division) return estimate;
  const std::string type = TypeName(ValueType::kFloat, width);
  estimate = Name(type, estimate);
  const std::string step =
      Name(type, fmt::format("DIVIDE(fma(-{0}, {1}, {2}), {1})", estimate, divisor, dividend));
  return fmt::format("CORRECTED({}, {})", estimate, step);
}

std::string Emitter::Root(const std::string& square, int width) {
  std::string estimate = fmt::format("SQRT({})", square);
  if (writer_.Device().has_exact_division) return estimate;
  const std::string type = TypeName(ValueType::kFloat, width);
  estimate = Name(type, estimate);
  const std::string step =
      Name(type, fmt::format("DIVIDE(fma(-{0}, {0}, {1}), {0} + {0})", estimate, square));
  return fmt::format("CORRECTED({}, {})", estimate, step);
}

// Without cl_khr_fp16, halves are converted in private memory.
std::string Emitter::ToHalves(const std::string& floats, int width) {
  if (writer_.Device().has_half) {
    writer_.Need(&UsedFeatures::half);
    return Name("ushort" + Suffix(width),
                fmt::format("as_ushort{0}(convert_half{0}_rte({1}))", Suffix(width), floats));
  }
  std::string name = writer_.NewTemporary();
  statements_ +=
      fmt::format("ushort{0} {1};\nvstore_half{0}_rte({2}, 0, (half*)&{1});\n", Suffix(width), name, floats);
  return name;
}

std::string Emitter::FromHalves(const std::string& halves, int width) {
  if (writer_.Device().has_half) {
    writer_.Need(&UsedFeatures::half);
    return Name(TypeName(ValueType::kFloat, width),
                fmt::format("convert_float{0}(as_half{0}({1}))", Suffix(width), halves));
  }
  return Name(TypeName(ValueType::kFloat, width),
              fmt::format("vload_half{}(0, (const half*)&{})", Suffix(width), halves));
}

std::string Emitter::Stored(const Expr& value, ir::DataType type) {
  const std::string name = std::string(StoredTypeName(type)) + Suffix(width_);
  if (type == ir::StorageOf(value->type)) return Name(name, Wide(value));
  if (value->op == Op::kLoad && writer_.BufferAt(TensorOf(value)).type == type) {
    return Name(name, fmt::format("({})({})", name, Fetch(value).text));
  }
  if (Same(value, 0.0F)) return Name(name, fmt::format("({})(0)", name));
  const auto is_load = [](const Expr& operand) { return operand->op == Op::kLoad; };
  if (value->op == Op::kSelect && !DependsOn(value->operands[0], ir::kLaneVariable) &&
      std::ranges::any_of(value->operands, is_load)) {
    const std::string condition = Emit(value->operands[0]).text;
    const std::string then = Stored(value->operands[1], type);
    return Name(name, fmt::format("{} ? {} : {}", condition, then, Stored(value->operands[2], type)));
  }
  if (type == ir::DataType::kF16) return ToHalves(Widened(ForHalf(WithoutRoundingToHalf(value))), width_);
  if (type == ir::DataType::kBF16) {
    return Name(name, fmt::format("convert_{}(as_uint{}({}) >> 16)", name, Suffix(width_),
                                  Wide(RoundTo(value, type))));
  }
  return Name(name, fmt::format("convert_{}({})", name, Wide(value)));
}

Emitter& Emitter::DefineStored(std::string_view name, const Expr& value, ir::DataType type) {
  const std::string text = Stored(value, type);
  statements_ += fmt::format("const {}{} {} = {};\n", StoredTypeName(type), Suffix(width_), name, text);
  return *this;
}

Emitter& Emitter::Write(const Stage& stage, ir::Rewriter& binder, const Expr& guard) {
  for (const Store& store : stage.stores)
    Write({store.buffer, binder(store.index), binder(store.value)}, guard);
  return *this;
}

std::string WriteStores(KernelWriter& writer, const Stage& stage, const ir::Index& values, int width,
                        std::string placeholder) {
  ir::Rewriter binder(values);
  return Emitter(writer, width, std::move(placeholder)).Write(stage, binder).Text();
}

}  // namespace clfuse
