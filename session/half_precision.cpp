#include "session/half_precision.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "compiler/ir/rewrite.hpp"
#include "support/half.hpp"

namespace clfuse {
namespace {

using ir::DataType;
using ir::Expr;

// The load that `value` is, apart from a constant that pads it.
std::optional<Expr> PaddedLoad(const Expr& value) {
  if (value->op == ir::Op::kSelect && value->operands[2]->operands.empty())
    return PaddedLoad(value->operands[1]);
  return value->op == ir::Op::kLoad ? std::optional(value) : std::nullopt;
}

std::shared_ptr<const void> Halves(const void* floats, int64_t count) {
  const auto halves = std::make_shared<std::vector<uint16_t>>(static_cast<size_t>(count));
  for (size_t i = 0; i < halves->size(); ++i) {
    float number = 0;
    std::memcpy(&number, static_cast<const char*>(floats) + i * sizeof number, sizeof number);
    (*halves)[i] = FloatToHalf(number);
  }
  return {halves, halves->data()};
}

class HalfConverter {
 public:
  explicit HalfConverter(ir::Graph& graph)
      : graph_(graph), pinned_(graph.Outputs().begin(), graph.Outputs().end()) {}

  void Run() {
    for (int id = 0; id < std::ssize(graph_.Tensors()); ++id) Survey(id);
    for (int id = 0; id < std::ssize(graph_.Tensors()); ++id) Convert(id);
  }

 private:
  const ir::TensorNode& At(int id) const { return graph_.Tensors()[static_cast<size_t>(id)]; }

  // The tensor that a map only moves the elements of.
  std::optional<int> MovedFrom(int id) const {
    const auto* map = std::get_if<ir::Map>(&At(id).definition);
    const std::optional<Expr> load =
        map != nullptr && At(id).scan < 0 ? PaddedLoad(map->value) : std::nullopt;
    return load ? std::optional(TensorOf(*load)) : std::nullopt;
  }

  void MarkOperand(const Expr& value) {
    if (value->op == ir::Op::kMul)
      std::ranges::for_each(value->operands, [&](const Expr& factor) { MarkOperand(factor); });
    const std::optional<Expr> load = PaddedLoad(value);
    if (!load) return;
    int id = TensorOf(*load);
    // A reduction's own tensor cannot change its type, so the first copy of it does.
    while (MovedFrom(id) && !IsSum(*MovedFrom(id))) id = *MovedFrom(id);
    operands_.insert(id);
  }

  bool IsSum(int id) const {
    return std::holds_alternative<ir::Reduction>(At(id).definition) ||
           std::holds_alternative<ir::Contraction>(At(id).definition);
  }

  // Whether it reads its sources' elements more than once.
  bool IsWindow(int id, const ir::Reduction& reduction) const {
    const int64_t reads = ir::ElementCount(At(id).shape) * ir::ElementCount(reduction.extents);
    return std::ranges::all_of(graph_.SourcesOf(id),
                               [&](int source) { return ir::ElementCount(At(source).shape) < reads; });
  }

  void Survey(int id) {
    const ir::TensorNode& tensor = At(id);
    if (tensor.scan >= 0) pinned_.insert(id);
    if (const auto* scatter = std::get_if<ir::Scatter>(&tensor.definition)) pinned_.insert(scatter->base);
    if (const auto* concat = std::get_if<ir::Concat>(&tensor.definition)) {
      for (const ir::Concat::Part& part : concat->parts) pinned_.insert(part.tensor);
    }
    if (tensor.scan >= 0 || tensor.type != DataType::kF32) return;
    if (const auto* product = std::get_if<ir::Contraction>(&tensor.definition)) {
      MarkOperand(product->lhs);
      MarkOperand(product->rhs);
    }
    const auto* reduction = std::get_if<ir::Reduction>(&tensor.definition);
    if (reduction != nullptr && IsWindow(id, *reduction)) MarkOperand(reduction->value);
  }

  void Convert(int id) {
    ir::TensorNode tensor = At(id);
    const std::optional<int> source = MovedFrom(id);
    const bool narrows =
        tensor.type == DataType::kF32 && !pinned_.contains(id) &&
        (operands_.contains(id) || (source && narrowed_.contains(*source) && !PadsBeyondHalves(id)));
    if (auto* map = std::get_if<ir::Map>(&tensor.definition)) {
      map->value = narrows ? RoundToHalf(retype_(map->value)) : retype_(map->value);
      if (narrows) narrowed_.insert(id);
    } else if (auto* constant = std::get_if<ir::Constant>(&tensor.definition);
               constant != nullptr && narrows) {
      constant->data = Halves(constant->data.get(), ir::ElementCount(tensor.shape));
      narrowed_.insert(id);
    } else if (auto* reduction = std::get_if<ir::Reduction>(&tensor.definition)) {
      reduction->value = retype_(reduction->value);
    } else if (auto* product = std::get_if<ir::Contraction>(&tensor.definition)) {
      if (product->operands == DataType::kF32 && tensor.scan < 0) product->operands = DataType::kF16;
      for (Expr* operand : {&product->lhs, &product->rhs})
        *operand = RoundTo(retype_(*operand), product->operands);
    } else if (auto* scatter = std::get_if<ir::Scatter>(&tensor.definition)) {
      for (Expr* part : {&scatter->target, &scatter->value, &scatter->guard}) *part = retype_(*part);
    }
    graph_.Redefine(id, narrowed_.contains(id) ? DataType::kF16 : tensor.type, std::move(tensor.definition));
  }

  // Of a map that moves elements.
  bool PadsBeyondHalves(int id) const {
    for (Expr value = std::get<ir::Map>(At(id).definition).value; value->op == ir::Op::kSelect;
         value = Expr(value->operands[1])) {
      if (!value->operands[2]->is_half) return true;
    }
    return false;
  }

  ir::Graph& graph_;
  // Those whose type must stay.
  std::set<int> pinned_;
  std::set<int> operands_;
  std::set<int> narrowed_;
  ir::Rewriter retype_{[this](const Expr& expr) -> std::optional<Expr> {
    if (expr->op != ir::Op::kLoad || !narrowed_.contains(TensorOf(expr))) return std::nullopt;
    return ir::Load(TensorOf(expr), DataType::kF16, expr->operands);
  }};
};

}  // namespace

ir::Graph WithHalfPrecision(ir::Graph graph) {
  HalfConverter(graph).Run();
  return graph;
}

}  // namespace clfuse
