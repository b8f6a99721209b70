#include "compiler/passes/attention.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "compiler/passes/cost.hpp"

namespace clfuse {
namespace {

using ir::Expr;
using ir::Op;

constexpr size_t kMaxStagesBetween = 24;
constexpr size_t kMaxScoreNodes = 300;
constexpr float kLowest = -std::numeric_limits<float>::infinity();

bool IsFloatContraction(const Stage& stage) {
  const auto* product = std::get_if<ir::Contraction>(&stage.core);
  return product != nullptr && product->lhs->type == ir::ValueType::kFloat;
}

bool IsNumber(const Expr& expr) { return expr->op == Op::kLiteral || expr->op == Op::kParameter; }

Expr Unrounded(const Expr& expr) {
  return expr->op == Op::kRoundToHalf || expr->op == Op::kRoundToBfloat ? expr->operands[0] : expr;
}

// `value` where `condition` holds, and else the identity of what it feeds.
struct Guarded {
  Expr condition = ir::BoolLiteral(true);
  Expr value;

  Guarded(const Expr& expr, float identity) : value(Unrounded(expr)) {
    if (value->op != Op::kSelect || !Same(value->operands[2], identity)) return;
    condition = value->operands[0];
    value = Unrounded(value->operands[1]);
  }
};

// The stages between two contractions, which all follow from the first.
struct Between {
  // By the buffer that each writes.
  std::map<int, const Stage*> stages;
  Stage* last = nullptr;
};

class AttentionMatcher {
 public:
  AttentionMatcher(const Stage& first, const Between& between, const Buffers& buffers)
      : first_(first),
        between_(between),
        buffers_(buffers),
        rank_(static_cast<int>(between.last->shape.size())),
        keys_(ir::ElementCount(between.last->Extents())),
        key_(ir::Variable(rank_, keys_)) {}

  std::optional<Attention> Match() {
    const auto& second = std::get<ir::Contraction>(between_.last->core);
    ir::Index values = ir::Variables(between_.last->shape);
    for (const Expr& position : Unflatten(key_, second.extents)) values.push_back(position);
    Expr weight = Inline(Substitute(second.lhs, values));
    attention_.value = Inline(Substitute(second.rhs, values));
    if (Follows(attention_.value)) std::swap(weight, attention_.value);
    if (Follows(attention_.value) || !MatchSoftmax(weight) || !MatchScore()) return std::nullopt;

    attention_.keys = keys_;
    const bool halves = second.operands == ir::DataType::kF16 &&
                        std::get<ir::Contraction>(first_.core).operands == ir::DataType::kF16;
    attention_.operands = halves ? ir::DataType::kF16 : ir::DataType::kF32;
    return attention_;
  }

 private:
  const Stage* SourceOf(const Expr& expr) const {
    const auto found = expr->op == Op::kLoad ? between_.stages.find(TensorOf(expr)) : between_.stages.end();
    return found == between_.stages.end() ? nullptr : found->second;
  }

  bool Follows(const Expr& expr) const {
    return std::ranges::any_of(ir::LoadsOf({expr}),
                               [&](const Expr& load) { return SourceOf(load) != nullptr; });
  }

  // `expr` in terms of the first contraction and the two reductions.
  Expr Inline(const Expr& expr) {
    return ir::Rewriter([&](const Expr& load) -> std::optional<Expr> {
      const Stage* source = SourceOf(load);
      if (source == nullptr || !source->IsMap() || ++inlined_ > 4 * kMaxScoreNodes) return std::nullopt;
      return Inline(Substitute(source->stores[0].value, buffers_[TensorOf(load)].Clamped(load->operands)));
    })(expr);
  }

  // The term for `key_` of a loaded reduction over all keys.
  std::optional<Expr> TermOf(const Expr& load, ir::Reducer reducer) {
    const Stage* source = SourceOf(load);
    const auto* reduction = source == nullptr ? nullptr : std::get_if<ir::Reduction>(&source->core);
    if (reduction == nullptr || reduction->reducer != reducer ||
        ir::ElementCount(reduction->extents) != keys_ || DependsOn(load, rank_)) {
      return std::nullopt;
    }
    ir::Index values = buffers_[TensorOf(load)].Clamped(load->operands);
    for (const Expr& position : Unflatten(key_, reduction->extents)) values.push_back(position);
    return Inline(Substitute(reduction->value, values));
  }

  // Exporters guard rows that are masked whole with `p != p ? 0 : p`.
  Expr WithoutGuardForNan(const Expr& weight) {
    if (weight->op != Op::kSelect || !Same(weight->operands[1], 0.0F)) return weight;
    Expr plain = weight->operands[2];
    const Expr is_nan = !Equal(plain, plain);
    const Expr& condition = weight->operands[0];
    attention_.zero_for_nan =
        Same(condition, is_nan) || Same(condition, Convert(ToInt(is_nan), ir::ValueType::kBool));
    return attention_.zero_for_nan ? Unrounded(plain) : weight;
  }

  // exp((score - peak) * gain) / total, where the peak and the total are of those very terms.
  bool MatchSoftmax(const Expr& guarded_weight) {
    const Guarded weight(guarded_weight, 0.0F);
    const Expr quotient = WithoutGuardForNan(weight.value);
    if (quotient->op != Op::kDiv && quotient->op != Op::kMul) return false;
    Expr total = Unrounded(quotient->operands[1]);
    if (quotient->op == Op::kMul) {
      if (total->op != Op::kDiv || !Same(total->operands[0], 1.0F)) return false;
      total = Unrounded(total->operands[1]);
    }
    const Expr power = Unrounded(quotient->operands[0]);
    const std::optional<Expr> summed = TermOf(total, ir::Reducer::kSum);
    if (power->op != Op::kExp || !summed) return false;

    Expr exponent = Unrounded(power->operands[0]);
    if (exponent->op == Op::kMul && IsNumber(exponent->operands[1])) {
      attention_.gain = exponent->operands[1];
      exponent = Unrounded(exponent->operands[0]);
    }
    const float gain = FloatValue(*attention_.gain);
    if (exponent->op != Op::kSub || !(gain > 1e-6F && gain < 1e6F)) return false;
    attention_.score = exponent->operands[0];
    const std::optional<Expr> greatest = TermOf(Unrounded(exponent->operands[1]), ir::Reducer::kMax);
    const Guarded term(*summed, 0.0F);
    if (!greatest || !Same(term.value, power) || !Same(term.condition, weight.condition)) return false;
    attention_.score = Select(weight.condition, attention_.score, kLowest);
    return Same(*greatest, attention_.score);
  }

  // Splits the score into the product and what is done to it.
  bool MatchScore() {
    std::vector<Expr> loads = ir::LoadsOf({attention_.score});
    std::erase_if(loads, [&](const Expr& load) { return SourceOf(load) == nullptr; });
    if (loads.size() != 1 || SourceOf(loads[0]) != &first_ || NodeCount({attention_.score}) > kMaxScoreNodes)
      return false;

    // A scaled product is not rounded, since nothing else reads it. A mask still swallows it as it did.
    attention_.score = ir::Rewriter([&](const Expr& expr) -> std::optional<Expr> {
      if (Same(expr, loads[0])) return ir::Placeholder(ir::ValueType::kFloat);
      const bool only_scales = expr->variables == ir::Placeholder(ir::ValueType::kFloat)->variables;
      return only_scales ? std::optional(Unrounded(expr)) : std::nullopt;
    })(attention_.score);

    const auto& product = std::get<ir::Contraction>(first_.core);
    attention_.depth = ir::ElementCount(product.extents);
    ir::Index values = buffers_[TensorOf(loads[0])].Clamped(loads[0]->operands);
    for (const Expr& position : Unflatten(ir::Variable(rank_ + 1, attention_.depth), product.extents))
      values.push_back(position);
    attention_.query = Substitute(product.lhs, values);
    attention_.key = Substitute(product.rhs, values);
    if (DependsOn(attention_.query, rank_)) std::swap(attention_.query, attention_.key);
    return !DependsOn(attention_.query, rank_) && !Follows(attention_.query) && !Follows(attention_.key);
  }

  const Stage& first_;
  const Between& between_;
  const Buffers& buffers_;
  int rank_;
  int64_t keys_;
  Expr key_;
  Attention attention_;
  size_t inlined_ = 0;
};

class StageGraph {
 public:
  StageGraph(std::vector<Stage>& stages, const Buffers& buffers) : buffers_(buffers) {
    for (Stage& stage : stages) {
      ++writer_counts_[stage.stores[0].buffer];
      for (const Expr& load : stage.Loads()) readers_[TensorOf(load)].push_back(&stage);
    }
  }

  // Nothing unless all that follows from `first` ends in one contraction.
  std::optional<Between> After(const Stage& first) {
    Between between;
    for (std::vector<const Stage*> pending{&first}; !pending.empty();) {
      const Stage* stage = pending.back();
      pending.pop_back();
      const int result = stage->stores[0].buffer;
      if (!between.stages.emplace(result, stage).second) continue;
      if (buffers_[result].kind != Buffer::Kind::kAuxiliary || writer_counts_[result] > 1 ||
          stage->scan >= 0 || between.stages.size() > kMaxStagesBetween) {
        return std::nullopt;
      }
      for (Stage* reader : readers_[result]) {
        if (reader->IsMap() || std::holds_alternative<ir::Reduction>(reader->core)) {
          pending.push_back(reader);
        } else if (IsFloatContraction(*reader) && reader->scan < 0 &&
                   (between.last == nullptr || between.last == reader)) {
          between.last = reader;
        } else {
          return std::nullopt;
        }
      }
    }
    return between.last == nullptr ? std::nullopt : std::optional(between);
  }

 private:
  const Buffers& buffers_;
  std::map<int, std::vector<Stage*>> readers_;
  std::map<int, int> writer_counts_;
};

}  // namespace

void RecognizeAttention(std::vector<Stage>& stages, const Buffers& buffers,
                        const std::function<bool(const Stage&)>& fits) {
  StageGraph graph(stages, buffers);
  for (const Stage& first : stages) {
    const std::optional<Between> between = IsFloatContraction(first) ? graph.After(first) : std::nullopt;
    const std::optional<Attention> attention =
        between ? AttentionMatcher(first, *between, buffers).Match() : std::nullopt;
    if (!attention) continue;
    Stage whole = *between->last;
    whole.core = *attention;
    for (const auto& [buffer, stage] : between->stages)
      whole.layers.insert(stage->layers.begin(), stage->layers.end());
    if (fits(whole)) *between->last = std::move(whole);
  }
}

}  // namespace clfuse
