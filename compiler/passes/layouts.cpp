#include "compiler/passes/layouts.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <numeric>

namespace clfuse {
namespace {

using ir::Expr;

// Larger constants are not worth a second copy on the host.
constexpr size_t kMaxReorderedBytes = 1 << 20;

template <typename Vector>
Vector MovedLast(Vector vector, size_t axis) {
  const auto moved = vector.begin() + static_cast<std::ptrdiff_t>(axis);
  std::rotate(moved, moved + 1, vector.end());
  return vector;
}

// The elements in a step along `axis`.
size_t StrideOf(const ir::Shape& shape, size_t axis) {
  return std::accumulate(shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end(), size_t{1},
                         std::multiplies{});
}

bool IsInnermost(const ir::Shape& shape, size_t axis) {
  return shape[axis] == 1 || StrideOf(shape, axis) == 1;
}

// The one axis of a load that moves with `variable`, unless that is contiguous already.
std::optional<size_t> OuterAxisAlong(const Expr& load, size_t variable, const Buffer& buffer) {
  const auto runs_along = [&](const Expr& position) {
    return DependsOn(position, static_cast<int>(variable));
  };
  if (std::ranges::count_if(load->operands, runs_along) != 1) return std::nullopt;
  const auto axis =
      static_cast<size_t>(std::ranges::find_if(load->operands, runs_along) - load->operands.begin());
  return IsInnermost(buffer.shape, axis) ? std::nullopt : std::optional(axis);
}

Buffer ReorderedConstant(const Buffer& constant, size_t axis) {
  const auto extent = static_cast<size_t>(constant.shape[axis]);
  const size_t stride = StrideOf(constant.shape, axis);
  const size_t size = SizeOf(constant.type);
  const auto bytes = std::make_shared<std::vector<std::byte>>(constant.Bytes());
  for (size_t from = 0; from < bytes->size() / size; ++from) {
    const size_t to = (from / (extent * stride) * stride + from % stride) * extent + from / stride % extent;
    std::memcpy(bytes->data() + to * size, static_cast<const std::byte*>(constant.data.get()) + from * size,
                size);
  }
  return {MovedLast(constant.shape, axis), constant.type, constant.kind, {bytes, bytes->data()}};
}

class LayoutChooser {
 public:
  LayoutChooser(const ir::Graph& graph, Buffers& buffers, std::map<int, size_t> hints)
      : graph_(graph), buffers_(buffers), hints_(std::move(hints)) {}

  void Run(std::vector<Stage>& stages) {
    for (const Stage& stage : stages) Choose(stage);
    for (const Stage& stage : stages) {
      if (const std::optional<size_t> axis = VectorAxisOf(stage)) ChooseForWeights(stage, *axis);
    }
    for (Stage& stage : stages) Reorder(stage);
    for (const auto& [id, axis] : innermost_) {
      Buffer& buffer = buffers_[id];
      buffer.shape = MovedLast(buffer.shape, axis);
      if (!buffer.lengths.empty()) buffer.lengths = MovedLast(buffer.lengths, axis);
    }
  }

 private:
  bool MayMove(int id) const {
    const ir::TensorNode& tensor = graph_.Tensors()[static_cast<size_t>(id)];
    return !buffers_[id].IsBoundary() && tensor.scan < 0 &&
           !std::holds_alternative<ir::Scatter>(tensor.definition);
  }

  void Choose(const Stage& stage) {
    const int result = stage.stores[0].buffer;
    if (!MayMove(result) || innermost_.contains(result)) return;
    std::optional<size_t> axis = hints_.contains(result) ? std::optional(hints_.at(result)) : std::nullopt;
    if (!axis && (stage.IsMap() || std::holds_alternative<ir::Reduction>(stage.core)))
      axis = AxisOfOperands(stage);
    if (axis && StrideOf(buffers_[result].shape, *axis) > 1) innermost_.emplace(result, *axis);
  }

  // The axis of the stage along which its largest operand is now contiguous, if that has moved.
  std::optional<size_t> AxisOfOperands(const Stage& stage) const {
    std::optional<size_t> axis;
    size_t largest = 0;
    for (const Expr& load : stage.Loads()) {
      const auto moved = innermost_.find(TensorOf(load));
      if (moved == innermost_.end() || buffers_[moved->first].Bytes() <= largest) continue;
      const uint64_t variables =
          load->operands[moved->second]->variables & ((uint64_t{1} << stage.shape.size()) - 1);
      if (variables == 0) continue;
      axis = std::bit_width(variables) - 1;
      largest = buffers_[moved->first].Bytes();
    }
    return axis;
  }

  std::optional<size_t> MovedAxisOf(const Stage& stage) const {
    const auto moved = innermost_.find(stage.stores[0].buffer);
    return moved == innermost_.end() ? std::nullopt : std::optional(moved->second);
  }

  // A map whose order stays, such as a depthwise convolution, may still have weights in another order.
  std::optional<size_t> VectorAxisOf(const Stage& stage) const {
    if (const std::optional<size_t> moved = MovedAxisOf(stage)) return moved;
    if (!stage.IsMap() || stage.prepares || stage.shape.empty()) return std::nullopt;
    return stage.shape.size() - 1;
  }

  // The axis of a fixed operand that should go last, where the stage's vectors run along `variable`. A
  // contraction's weights are packed later.
  std::optional<size_t> AxisToMove(const Stage& stage, const Expr& load, size_t variable) const {
    const Buffer& buffer = buffers_[TensorOf(load)];
    if (!buffer.IsFixed() || std::holds_alternative<ir::Contraction>(stage.core)) return std::nullopt;
    return OuterAxisAlong(load, variable, buffer);
  }

  void ChooseForWeights(const Stage& stage, size_t variable) {
    for (const Expr& load : stage.Loads()) {
      const int id = TensorOf(load);
      const std::optional<size_t> axis = AxisToMove(stage, load, variable);
      if (axis && buffers_[id].kind == Buffer::Kind::kPrepared && MayMove(id)) innermost_.emplace(id, *axis);
    }
  }

  std::optional<Expr> ReadConstantAlong(const Stage& stage, const Expr& load, size_t variable) {
    const Buffer constant = buffers_[TensorOf(load)];
    const std::optional<size_t> axis = AxisToMove(stage, load, variable);
    if (!axis || !constant.data || IsPacked(constant.type) || constant.Bytes() > kMaxReorderedBytes)
      return std::nullopt;
    const auto [copy, is_new] = copies_.try_emplace({TensorOf(load), *axis});
    if (is_new) copy->second = buffers_.Add(ReorderedConstant(constant, *axis));
    return Load(copy->second, constant.type, MovedLast(load->operands, *axis));
  }

  void Reorder(Stage& stage) {
    const std::optional<size_t> vector_axis = VectorAxisOf(stage);
    ir::Rewriter reader([&](const Expr& expr) -> std::optional<Expr> {
      if (expr->op != ir::Op::kLoad) return std::nullopt;
      const auto moved = innermost_.find(TensorOf(expr));
      if (moved != innermost_.end())
        return Load(moved->first, buffers_[moved->first].type, MovedLast(expr->operands, moved->second));
      return vector_axis ? ReadConstantAlong(stage, expr, *vector_axis) : std::nullopt;
    });
    stage.Rewrite(reader);
    const std::optional<size_t> axis = MovedAxisOf(stage);
    if (!axis) return;

    stage.shape = MovedLast(stage.shape, *axis);
    ir::Index values = ir::Variables(stage.shape);
    std::rotate(values.begin() + static_cast<std::ptrdiff_t>(*axis), values.end() - 1, values.end());
    ir::Rewriter renumberer(values);
    stage.Rewrite(renumberer);
    stage.stores[0].index = MovedLast(stage.stores[0].index, *axis);
  }

  const ir::Graph& graph_;
  Buffers& buffers_;
  std::map<int, size_t> hints_;
  // The buffers whose order changes, and the axis of each that goes last.
  std::map<int, size_t> innermost_;
  std::map<std::pair<int, size_t>, int> copies_;
};

}  // namespace

void ChooseLayouts(const ir::Graph& graph, std::vector<Stage>& stages, Buffers& buffers) {
  std::map<int, size_t> hints;
  for (size_t id = 0; id < graph.Tensors().size(); ++id) {
    if (const std::optional<size_t> axis = graph.Tensors()[id].innermost) hints.emplace(id, *axis);
  }
  // Queries and keys are read in vectors along their depth.
  for (const Stage& stage : stages) {
    const auto* attention = std::get_if<Attention>(&stage.core);
    if (attention == nullptr) continue;
    for (const Expr& load : ir::LoadsOf({attention->query, attention->key})) {
      if (const auto axis = OuterAxisAlong(load, stage.shape.size() + 1, buffers[TensorOf(load)]))
        hints.emplace(TensorOf(load), *axis);
    }
  }
  if (!hints.empty()) LayoutChooser(graph, buffers, std::move(hints)).Run(stages);
}

}  // namespace clfuse
