#include "ops/einsum.hpp"

#include <algorithm>
#include <map>

namespace clfuse::ops {
namespace {

// One character for each axis. The axes of an ellipsis are numbered 1, 2, ... from its end.
using Labels = std::string;

constexpr std::string_view kEllipsis = "...";

bool IsEllipsisLabel(char label) { return label < 'A'; }
bool HasLabel(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

Labels ExpandEllipsis(std::string text, size_t ellipsis_rank) {
  const size_t dots = text.find(kEllipsis);
  if (dots != std::string::npos) text.erase(dots, kEllipsis.size());
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  Require(std::ranges::all_of(text, is_letter), "the term \"{}\" of the equation has more than letters",
          text);
  for (size_t axis = 1; dots != std::string::npos && axis <= ellipsis_rank; ++axis)
    text.insert(dots, 1, static_cast<char>(axis));
  return text;
}

struct Equation {
  Equation(std::string_view equation, const std::vector<Value>& operands) {
    std::string text(equation);
    std::erase(text, ' ');
    const size_t arrow = text.find("->");
    std::vector<std::string> terms(1);
    for (const char c : text.substr(0, arrow)) c == ',' ? terms.push_back({}) : terms.back().push_back(c);
    Require(terms.size() == operands.size(), "the equation has {} terms for {} inputs", terms.size(),
            operands.size());
    for (size_t i = 0; i < terms.size(); ++i) AddTerm(terms[i], operands[i]);

    const auto ellipsis_rank =
        std::ranges::count_if(extents, [](auto entry) { return IsEllipsisLabel(entry.first); });
    output = ExpandEllipsis(arrow == std::string::npos ? ImplicitOutput(text) : text.substr(arrow + 2),
                            ellipsis_rank);
    for (const char label : output) {
      Require(extents.contains(label) && std::ranges::count(output, label) == 1,
              "the result of \"{}\" has a letter twice, or one that no input has", equation);
    }
  }

  void AddTerm(const std::string& term, const Value& operand) {
    const size_t named = ExpandEllipsis(term, 0).size();
    const Labels& labels =
        inputs.emplace_back(ExpandEllipsis(term, operand.Rank() - std::min(named, operand.Rank())));
    operand.RequireOnePerAxis(labels.size(), "letters");
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      int64_t& extent = extents.emplace(labels[axis], 1).first->second;
      extent = BroadcastShape({extent}, {operand.Extents()[axis]})[0];
    }
  }

  std::string ImplicitOutput(const std::string& text) const {
    std::string once(kEllipsis);
    for (const auto& [label, extent] : extents) {
      if (!IsEllipsisLabel(label) && std::ranges::count(text, label) == 1) once += label;
    }
    return once;
  }

  Shape ShapeOf(const Labels& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(extents.at(label));
    return shape;
  }

  std::vector<Labels> inputs;
  Labels output;
  std::map<char, int64_t> extents;
};

struct LabeledValue {
  // The element at `at`, whose axes are `order`.
  Expr At(const Labels& order, const Index& at) const {
    Index index;
    for (const char label : labels) index.push_back(at[order.find(label)]);
    return value.Exactly(index);
  }

  Value value;
  Labels labels;
};

// The product of one or two factors, summed over the labels that are not `needed`.
LabeledValue SumOfProducts(Builder& builder, const Equation& equation,
                           const std::vector<LabeledValue>& factors, const Labels& needed) {
  Labels kept;
  Labels summed;
  Labels present;
  for (const LabeledValue& factor : factors) present += factor.labels;
  for (const char label : needed)
    kept += HasLabel(present, label) && !HasLabel(kept, label) ? Labels{label} : "";
  for (const char label : present) summed += HasLabel(kept + summed, label) ? "" : Labels{label};

  const auto body = [&](const LabeledValue& factor) {
    return [&](const Index& at, const Index& tap) { return factor.At(kept + summed, Joined(at, tap)); };
  };
  const Shape shape = equation.ShapeOf(kept);
  const Shape extents = equation.ShapeOf(summed);
  const auto is_half = [](const LabeledValue& factor) {
    return factor.value.stored.type == ir::DataType::kF16;
  };
  const auto product = [&](const Index& at, const Index& tap) {
    return factors.size() == 1 ? body(factors[0])(at, tap)
                               : body(factors[0])(at, tap) * body(factors[1])(at, tap);
  };
  const Tensor sums =
      factors.size() == 2 && ir::ElementCount(extents) > 1
          ? builder.Graph().AddContraction(
                shape, extents, body(factors[0]), body(factors[1]),
                std::ranges::all_of(factors, is_half) ? ir::DataType::kF16 : ir::DataType::kF32)
          : builder.Graph().AddReduction(ir::Reducer::kSum, shape, extents, product);
  const Element integer = sums.type == ir::DataType::kS64 ? Element::kS64 : Element::kS32;
  return {{sums, sums.type == ir::DataType::kF32 ? Element::kF32 : integer}, kept};
}

}  // namespace

Value Einsum(Builder& builder, std::string_view equation, const std::vector<Value>& operands,
             const Type& result) {
  const Equation parsed(equation, operands);
  LabeledValue product = {operands[0], parsed.inputs[0]};
  if (operands.size() == 1) product = SumOfProducts(builder, parsed, {product}, parsed.output);
  for (size_t i = 1; i < operands.size(); ++i) {
    Labels needed = parsed.output;
    for (size_t later = i + 1; later < operands.size(); ++later) needed += parsed.inputs[later];
    product = SumOfProducts(builder, parsed, {product, {operands[i], parsed.inputs[i]}}, needed);
  }
  return builder.Compute(parsed.ShapeOf(parsed.output), result,
                         [&](const Index& at) { return product.At(parsed.output, at); });
}

}  // namespace clfuse::ops
