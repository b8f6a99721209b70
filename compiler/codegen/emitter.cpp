#include "compiler/codegen/emitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "compiler/ir/linear.hpp"

namespace clfuse {
namespace {

using ir::Expr;
using ir::Op;
using ir::ValueType;

std::string Suffix(int width) { return width == 1 ? "" : std::to_string(width); }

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

// The formula of an operation that needs no thought, with its operands as {0}, {1} and {2}.
std::string_view Pattern(Op op) {
  static const std::map<Op, std::string_view> kPatterns{{Op::kAdd, "{0} + {1}"},
                                                        {Op::kSub, "{0} - {1}"},
                                                        {Op::kMul, "{0} * {1}"},
                                                        {Op::kDiv, "{0} / {1}"},
                                                        {Op::kShiftRight, "{0} >> {1}"},
                                                        {Op::kMin, "{1} < {0} ? {1} : {0}"},
                                                        {Op::kPow, "pow({0}, {1})"},
                                                        {Op::kNeg, "-{0}"},
                                                        {Op::kMax, "{0} < {1} ? {1} : {0}"},
                                                        {Op::kAbs, "fabs({0})"},
                                                        {Op::kExp, "exp({0})"},
                                                        {Op::kLog, "log({0})"},
                                                        {Op::kSqrt, "sqrt({0})"},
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

std::string SumText(const ir::Node& node, const std::vector<std::string>& atoms) {
  std::vector<std::string> terms;
  for (size_t i = 0; i < atoms.size(); ++i) {
    terms.push_back(node.weights[i] == 1 ? atoms[i] : atoms[i] + " * " + LiteralText(*Expr(node.weights[i])));
  }
  if (node.number != 0) terms.push_back(LiteralText(*Expr(node.number)));
  return fmt::format("{}", fmt::join(terms, " + "));
}

std::string DivisionText(const ir::Node& node, const std::string& dividend, int width) {
  const bool quotient = node.op == Op::kFloorDiv;
  if (node.operands[0]->range.min >= 0) {
    return fmt::format("as_int{0}(as_uint{0}({1}) {2} {3}u)", Suffix(width), dividend, quotient ? '/' : '%',
                       node.number);
  }
  const std::string remainder = fmt::format("{} % {}", dividend, node.number);
  return quotient ? fmt::format("{0} < 0 ? {1} / {2} - 1 : {1} / {2}", remainder, dividend, node.number)
                  : fmt::format("{0} < 0 ? {0} + {1} : {0}", remainder, node.number);
}

}  // namespace

std::string TypeName(ValueType type, int width) {
  static constexpr std::array kNames{"int", "int", "long", "float"};
  return kNames.at(static_cast<size_t>(type)) + Suffix(width);
}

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

Emitter::Value Emitter::Compute(const Expr& expr) {
  switch (expr->op) {
    case Op::kLiteral:
      return {LiteralText(*expr), expr->type};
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
  for (const Expr& operand : expr->operands)
    width = std::max(width, operands.emplace_back(Emit(operand)).width);
  const std::string formula = Formula(*expr, operands, width);
  return {Name(TypeName(expr->type, width), formula), expr->type, width};
}

// A truth value is an int: 0 or 1 as a scalar, 0 or -1 in a vector's lane.
std::string Emitter::Formula(const ir::Node& node, const std::vector<Value>& operands, int width) {
  std::vector<std::string> texts;
  texts.reserve(operands.size());
  for (const Value& operand : operands) texts.push_back(width == 1 ? operand.text : Widened(operand));
  const bool long_lanes = width > 1 && operands.back().type == ValueType::kLong;
  switch (node.op) {
    case Op::kSum:
      return SumText(node, texts);
    case Op::kFloorDiv:
    case Op::kFloorMod:
      return DivisionText(node, texts[0], width);
    case Op::kMultiplyAdd:
      return fmt::format("{}({})", writer_.Device().has_fma ? "fma" : "mad", fmt::join(texts, ", "));
    case Op::kRoundToHalf:
      return FromHalves(ToHalves(texts[0], width), width);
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

// Halves are converted in private memory, which every device can do.
std::string Emitter::ToHalves(const std::string& floats, int width) {
  std::string name = writer_.NewTemporary();
  statements_ +=
      fmt::format("ushort{0} {1};\nvstore_half{0}_rte({2}, 0, (half*)&{1});\n", Suffix(width), name, floats);
  return name;
}

std::string Emitter::FromHalves(const std::string& halves, int width) {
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
  if (type == ir::DataType::kF16) return ToHalves(Wide(value), width_);
  return Name(name, fmt::format("convert_{}({})", name, Wide(value)));
}

Emitter& Emitter::DefineStored(std::string_view name, const Expr& value, ir::DataType type) {
  const std::string text = Stored(value, type);
  statements_ += fmt::format("const {}{} {} = {};\n", StoredTypeName(type), Suffix(width_), name, text);
  return *this;
}

Emitter::Place Emitter::Locate(int buffer, const Expr& address, bool writes) {
  auto [pointer, origin] = writer_.PointInto(buffer, writes, ir::Linear::Of(address).constant);
  return {std::move(pointer), Emit(origin == 0 ? address : address - origin).text};
}

Emitter::Value Emitter::Fetch(const Expr& load) {
  const Buffer& buffer = writer_.BufferAt(TensorOf(load));
  const Access access = Access::Of(buffer.Address(load->operands), width_);
  const auto [pointer, address] = Locate(TensorOf(load), access.address, false);
  const int width = access.kind == Access::Kind::kUniform ? 1 : width_;
  const std::string type = std::string(StoredTypeName(buffer.type)) + Suffix(width);

  std::string text;
  if (access.kind == Access::Kind::kUniform) {
    text = fmt::format("{}[{}]", pointer, address);
  } else if (access.kind == Access::Kind::kScattered) {
    for (int lane = 0; lane < width; ++lane)
      text += fmt::format("{}{}[{}.s{:x}]", lane > 0 ? ", " : "", pointer, address, lane);
    text = fmt::format("({})({})", type, text);
  } else if (access.aligned && buffer.vector_aligned) {
    text = fmt::format("*(__global const {}*)({} + {})", type, pointer, address);
  } else {
    text = fmt::format("vload{}(0, {} + {})", width, pointer, address);
  }
  return {Name(type, text), load->type, width};
}

Emitter::Value Emitter::Load(const Expr& load) {
  Value value = Fetch(load);
  const ir::DataType stored = writer_.BufferAt(TensorOf(load)).type;
  const std::string type = TypeName(value.type, value.width);
  if (stored == ir::DataType::kF16) {
    value.text = FromHalves(value.text, value.width);
  } else if (stored != ir::StorageOf(value.type)) {
    value.text = Name(type, fmt::format("convert_{}({})", type, value.text));
  }
  return value;
}

void Emitter::Write(const Store& store, const Expr& guard) {
  const Buffer& buffer = writer_.BufferAt(store.buffer);
  const std::string type = std::string(StoredTypeName(buffer.type)) + Suffix(width_);
  const std::string value = Stored(store.value, buffer.type);
  const Access access = Access::Of(Flatten(store.index, buffer.shape), width_);
  const auto [pointer, address] = Locate(store.buffer, access.address, true);

  std::string text;
  if (width_ == 1) {
    text = fmt::format("{}[{}] = {};", pointer, address, value);
  } else if (access.kind != Access::Kind::kContiguous) {
    for (int lane = 0; lane < width_; ++lane)
      text += fmt::format("{0}[{1}.s{3:x}] = {2}.s{3:x}; ", pointer, address, value, lane);
  } else if (access.aligned && buffer.vector_aligned) {
    text = fmt::format("*(__global {}*)({} + {}) = {};", type, pointer, address, value);
  } else {
    text = fmt::format("vstore{}({}, 0, {} + {});", width_, value, pointer, address);
  }
  stores_ +=
      IntegerValue(guard) == 1 ? text + "\n" : fmt::format("if ({}) {{ {} }}\n", Emit(guard).text, text);
}

std::string WriteStores(KernelWriter& writer, const Stage& stage, const ir::Index& values, int width,
                        std::string placeholder) {
  Emitter emitter(writer, width, std::move(placeholder));
  ir::Rewriter binder(values);
  for (const Store& store : stage.stores)
    emitter.Write({store.buffer, binder(store.index), binder(store.value)});
  return emitter.Text();
}

}  // namespace clfuse
