// The emitter's loads and stores.

#include <fmt/format.h>

#include <utility>

#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/live_range.hpp"
#include "compiler/ir/linear.hpp"

namespace clfuse {
namespace {

using ir::Expr;
using ir::Op;
using ir::ValueType;

Access AccessOf(const Expr& load, const Buffer& buffer, int width) {
  return Access::Of(buffer.IsDense() ? DenseAddress(buffer, ClampedToLengths(buffer, load->operands))
                                     : buffer.Address(load->operands),
                    width);
}

}  // namespace

// Each term moves the pointer by itself. Then rows share the term of the loop, and those of unrolled loops
// become constant offsets, even where the compiler cannot tell that an int does not wrap.
Emitter::Place Emitter::LocateInLoop(int buffer, const std::string& pointer, const Expr& address) {
  const ir::DataType stored = writer_.BufferAt(buffer).type;
  const std::string type = fmt::format("__global const {}*", StoredTypeName(stored));
  ir::Linear fixed = ir::Linear::Of(address);
  const auto varies = [&](const ir::Linear::Term& term) { return (term.atom->variables & varying_) != 0; };
  std::erase_if(fixed.terms, varies);
  std::string moved = Hoist(type, fmt::format("{} + {}", pointer, preamble_->Emit(fixed.Build()).text));
  bool is_first = true;
  for (const ir::Linear::Term& term : ir::Linear::Of(address).terms) {
    if (!varies(term)) continue;
    const Expr elements = term.atom * term.weight;
    // In bytes, or Mesa adds it to the hoisted index, and scales both again in 64 bits.
    moved = std::exchange(is_first, false) && elements->range.min >= 0
                ? fmt::format("({})((__global const char*){} + (uint){} * {}u)", type, moved,
                              Emit(elements).text, SizeOf(stored))
                : fmt::format("{} + {}", moved, Emit(elements).text);
  }
  return {"(" + moved + ")", "0"};
}

bool Emitter::DefineSource(std::string_view name, const Expr& value, ir::DataType type) {
  const auto [condition, load] = Unguarded(value);
  if (load->op != Op::kLoad || DependsOn(condition, ir::kLaneVariable)) return false;
  const Buffer& buffer = writer_.BufferAt(TensorOf(load));
  const Access access = AccessOf(load, buffer, width_);
  if (buffer.type != type || !access.aligned || !buffer.vector_aligned) return false;
  const Place place = Locate(TensorOf(load), access.address, false);
  const std::string is_wanted = Emit(condition).text;
  statements_ += fmt::format("__global const void* const {0} = {1} + {2};\nconst bool {0}_is_wanted = {3};\n",
                             name, place.pointer, place.index, is_wanted);
  return true;
}

Emitter::Place Emitter::Locate(int buffer, const Expr& address, bool writes) {
  auto [pointer, origin, per_group] = writer_.PointInto(buffer, writes, ir::Linear::Of(address).constant);
  if (preamble_ != nullptr && per_group == 0 && !DependsOn(address, ir::kLaneVariable) &&
      !IsPacked(writer_.BufferAt(buffer).type)) {
    return LocateInLoop(buffer, pointer, address - origin);
  }
  const Value& index = Emit(origin == 0 ? address : address - origin);
  if (per_group == 0) return {std::move(pointer), index.text};
  return {std::move(pointer),
          Name(TypeName(ValueType::kInt, index.width), fmt::format("{} - group * {}", index.text, per_group)),
          per_group};
}

std::optional<std::string> Emitter::WholeVector(const Place& place, const Access& access,
                                                const Buffer& buffer, std::string_view type,
                                                std::string_view qualifier) const {
  if (place.per_group != 0) {
    if (!access.aligned || place.per_group % width_ != 0 || width_ * SizeOf(buffer.type) > 32)
      return std::nullopt;
    return fmt::format("*(__local {} {}*)({} + {})", qualifier, type, place.pointer, place.index);
  }
  if (writer_.Device().Row().runs_groups_serially) {
    return fmt::format("AT_ANY_ALIGNMENT({}, {}, {} + {})", qualifier, type, place.pointer, place.index);
  }
  if (!access.aligned || !buffer.vector_aligned) return std::nullopt;
  return fmt::format("*(__global {} {}*)({} + {})", qualifier, type, place.pointer, place.index);
}

bool Emitter::CanFetchAhead(const Expr& load) const {
  bool needs_data = false;
  Visit(load->operands,
        [&](const Expr& expr) { needs_data |= expr->op == Op::kLoad || expr->op == Op::kPlaceholder; });
  return !needs_data && !IsPacked(writer_.BufferAt(TensorOf(load)).type);
}

void Emitter::FetchFor(Emitter& user, const Expr& load, std::string_view extents,
                       std::string_view subscript) {
  Value value = Fetch(load);
  const std::string name = writer_.NewTemporary();
  arrays_ += fmt::format("{}{} {}{};\n", StoredTypeName(writer_.BufferAt(TensorOf(load)).type),
                         Suffix(value.width), name, extents);
  statements_ += fmt::format("{}{} = {};\n", name, subscript, value.text);
  value.text = fmt::format("{}{}", name, subscript);
  user.fetched_.emplace(load->digest, std::move(value));
}

Emitter::Value Emitter::Fetch(const Expr& load) {
  if (const auto fetched = fetched_.find(load->digest); fetched != fetched_.end()) return fetched->second;
  const Buffer& buffer = writer_.BufferAt(TensorOf(load));
  const Access access = AccessOf(load, buffer, width_);
  const Place place = Locate(TensorOf(load), access.address, false);
  const auto& [pointer, address, per_group] = place;
  const int width = access.kind == Access::Kind::kUniform ? 1 : width_;
  const std::string type = std::string(StoredTypeName(buffer.type)) + Suffix(width);

  if (IsPacked(buffer.type))
    return {Name(TypeName(load->type, width), Nibbles(access, place, buffer, width)), load->type, width};

  std::string text;
  if (access.kind == Access::Kind::kUniform) {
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

std::string Emitter::Nibbles(const Access& access, const Place& place, const Buffer& buffer, int width) {
  std::vector<std::string> words;
  std::vector<std::string> shifts;
  const bool whole_words =
      access.kind == Access::Kind::kContiguous && access.aligned && buffer.vector_aligned;
  const std::string type = width == 16 ? "uint2" : width == 8 ? "uint" : width == 4 ? "ushort" : "uchar";
  const std::string read =
      whole_words
          ? Name(type, fmt::format("*(__global const {}*)({} + ({} >> 1))", type, place.pointer, place.index))
          : "";
  for (int lane = 0; lane < width; ++lane) {
    const std::string position = fmt::format(
        fmt::runtime(access.kind == Access::Kind::kScattered ? "{}.s{:x}" : "({} + {})"), place.index, lane);
    words.push_back(!whole_words  ? fmt::format("(uint){}[{} >> 1]", place.pointer, position)
                    : width == 16 ? fmt::format("{}.s{}", read, lane / 8)
                                  : "(uint)" + read);
    shifts.push_back(whole_words ? std::to_string(28 - lane % 8 * 4)
                                 : fmt::format("28 - ({} & 1) * 4", position));
  }
  // From the top of its word, the shift brings a signed element down with its sign.
  const std::string raised = fmt::format("(uint{0})({1}) << (uint{0})({2})", Suffix(width),
                                         fmt::join(words, ", "), fmt::join(shifts, ", "));
  return fmt::format(
      fmt::runtime(buffer.type == ir::DataType::kS4 ? "as_int{}({}) >> 28" : "as_int{}({} >> 28)"),
      Suffix(width), raised);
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
  } else if (stored != ir::StorageOf(value.type) && !IsPacked(stored)) {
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
  const auto& [pointer, address, per_group] = place;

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

}  // namespace clfuse
