#include "compiler/codegen/emitter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/codegen/live_range.hpp"
#include "compiler/ir/linear.hpp"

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

Emitter::Value Emitter::Compute(const Expr& expr) {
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
      return WeightedSum(node, texts);
    case Op::kFloorDiv:
    case Op::kFloorMod:
      return FloorDivision(node, texts[0], width);
    case Op::kMultiplyAdd:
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
  if (type == ir::DataType::kF16) return ToHalves(Wide(WithoutRoundingToHalf(value)), width_);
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

Emitter::Place Emitter::Locate(int buffer, const Expr& address, bool writes) {
  auto [pointer, origin, per_group] = writer_.PointInto(buffer, writes, ir::Linear::Of(address).constant);
  const Value& index = Emit(origin == 0 ? address : address - origin);
  if (per_group == 0) return {std::move(pointer), index.text};
  return {std::move(pointer),
          Name(TypeName(ValueType::kInt, index.width), fmt::format("{} - group * {}", index.text, per_group)),
          true};
}

std::optional<std::string> Emitter::WholeVector(const Place& place, const Access& access,
                                                const Buffer& buffer, std::string_view type,
                                                std::string_view qualifier) const {
  if (place.is_local) return std::nullopt;
  if (writer_.Device().Row().runs_groups_serially) {
    return fmt::format("AT_ANY_ALIGNMENT({}, {}, {} + {})", qualifier, type, place.pointer, place.index);
  }
  if (!access.aligned || !buffer.vector_aligned) return std::nullopt;
  return fmt::format("*(__global {} {}*)({} + {})", qualifier, type, place.pointer, place.index);
}

Emitter::Value Emitter::Fetch(const Expr& load) {
  const Buffer& buffer = writer_.BufferAt(TensorOf(load));
  const Access access =
      Access::Of(buffer.IsDense() ? DenseAddress(buffer, ClampedToLengths(buffer, load->operands))
                                  : buffer.Address(load->operands),
                 width_);
  const Place place = Locate(TensorOf(load), access.address, false);
  const auto& [pointer, address, is_local] = place;
  const int width = access.kind == Access::Kind::kUniform ? 1 : width_;
  const std::string type = std::string(StoredTypeName(buffer.type)) + Suffix(width);

  std::string text;
  if (IsPacked(buffer.type)) {
    text = Nibbles(access, place, buffer.type, width);
  } else if (access.kind == Access::Kind::kUniform) {
    text = fmt::format("{}[{}]", pointer, address);
  } else if (access.kind == Access::Kind::kScattered) {
    for (int lane = 0; lane < width; ++lane)
      text += fmt::format("{}{}[{}.s{:x}]", lane > 0 ? ", " : "", pointer, address, lane);
    text = fmt::format("({})({})", type, text);
  } else {
    text = WholeVector(place, access, buffer, type, "const")
               .value_or(fmt::format("vload{}(0, {} + {})", width, pointer, address));
  }
  return {Name(type, text), load->type, width};
}

std::string Emitter::Nibbles(const Access& access, const Place& place, ir::DataType type, int width) {
  const std::string element(StoredTypeName(type));
  const bool whole_bytes = access.kind == Access::Kind::kContiguous && access.aligned && width > 2;
  const std::string bytes =
      !whole_bytes ? ""
                   : Name(element + Suffix(width / 2),
                          fmt::format("vload{}(0, {} + ({} >> 1))", width / 2, place.pointer, place.index));
  std::vector<std::string> lanes;
  for (int lane = 0; lane < width; ++lane) {
    const std::string position = fmt::format(
        fmt::runtime(access.kind == Access::Kind::kScattered ? "{}.s{:x}" : "({} + {})"), place.index, lane);
    lanes.push_back(
        whole_bytes
            ? fmt::format("({})({}.s{:x} << {})", element, bytes, lane / 2, 4 - lane % 2 * 4)
            : fmt::format("({0})({1}[{2} >> 1] << (~{2} & 1) * 4)", element, place.pointer, position));
  }
  // From the top of its byte, the shift brings a signed element down with its sign.
  return fmt::format("({0}{1})({2}) >> ({0})4", element, Suffix(width), fmt::join(lanes, ", "));
}

Emitter::Value Emitter::Load(const Expr& load) {
  Value value = Fetch(load);
  const ir::DataType stored = writer_.BufferAt(TensorOf(load)).type;
  const std::string type = TypeName(value.type, value.width);
  if (stored == ir::DataType::kF16) {
    value.text = FromHalves(value.text, value.width);
  } else if (stored == ir::DataType::kBF16) {
    value.text =
        Name(type, fmt::format("as_{}(convert_uint{}({}) << 16)", type, Suffix(value.width), value.text));
  } else if (stored != ir::StorageOf(value.type)) {
    value.text = Name(type, fmt::format("convert_{}({})", type, value.text));
  }
  return value;
}

void Emitter::Write(const Store& store, const Expr& guard) {
  const Buffer& buffer = writer_.BufferAt(store.buffer);
  const std::string type = std::string(StoredTypeName(buffer.type)) + Suffix(width_);
  const std::string value = Stored(store.value, buffer.type);
  const Access access = Access::Of(
      buffer.IsDense() ? DenseAddress(buffer, store.index) : Flatten(store.index, buffer.shape), width_);
  const Place place = Locate(store.buffer, access.address, true);
  const auto& [pointer, address, is_local] = place;

  std::string text;
  if (width_ == 1) {
    text = fmt::format("{}[{}] = {};", pointer, address, value);
  } else if (access.kind != Access::Kind::kContiguous) {
    for (int lane = 0; lane < width_; ++lane)
      text += fmt::format("{0}[{1}.s{3:x}] = {2}.s{3:x}; ", pointer, address, value, lane);
  } else if (const std::optional<std::string> vector = WholeVector(place, access, buffer, type, "")) {
    text = fmt::format("{} = {};", *vector, value);
  } else {
    text = fmt::format("vstore{}({}, 0, {} + {});", width_, value, pointer, address);
  }
  const Expr within = buffer.IsDense() ? WithinLengths(buffer, store.index) : ir::BoolLiteral(true);
  const bool by_lanes = DependsOn(within, ir::kLaneVariable);
  if (by_lanes) {
    const std::string lanes = Emit(within).text;
    text = fmt::format("if (all({})) {{ {} }} else {{ ", lanes, text);
    const char* const position = access.kind == Access::Kind::kContiguous ? "{} + {}" : "{}.s{:x}";
    for (int lane = 0; lane < width_; ++lane) {
      text += fmt::format("if ({0}.s{1:x}) {2}[{3}] = {4}.s{1:x}; ", lanes, lane, pointer,
                          fmt::format(fmt::runtime(position), address, lane), value);
    }
    text += "}";
  }
  const Expr wanted = by_lanes ? guard : guard && within;
  stores_ +=
      IntegerValue(wanted) == 1 ? text + "\n" : fmt::format("if ({}) {{ {} }}\n", Emit(wanted).text, text);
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
