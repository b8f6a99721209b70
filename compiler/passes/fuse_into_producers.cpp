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

class ProducerFusion {
 public:
  ProducerFusion(std::vector<Stage>& stages, const Buffers& buffers, const DeviceProfile& device)
      : stages_(stages),
        buffers_(buffers),
        device_(device),
        max_boundary_(MaxBoundaryBuffers(device)),
        growing_(GrowingConcats(stages)) {
    for (size_t i = 0; i < stages.size(); ++i) {
      Summary& summary = summaries_.emplace_back();
      summary.nodes = NodeCount(stages[i].StoredValues());
      for (const Expr& load : stages[i].Loads()) summary.reads.insert(TensorOf(load));
      summary.boundary = BoundaryOf(stages[i], buffers);
      for (size_t store = 0; store < stages[i].stores.size(); ++store)
        writers_[stages[i].stores[store].buffer].push_back({i, store});
    }
  }

  void Run() {
    for (size_t i = 0; i < stages_.size(); ++i) {
      // A map that grew may have gained a producer that it now fits.
      for (std::optional<size_t> next = i; next;) next = TryToFuse(*next);
    }
  }

 private:
  struct Writer {
    size_t stage;
    size_t store;
  };

  struct Summary {
    std::set<int> reads;
    std::set<int> boundary;
    size_t nodes = 0;
  };

  // The last stage before `reader` that writes `buffer` in the same phase.
  std::optional<size_t> LastWriter(int buffer, size_t reader) {
    std::optional<size_t> last;
    for (const Writer& writer : writers_[buffer]) {
      if (writer.stage < reader && stages_[writer.stage].prepares == stages_[reader].prepares) {
        last = std::max(last.value_or(0), writer.stage);
      }
    }
    return last;
  }

  // Returns the stage that took the map, if one alone did.
  std::optional<size_t> TryToFuse(size_t map) {
    if (!stages_[map].IsMap() || stages_[map].stores.empty()) return std::nullopt;
    std::multimap<size_t, int> produced;
    for (const int buffer : summaries_[map].reads) {
      if (const auto writer = LastWriter(buffer, map)) produced.emplace(*writer, buffer);
    }
    if (produced.empty() || JoinsSiblings(produced.begin()->first, produced.rbegin()->first))
      return std::nullopt;

    // A buffer with several writers is a concatenation: each takes its share of a map that reads nothing
    // else.
    const int anchor = produced.rbegin()->second;
    const std::vector<Writer> hosts = writers_[anchor];
    if (hosts.size() > 1 && produced.size() > 1) return std::nullopt;
    // Else each part of a nest would be stored for every one around it, and all would be alive at once.
    if (growing_.contains(anchor)) return std::nullopt;
    const std::optional<Bijection> access = ElementwiseAccess(stages_[map], anchor);
    if (!access) return std::nullopt;

    std::vector<std::vector<Store>> moved;
    for (const Writer& host : hosts) {
      auto stores = Fits(map, host.stage) ? Translate(map, *access, host) : std::nullopt;
      if (!stores) return std::nullopt;
      moved.push_back(std::move(*stores));
    }
    for (const Store& store : std::exchange(stages_[map].stores, {})) {
      std::erase_if(writers_[store.buffer], [&](const Writer& writer) { return writer.stage == map; });
    }
    for (size_t i = 0; i < hosts.size(); ++i) Adopt(hosts[i].stage, map, std::move(moved[i]));
    return hosts.size() == 1 ? std::optional(hosts[0].stage) : std::nullopt;
  }

  // Small products of one input, such as a gate and what it gates, can share a launch while neither waits for
  // the other.
  bool JoinsSiblings(size_t first, size_t second) const {
    const auto is_small = [&](size_t stage) {
      return std::holds_alternative<ir::Contraction>(stages_[stage].core) && stages_[stage].scan < 0 &&
             ProductNs(stages_[stage], device_) < device_.Row().speeds.launch_ns / 4;
    };
    if (device_.Row().runs_groups_serially || first == second || !is_small(first) || !is_small(second))
      return false;
    const auto lhs = [&](size_t stage) { return std::get<ir::Contraction>(stages_[stage].core).lhs; };
    return Same(lhs(first), lhs(second));
  }

  std::optional<Bijection> ElementwiseAccess(const Stage& map, int buffer) const {
    if (ir::ElementCount(map.shape) != ir::ElementCount(buffers_[buffer].shape)) return std::nullopt;
    for (const Expr& load : map.Loads()) {
      if (TensorOf(load) == buffer) return Bijection::Of(buffers_.AddressOf(load), map.shape);
    }
    return std::nullopt;
  }

  bool Fits(size_t map, size_t host) const {
    std::set<int> boundary = summaries_[host].boundary;
    boundary.insert(summaries_[map].boundary.begin(), summaries_[map].boundary.end());
    return host < map && !stages_[host].IsScatter() && stages_[host].scan == stages_[map].scan &&
           boundary.size() <= max_boundary_ &&
           summaries_[host].nodes + summaries_[map].nodes <= kMaxStageNodes;
  }

  // The map's stores in the host's variables, unless it reads one of the host's results at another point.
  std::optional<std::vector<Store>> Translate(size_t map, const Bijection& access, const Writer& host) {
    const std::vector<Store>& results = stages_[host.stage].stores;
    bool same_point = true;
    ir::Rewriter translator(access.Invert(buffers_.AddressOf(results[host.store])),
                            [&](const Expr& expr) -> std::optional<Expr> {
                              if (expr->op != ir::Op::kLoad) return std::nullopt;
                              bool from_host = false;
                              for (const Writer& writer : writers_[TensorOf(expr)]) {
                                if (writer.stage != host.stage) continue;
                                const Store& result = results[writer.store];
                                if (Same(buffers_.AddressOf(expr), buffers_.AddressOf(result)))
                                  return result.value;
                                from_host = true;
                              }
                              same_point = same_point && !from_host;
                              return std::nullopt;
                            });
    Stage translated = stages_[map];
    translated.Rewrite(translator);
    return same_point ? std::optional(std::move(translated.stores)) : std::nullopt;
  }

  void Adopt(size_t host, size_t map, std::vector<Store> stores) {
    Stage& stage = stages_[host];
    Summary& summary = summaries_[host];
    for (const int buffer : summaries_[map].reads) {
      const auto in_host = [&](const Writer& writer) { return writer.stage == host; };
      if (std::ranges::none_of(writers_[buffer], in_host)) summary.reads.insert(buffer);
    }
    summary.boundary.insert(summaries_[map].boundary.begin(), summaries_[map].boundary.end());
    summary.nodes += summaries_[map].nodes;
    stage.layers.insert(stages_[map].layers.begin(), stages_[map].layers.end());
    for (Store& store : stores) {
      writers_[store.buffer].push_back({host, stage.stores.size()});
      stage.stores.push_back(std::move(store));
    }
  }

  std::vector<Stage>& stages_;
  const Buffers& buffers_;
  const DeviceProfile& device_;
  size_t max_boundary_;
  std::set<int> growing_;
  std::vector<Summary> summaries_;
  std::map<int, std::vector<Writer>> writers_;
};

}  // namespace

void FuseIntoProducers(std::vector<Stage>& stages, const Buffers& buffers, const DeviceProfile& device) {
  ProducerFusion(stages, buffers, device).Run();
}

}  // namespace clfuse
