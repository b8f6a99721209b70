#include "hosts/onnxruntime/rules.hpp"

#include <unordered_map>

#include "hosts/onnxruntime/known_operators.hpp"

namespace clfuse::ort {
namespace {

// A later opset may give an operator a meaning that its rule does not know.
constexpr int kNewestOpset = 27;

std::unordered_map<std::string_view, Rule> AllRules() {
  std::unordered_map<std::string_view, Rule> rules;
  for (const auto family :
       {DecoderRules, ElementwiseRules, ImageRules, IndexingRules, MovementRules, NormalizationRules,
        ProductRules, QuantizationRules, RecurrentRules, ReductionRules, SignalRules, TransformerRules}) {
    for (const Rule& rule : family()) rules.emplace(rule.type, rule);
  }
  return rules;
}

}  // namespace

const Rule& RuleFor(const NodeSpec& node) {
  // Never destroyed, since a run may go on while the process exits.
  static const auto* const rules = new auto(AllRules());
  const auto found = rules->find(node.type);
  if (found == rules->end()) Fail<Refusal>("there is no rule for this operator");
  if (node.version > kNewestOpset)
    Fail<Refusal>("its definition is of opset {}; the newest known is {}", node.version, kNewestOpset);
  return found->second;
}

std::vector<std::string> KnownOperators() {
  std::vector<std::string> types;
  for (const auto& [type, rule] : AllRules()) types.emplace_back(type);
  return types;
}

}  // namespace clfuse::ort
