#include "compiler/passes/from_graph.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/passes/cost.hpp"
#include "compiler/passes/live_points.hpp"

namespace clfuse {
namespace {

using ir::Expr;

constexpr int64_t kMaxUnrolledTaps = 49;
constexpr size_t kMaxUnrolledNodes = 1200;
constexpr size_t kMaxViewNodes = 64;
// Each view lists the layers that were folded into it, so an endless run of them would take quadratic memory.
constexpr size_t kMaxViewLayers = 32;
constexpr int64_t kLeastNarrowWeights = 1 << 14;

// Whether `value` is an element of a tensor or a number, chosen by position alone.
bool OnlyMoves(const Expr& value, const Buffers& buffers) {
  if (value->op == ir::Op::kSelect) {
    return DataLoadsOf(value->operands[0], buffers).empty() && OnlyMoves(value->operands[1], buffers) &&
           OnlyMoves(value->operands[2], buffers);
  }
  return value->op == ir::Op::kLoad || value->operands.empty();
}

// A map that narrows its source is none: its readers would fetch the wider elements.
bool IsView(const Stage& map, const Buffers& buffers) {
  const Store& store = map.stores[0];
  if (map.layers.size() > kMaxViewLayers || NodeCount({store.value}) > kMaxViewNodes) return false;
  if (!OnlyMoves(store.value, buffers)) return false;
  const std::vector<Expr> loads = DataLoadsOf(store.value, buffers);
  return loads.empty() || (loads.size() == 1 &&
                           SizeOf(buffers[TensorOf(loads[0])].type) <= SizeOf(buffers[store.buffer].type));
}

// Whether a map turns narrow weights into floats, and they are too many to keep as that.
bool IsDecoder(const Stage& map, const Buffers& buffers) {
  const Store& store = map.stores[0];
  const int64_t elements = ir::ElementCount(map.shape);
  if (!map.prepares || store.value->type != ir::ValueType::kFloat || elements < kLeastNarrowWeights ||
      NodeCount({store.value}) > kMaxViewNodes) {
    return false;
  }
  size_t bytes = 0;
  bool has_codes = false;
  for (const Expr& load : ir::LoadsOf({store.value})) {
    const Buffer& source = buffers[TensorOf(load)];
    bytes += source.Bytes();
    has_codes =
        has_codes || (load->type == ir::ValueType::kInt && 2 * ir::ElementCount(source.shape) >= elements);
  }
  return has_codes && bytes < buffers[store.buffer].Bytes();
}

// Whether one axis of a load moves with both the output and the taps.
bool Slides(const ir::Reduction& reduction, size_t rank) {
  const uint64_t output_variables = (uint64_t{1} << rank) - 1;
  return std::ranges::any_of(ir::LoadsOf({reduction.value}), [&](const Expr& load) {
    return std::ranges::any_of(load->operands, [&](const Expr& position) {
      return (position->variables & output_variables) != 0 && (position->variables & ~output_variables) != 0;
    });
  });
}

bool ShouldUnroll(const ir::Reduction& reduction, size_t rank) {
  const int64_t taps = ir::ElementCount(reduction.extents);
  return taps == 1 || (taps <= kMaxUnrolledTaps && Slides(reduction, rank) &&
                       WorkOf({reduction.value}) * static_cast<double>(taps) <= kMaxUnrolledNodes);
}

Expr Unroll(const ir::Reduction& reduction, const ir::Shape& shape) {
  const ir::Index at = ir::Variables(shape);
  Expr total = ir::IdentityOf(reduction.reducer, reduction.value->type);
  for (int64_t tap = 0; tap < ir::ElementCount(reduction.extents); ++tap) {
    ir::Index values = at;
    for (const Expr& position : ir::Unflatten(tap, reduction.extents)) values.push_back(position);
    total = Accumulate(reduction.reducer, total, Substitute(reduction.value, values));
  }
  return total;
}

class StageBuilder {
 public:
  StageBuilder(const Buffers& buffers, bool fold_views) : buffers_(buffers), fold_views_(fold_views) {}

  void Add(int id, const ir::TensorNode& tensor) {
    if (ir::ElementCount(tensor.shape) == 0) return;
    if (const auto* concat = std::get_if<ir::Concat>(&tensor.definition)) {
      for (const ir::Concat::Part& part : concat->parts) stages_.push_back(CopyOf(part, id, tensor));
    } else if (const auto* scatter = std::get_if<ir::Scatter>(&tensor.definition)) {
      AddScatter(id, tensor, *scatter);
    } else if (const auto* map = std::get_if<ir::Map>(&tensor.definition)) {
      AddMap(id, tensor, map->value);
    } else if (const auto* reduction = std::get_if<ir::Reduction>(&tensor.definition)) {
      if (ShouldUnroll(*reduction, tensor.shape.size())) {
        AddMap(id, tensor, Unroll(*reduction, tensor.shape));
      } else {
        AddCore(id, tensor, *reduction);
      }
    } else if (const auto* product = std::get_if<ir::Contraction>(&tensor.definition)) {
      AddCore(id, tensor, *product);
    }
  }

  std::vector<Stage> Finish() { return std::move(stages_); }

 private:
  Stage Begin(int id, const ir::TensorNode& tensor, const Expr& value) const {
    return {.shape = tensor.shape,
            .stores = {{id, ir::Variables(tensor.shape), value}},
            .layers = {tensor.layer},
            .scan = tensor.scan,
            .prepares = buffers_[id].IsFixed()};
  }

  Stage FoldViews(Stage stage) const {
    ir::Rewriter folder([&](const Expr& expr) -> std::optional<Expr> {
      const auto found = expr->op == ir::Op::kLoad ? views_.find(TensorOf(expr)) : views_.end();
      if (found == views_.end()) return std::nullopt;
      // Products and lookups decode narrow weights as they read them. Other readers get floats.
      const bool decodes = stage.prepares || std::holds_alternative<ir::Contraction>(stage.core) ||
                           !ir::LoadsOf(expr->operands).empty();
      if (!decodes && decoders_.contains(found->first)) return std::nullopt;
      const Stage& view = found->second;
      stage.layers.insert(view.layers.begin(), view.layers.end());
      return Substitute(view.stores[0].value, buffers_[found->first].Clamped(expr->operands));
    });
    stage.Rewrite(folder);
    return stage;
  }

  // A view keeps its stage, for an output or a scan's next step. Mostly nothing reads it, and it is dropped.
  void AddMap(int id, const ir::TensorNode& tensor, const Expr& value) {
    stages_.push_back(FoldViews(Begin(id, tensor, value)));
    if (!fold_views_) return;
    const bool is_view = IsView(stages_.back(), buffers_);
    if (!is_view && IsDecoder(stages_.back(), buffers_)) decoders_.insert(id);
    if (is_view || decoders_.contains(id)) views_.emplace(id, stages_.back());
  }

  template <typename Core>
  void AddCore(int id, const ir::TensorNode& tensor, const Core& core) {
    Stage stage = Begin(id, tensor, ir::Placeholder(ir::ValueTypeOf(tensor.type)));
    stage.core = core;
    stages_.push_back(FoldViews(std::move(stage)));
  }

  void AddScatter(int id, const ir::TensorNode& tensor, const ir::Scatter& scatter) {
    stages_.push_back(CopyOf({scatter.base, ir::Shape(tensor.shape.size())}, id, tensor));
    Stage updates = Begin(id, tensor, scatter.value);
    updates.shape = scatter.extents;
    updates.core = scatter;
    updates.stores[0].index = scatter.target->operands;
    stages_.push_back(FoldViews(std::move(updates)));
  }

  Stage CopyOf(const ir::Concat::Part& part, int id, const ir::TensorNode& whole) const {
    const ir::Tensor source = buffers_.Handle(part.tensor);
    ir::Index at = ir::Variables(source.shape);
    Stage stage = Begin(id, whole, source(at));
    stage.shape = source.shape;
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = at[axis] + part.origin[axis];
    stage.stores[0].index = at;
    return FoldViews(std::move(stage));
  }

  const Buffers& buffers_;
  bool fold_views_;
  std::map<int, Stage> views_;
  // The views that are no mere moves.
  std::set<int> decoders_;
  std::vector<Stage> stages_;
};

}  // namespace

Buffers BuffersOf(const ir::Graph& graph, bool aligned_boundary) {
  Buffers buffers;
  const auto is_fixed = [&](int id) { return buffers[id].IsFixed(); };
  for (const ir::TensorNode& tensor : graph.Tensors()) {
    Buffer buffer{.shape = tensor.shape, .type = tensor.type, .layer = tensor.layer};
    if (const auto* constant = std::get_if<ir::Constant>(&tensor.definition)) {
      buffer.kind = Buffer::Kind::kConstant;
      buffer.data = constant->data;
    } else if (std::holds_alternative<ir::Input>(tensor.definition)) {
      buffer.kind = Buffer::Kind::kInput;
      buffer.vector_aligned = aligned_boundary;
    } else if (tensor.scan < 0 && std::ranges::all_of(graph.SourcesOf(buffers.Count()), is_fixed)) {
      buffer.kind = Buffer::Kind::kPrepared;
    }
    // What is prepared serves all lengths.
    if (!buffer.IsFixed()) buffer.lengths = tensor.lengths;
    buffer.holds_sizes = graph.SizesInput() == buffers.Count();
    buffers.Add(std::move(buffer));
  }
  for (const int id : graph.Outputs()) {
    buffers[id].kind = Buffer::Kind::kOutput;
    buffers[id].lengths = graph.Tensors()[static_cast<size_t>(id)].lengths;
    buffers[id].vector_aligned = aligned_boundary;
  }
  return buffers;
}

std::vector<Stage> StagesOf(const ir::Graph& graph, const Buffers& buffers, bool fold_views) {
  StageBuilder builder(buffers, fold_views);
  int id = 0;
  for (const ir::TensorNode& tensor : graph.Tensors()) builder.Add(id++, tensor);
  return builder.Finish();
}

void RemoveDeadStores(std::vector<Stage>& stages, const Buffers& buffers) {
  std::multimap<int, std::pair<const Stage*, const Store*>> writers;
  for (const Stage& stage : stages) {
    for (const Store& store : stage.stores) writers.emplace(store.buffer, std::pair(&stage, &store));
  }
  std::vector<bool> needed(static_cast<size_t>(buffers.Count()));
  std::vector<int> pending;
  for (int id = 0; id < buffers.Count(); ++id) {
    if (buffers[id].kind == Buffer::Kind::kOutput) pending.push_back(id);
  }
  while (!pending.empty()) {
    const int id = pending.back();
    pending.pop_back();
    if (needed[static_cast<size_t>(id)]) continue;
    needed[static_cast<size_t>(id)] = true;
    for (auto [writer, end] = writers.equal_range(id); writer != end; ++writer) {
      std::vector<Expr> roots = writer->second.first->CoreExpressions();
      roots.push_back(writer->second.second->value);
      for (const Expr& load : LoadsOf(roots)) pending.push_back(TensorOf(load));
    }
  }
  for (Stage& stage : stages) {
    std::erase_if(stage.stores,
                  [&](const Store& store) { return !needed[static_cast<size_t>(store.buffer)]; });
  }
  std::erase_if(stages, [](const Stage& stage) { return stage.stores.empty(); });
}

}  // namespace clfuse
