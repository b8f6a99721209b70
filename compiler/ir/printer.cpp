#include "compiler/ir/printer.hpp"

#include <fmt/format.h>

#include <array>

namespace clfuse::ir {
namespace {

constexpr int kPrintedDepth = 10;

constexpr auto kOpNames =
    std::to_array<std::string_view>({"literal",    "parameter",    "variable",      "sum",
                                     "load",       "weighted_sum", "floor_div",     "floor_mod",
                                     "add",        "sub",          "mul",           "div",
                                     "min",        "max",          "shift_right",   "multiply_add",
                                     "pow",        "neg",          "abs",           "exp",
                                     "log",        "sqrt",         "sin",           "tanh",
                                     "floor",      "ceil",         "round",         "round_to_half",
                                     "less",       "less_equal",   "equal",         "and",
                                     "or",         "not",          "select",        "convert",
                                     "erf",        "cos",          "round_to_even", "round_to_bfloat",
                                     "fmod",       "bit_and",      "bit_or",        "bit_xor",
                                     "shift_left", "bitcast"});
static_assert(kOpNames.size() == static_cast<size_t>(Op::kBitcast) + 1);

constexpr auto kReducerNames = std::to_array<std::string_view>({"sum", "product", "min", "max"});

std::string PrintToDepth(const Expr& expr, int depth) {
  if (depth == 0) return "...";
  std::vector<std::string> operands;
  for (const Expr& operand : expr->operands) operands.push_back(PrintToDepth(operand, depth - 1));
  switch (expr->op) {
    case Op::kLiteral:
    case Op::kParameter:
      return expr->type == ValueType::kFloat ? fmt::format("{}f", FloatValue(*expr))
                                             : std::to_string(expr->number);
    case Op::kVariable:
      return fmt::format("i{}", expr->number);
    case Op::kLoad:
      return fmt::format("t{}[{}]", expr->number, fmt::join(operands, ", "));
    case Op::kFloorDiv:
    case Op::kFloorMod:
      return fmt::format("({} {} {})", operands[0], expr->op == Op::kFloorDiv ? '/' : '%', expr->number);
    case Op::kSum:
      for (size_t i = 0; i < operands.size(); ++i) {
        if (expr->weights[i] != 1) operands[i] = fmt::format("{}*{}", expr->weights[i], operands[i]);
      }
      if (expr->number != 0) operands.push_back(std::to_string(expr->number));
      return fmt::format("({})", fmt::join(operands, " + "));
    default:
      return fmt::format("{}({})", kOpNames.at(static_cast<size_t>(expr->op)), fmt::join(operands, ", "));
  }
}

struct DefinitionPrinter {
  std::string operator()(const Input& /*input*/) const { return "input"; }
  std::string operator()(const Constant& /*constant*/) const { return "constant"; }
  std::string operator()(const Map& map) const { return Print(map.value); }
  std::string operator()(const Reduction& reduction) const {
    return fmt::format("{} over [{}] of {}", kReducerNames.at(static_cast<size_t>(reduction.reducer)),
                       fmt::join(reduction.extents, ","), Print(reduction.value));
  }
  std::string operator()(const Contraction& product) const {
    return fmt::format("contract over [{}] {} with {}", fmt::join(product.extents, ","), Print(product.lhs),
                       Print(product.rhs));
  }
  std::string operator()(const Scatter& scatter) const {
    return fmt::format("t{}, then over [{}] and in order over [{}] where {}: {} = {}", scatter.base,
                       fmt::join(scatter.extents, ","), fmt::join(scatter.serial_extents, ","),
                       Print(scatter.guard), Print(scatter.target), Print(scatter.value));
  }
  std::string operator()(const Concat& concat) const {
    std::string text = "concat";
    for (const auto& [tensor, origin] : concat.parts)
      text += fmt::format(" t{}@[{}]", tensor, fmt::join(origin, ","));
    return text;
  }
};

}  // namespace

std::string Print(const Expr& expr) { return PrintToDepth(expr, kPrintedDepth); }

std::string Print(const Graph& graph, int tensor) {
  const TensorNode& node = graph.Tensors().at(static_cast<size_t>(tensor));
  return fmt::format("t{} {}[{}] = {}", tensor, NameOf(node.type), fmt::join(node.shape, ","),
                     std::visit(DefinitionPrinter{}, node.definition));
}

std::string Print(const Graph& graph) {
  std::string text;
  for (size_t id = 0; id < graph.Tensors().size(); ++id) text += Print(graph, static_cast<int>(id)) + "\n";
  return text;
}

}  // namespace clfuse::ir
