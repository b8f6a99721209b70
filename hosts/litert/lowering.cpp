#include "hosts/litert/lowering.hpp"

#include <algorithm>

#include "hosts/litert/known_operators.hpp"
#include "hosts/litert/node.hpp"
#include "ops/conversion.hpp"
#include "ops/movement.hpp"

namespace clfuse::litert {
namespace {

const Rules& AllRules() {
  static const Rules kRules = [] {
    Rules all;
    for (const auto family : {ConversionRules, ElementwiseRules, ImageRules, IndexingRules, MovementRules,
                              ProductRules, RecurrentRules, ReductionRules, StablehloRules}) {
      all.merge(family());
    }
    return all;
  }();
  return kRules;
}

Rule RuleFor(const Operator& op) {
  const auto found = AllRules().find(op.is_custom ? "custom " + op.name : op.name);
  Require(found != AllRules().end(), "there is no rule for this operator");
  return found->second;
}

// The usual rules would take a complex number for an integer, which only a move survives.
Rule ComplexRuleFor(const Operator& op) {
  static const std::set<std::string_view> kMoves = {"CONCATENATION", "EXPAND_DIMS",   "GATHER",
                                                    "RESHAPE",       "SHAPE",         "SLICE",
                                                    "SQUEEZE",       "STRIDED_SLICE", "TRANSPOSE"};
  if (kMoves.contains(op.name)) return RuleFor(op);
  static const Rules kRules = ComplexRules();
  const auto found = kRules.find(op.name);
  Require(found != kRules.end(), "it has no rule for complex numbers");
  return found->second;
}

}  // namespace

void Lowering::Lower(const Operator& op) try {
  if (op.name == "STABLEHLO_COMPOSITE") {
    Require(!op.body.empty(), "the order of its decomposition's inputs or outputs is uncertain");
    for (const Operator& part : op.body) Lower(part);
    return;
  }
  const auto is_complex = [&](int tensor) { return tensor != abi::kAbsentTensor && Info(tensor).is_complex; };
  const Rule rule =
      std::ranges::any_of(ops::Joined(op.inputs, op.outputs), is_complex) ? ComplexRuleFor(op) : RuleFor(op);
  graph_.BeginLayer(fmt::format("{}:{}", op.name, op.index));
  Node node(*this, op);
  rule(builder_, node);
  for (const int tensor : op.outputs)
    Require(values_.contains(tensor), "it has {} outputs, which is too many", op.outputs.size());
} catch (const Unsupported&) {
  Forget(op);
  throw;
}

void Lowering::Forget(const Operator& op) {
  for (const int tensor : op.outputs) values_.erase(tensor);
}

ir::Shape Lowering::ShapeOf(int tensor) const {
  const auto found = values_.find(tensor);
  if (found != values_.end()) return found->second.Extents();
  return Info(tensor).IsConstant() ? Info(tensor).shape : shape_of_(tensor);
}

ops::Type Lowering::TypeOf(int tensor, const std::string& name, bool scale_wide) {
  constexpr auto kRounding = ops::Rounding::kHalfAwayFromZero;
  const TensorInfo& info = Info(tensor);
  Require(info.fault.empty(), "{} {}", name, info.fault);
  if (info.blocks) return BlockwiseType(info, name);
  const bool may_be_scaled =
      ops::Type(info.element).StoresIntegers() && (scale_wide || BitsOf(info.element) <= 16);
  if (info.scales.empty() || !may_be_scaled) return info.element;

  const std::vector<int32_t>& zeros = info.zero_points;
  ops::Type type = QuantizedType(builder_, info.element, info.shape, info.quantized_axis, info.scales,
                                 zeros[0], kRounding, name);
  if (std::ranges::count(zeros, zeros[0]) == std::ssize(zeros)) return type;
  const auto fits = [&](int32_t zero) {
    return zero >= LimitsOf(info.element).min && zero <= LimitsOf(info.element).max;
  };
  Require(type.QuantizedAxis() && std::ranges::all_of(zeros, fits), "{} has zero points that do not fit it",
          name);
  type.quantization->zero_point = 0;
  type.quantization->zero_points = builder_.Table({std::ssize(zeros)}, zeros).stored;
  return type;
}

// The blocks lie along the last axis.
ops::Type Lowering::BlockwiseType(const TensorInfo& info, const std::string& name) {
  const int64_t block = info.blocks->blocksize;
  Require(info.IsConstant() && !info.shape.empty() && block > 0 && info.shape.back() % block == 0,
          "{} is no constant that blocks of {} divide", name, block);
  const ir::Shape shape = ops::With(info.shape, info.shape.size() - 1, info.shape.back() / block);
  const auto table = [&](int tensor) {
    Require(tensor >= 0 && tensor < std::ssize(subgraph_.tensors) && Info(tensor).IsConstant() &&
                !Info(tensor).blocks,
            "the scales or zero points of {} are not constant", name);
    return Reshape(builder_, Read(tensor, "a table of " + name).Unquantized(), shape);
  };
  ops::QuantizationTensors tensors = {.scale = table(info.blocks->scale), .axis = -1, .block = block};
  if (info.blocks->zero_point != abi::kAbsentTensor) tensors.zero_point = table(info.blocks->zero_point);
  return QuantizedType(builder_, info.element, info.shape, tensors);
}

ops::Value Lowering::Read(int tensor, const std::string& name) {
  auto found = values_.find(tensor);
  if (found == values_.end()) found = values_.emplace(tensor, Bind(tensor, name)).first;
  return found->second.Named(name);
}

ops::Value Lowering::Bind(int tensor, const std::string& name) {
  const ops::Type type = TypeOf(tensor, name);
  const ir::Shape shape = ShapeOf(tensor);
  Require(std::ranges::all_of(shape, [](int64_t extent) { return extent >= 0; }), "{} has the shape {}", name,
          ops::Describe(shape));
  if (Info(tensor).IsConstant() || ir::ElementCount(shape) == 0)
    return builder_.Constant(shape, type, Info(tensor).data);
  if (const auto known = known_.find(tensor); known != known_.end()) {
    const auto bytes = std::make_shared<const std::vector<std::byte>>(known->second);
    return builder_.Constant(shape, type, {bytes, bytes->data()});
  }
  ops::Value input = builder_.Input(shape, type);
  inputs_.push_back(tensor);
  return input;
}

void Lowering::Write(int tensor, const ops::Value& value) {
  values_.insert_or_assign(tensor, value);
  if (Info(tensor).is_variable) written_variables_.insert(tensor);
}

std::vector<std::string> KnownOperators() {
  std::vector<std::string> names{"STABLEHLO_COMPOSITE"};
  for (const auto& [name, rule] : AllRules()) names.emplace_back(name);
  return names;
}

}  // namespace clfuse::litert
