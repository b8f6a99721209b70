#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/passes/bijection.hpp"
#include "compiler/passes/cost.hpp"
#include "compiler/passes/fusion.hpp"

namespace clfuse {
namespace {

using ir::Expr;

class ConsumerFusion {
 public:
  ConsumerFusion(std::vector<Stage>& stages, const Buffers& buffers, const DeviceProfile& device)
      : stages_(stages),
        buffers_(buffers),
        machine_(Machine::Of(device)),
        max_boundary_(MaxBoundaryBuffers(device)),
        max_computed_taps_(static_cast<double>(device.local_memory_bytes) / (8 * sizeof(float))) {
    for (size_t i = 0; i < stages.size(); ++i) {
      for (const Expr& load : stages[i].Loads()) readers_[TensorOf(load)].insert(i);
      for (const Store& store : stages[i].stores) ++writer_counts_[store.buffer];
    }
  }

  void Run() {
    for (size_t i = 0; i < stages_.size(); ++i) {
      if (stages_[i].IsMap() && !stages_[i].prepares) TryToFuse(i);
    }
  }

 private:
  struct Formula {
    Bijection place;
    Expr value;
  };
  using Formulas = std::map<int, Formula>;

  void TryToFuse(size_t map) {
    const Stage& stage = stages_[map];
    Formulas formulas;
    std::set<size_t> readers;
    double saved_ns = machine_.launch_ns / 2 + machine_.SpreadNs(WorkOf(stage));
    for (const Store& store : stage.stores) {
      const Buffer& buffer = buffers_[store.buffer];
      const std::optional<Bijection> place = Bijection::Of(buffers_.AddressOf(store), stage.shape);
      if (!place || buffer.IsBoundary() || writer_counts_[store.buffer] > 1) return;
      formulas.emplace(store.buffer, Formula{*place, store.value});
      readers.insert(readers_[store.buffer].begin(), readers_[store.buffer].end());
      saved_ns += machine_.TransferNs(2 * static_cast<double>(buffer.Bytes()));
    }

    double evaluations = 0;
    const size_t nodes = NodeCount(stage.StoredValues());
    for (const size_t reader : readers) {
      if (reader <= map || (stage.scan >= 0 && stages_[reader].scan != stage.scan)) return;
      if (!Fits(stages_[reader], stage, formulas, nodes)) return;
      evaluations += Evaluations(stages_[reader], formulas);
    }
    // However many units share the work, each reader now waits for the map's loads.
    constexpr double kWorkPerWait = 120;
    const double added_work =
        WorkOf(stage.StoredValues(), machine_.rounding_work) - kLoadWork - SharedWork(stage);
    const double waits = static_cast<double>(readers.size() * readers.size()) * added_work / kWorkPerWait;
    if (machine_.SpreadNs(evaluations * added_work) + waits * machine_.barrier_ns > saved_ns) return;

    ir::Rewriter inliner([&](const Expr& expr) -> std::optional<Expr> {
      const auto formula = expr->op == ir::Op::kLoad ? formulas.find(TensorOf(expr)) : formulas.end();
      if (formula == formulas.end()) return std::nullopt;
      return Substitute(formula->second.value, formula->second.place.Invert(buffers_.AddressOf(expr)));
    });
    for (const size_t reader : readers) {
      stages_[reader].Rewrite(inliner);
      // The list of layers grows along a run of maps, so the last reader takes it without a copy.
      std::set<int> layers =
          reader == *readers.rbegin() ? std::exchange(stages_[map].layers, {}) : stage.layers;
      layers.merge(stages_[reader].layers);
      stages_[reader].layers = std::move(layers);
      for (const Expr& load : stage.Loads()) readers_[TensorOf(load)].insert(reader);
    }
    for (const Expr& load : stage.Loads()) readers_[TensorOf(load)].erase(map);
  }

  // A gate is the same for many rows, so those of a tile load it once. The long steps of narrower types have
  // no registers to spare for it, and none has them for a window's weights.
  double SharedWork(const Stage& map) const {
    constexpr double kTileRows = 4;
    constexpr double kManyRows = 16;
    if (WorkOf(map.StoredValues()) > kWindowWork) return 0;
    const auto shared_loads = std::ranges::count_if(map.Loads(), [&](const Expr& load) {
      return buffers_[TensorOf(load)].type == ir::DataType::kF32 &&
             kManyRows * ValueCount(load, map) <= static_cast<double>(ir::ElementCount(map.shape)) &&
             DependsOn(load, static_cast<int>(map.shape.size()) - 1);
    });
    return static_cast<double>(shared_loads) * kLoadWork * (1 - 1 / kTileRows);
  }

  static double CountLoads(const std::vector<Expr>& loads, const Formulas& formulas) {
    return static_cast<double>(
        std::ranges::count_if(loads, [&](const Expr& load) { return formulas.contains(TensorOf(load)); }));
  }

  bool Fits(const Stage& reader, const Stage& map, const Formulas& formulas, size_t map_nodes) const {
    const auto copies = static_cast<size_t>(CountLoads(reader.Loads(), formulas));
    return BoundaryOf(reader, buffers_, BoundaryOf(map, buffers_)).size() <= max_boundary_ &&
           NodeCount(reader) + copies * map_nodes <= kMaxStageNodes;
  }

  // How often `reader` would compute one of `formulas`.
  double Evaluations(const Stage& reader, const Formulas& formulas) const {
    const auto points = static_cast<double>(ir::ElementCount(reader.shape));
    const auto taps = static_cast<double>(ir::ElementCount(reader.Extents()));
    double count = points * CountLoads(LoadsOf(reader.StoredValues()), formulas);
    if (const auto* attention = std::get_if<Attention>(&reader.core))
      return count + Evaluations(reader, *attention, formulas);
    const auto* product = std::get_if<ir::Contraction>(&reader.core);
    for (const Expr& operand : reader.CoreExpressions()) {
      const bool computed = product != nullptr && Same(operand, product->lhs) && taps <= max_computed_taps_;
      double sharers = 1;
      for (size_t axis = 0; axis < reader.shape.size(); ++axis) {
        if (!DependsOn(operand, static_cast<int>(axis))) sharers *= static_cast<double>(reader.shape[axis]);
      }
      count += points * taps /
               std::min(sharers, computed ? machine_.computed_reuse : machine_.operand_reuse) *
               CountLoads(ir::LoadsOf({operand}), formulas);
    }
    return count;
  }

  // Each tile of queries reads all keys and values.
  static double Evaluations(const Stage& reader, const Attention& attention, const Formulas& formulas) {
    constexpr double kTileRows = 16;
    const auto count = [&](const Expr& operand) { return CountLoads(ir::LoadsOf({operand}), formulas); };
    const double products = ValueCount(attention.query * attention.key, reader);
    return count(attention.query) * ValueCount(attention.query, reader) +
           count(attention.score) * products / static_cast<double>(attention.depth) +
           (count(attention.key) + count(attention.value)) *
               std::max(products / kTileRows, ValueCount(attention.key, reader));
  }

  std::vector<Stage>& stages_;
  const Buffers& buffers_;
  Machine machine_;
  size_t max_boundary_;
  // Eight rows of this many fit local memory.
  double max_computed_taps_;
  std::map<int, std::set<size_t>> readers_;
  std::map<int, int> writer_counts_;
};

}  // namespace

void FuseIntoConsumers(std::vector<Stage>& stages, const Buffers& buffers, const DeviceProfile& device) {
  ConsumerFusion(stages, buffers, device).Run();
}

}  // namespace clfuse
