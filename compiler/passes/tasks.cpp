#include "compiler/passes/tasks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "compiler/passes/cost.hpp"

namespace clfuse {
namespace {

using ir::Expr;

constexpr size_t kMaxChainedStages = 24;
constexpr size_t kMaxChainedNodes = 2 * kMaxStageNodes;
// A chained stage has a schedule made for the whole chain, not for itself.
constexpr double kChainSlowdown = 1.25;

// The row of an element of `shape`, given its address.
Expr RowOf(const Expr& address, const ir::Shape& shape, int64_t rows) {
  return FloorDiv(address, ir::ElementCount(shape) / rows);
}

bool StaysInRow(const Stage& stage, const Expr& address, const Buffer& buffer, int64_t rows) {
  return ir::ElementCount(buffer.shape) % rows == 0 &&
         Same(RowOf(address, buffer.shape, rows),
              RowOf(Flatten(ir::Variables(stage.shape), stage.shape), stage.shape, rows));
}

class TaskBuilder {
 public:
  TaskBuilder(const Buffers& buffers, const DeviceProfile& device)
      : buffers_(buffers),
        machine_(Machine::Of(device)),
        max_boundary_(MaxBoundaryBuffers(device)),
        longest_launch_ns_(device.Row().longest_launch_ns) {}

  void Add(Stage stage, bool chain) {
    const std::optional<size_t> producer = chain ? LatestProducer(stage) : std::nullopt;
    size_t home = tasks_.size();
    if (stage.scan >= 0) {
      home = JoinScan(stage);
    } else if (producer && !costs_[*producer].closed && TryToChain(*producer, stage)) {
      home = *producer;
    } else {
      Begin(ir::ElementCount(stage.shape), LaunchAloneNs(stage, machine_));
    }
    costs_[home].closed = !chain;
    for (const Store& store : stage.stores) {
      last_writer_[store.buffer] = std::max(last_writer_[store.buffer], home);
    }
    costs_[home].work += WorkOf(stage);
    costs_[home].nodes += NodeCount(stage);
    tasks_[home].stages.push_back(std::move(stage));
  }

  std::vector<Task> Finish() { return std::move(tasks_); }

 private:
  struct Cost {
    double work = 0;
    double ns = 0;
    size_t nodes = 0;
    // Whether no stage may join it.
    bool closed = false;
  };

  void Begin(int64_t rows, double ns) {
    tasks_.push_back({.stages = {}, .rows = rows});
    costs_.push_back({.ns = ns});
  }

  // Turns the stage's step axis into the task's loop.
  size_t JoinScan(Stage& stage) {
    if (tasks_.empty() || tasks_.back().stages.front().scan != stage.scan) Begin(stage.shape[0], 0);
    tasks_.back().steps = std::exchange(stage.shape[1], 1);
    ir::Rewriter looper({ir::Variable(0, stage.shape[0]), ir::Variable(kStepVariable, tasks_.back().steps)});
    stage.Rewrite(looper);
    return tasks_.size() - 1;
  }

  std::optional<size_t> LatestProducer(const Stage& stage) const {
    std::optional<size_t> latest;
    for (const Expr& load : stage.Loads()) {
      const auto writer = last_writer_.find(TensorOf(load));
      if (writer != last_writer_.end() && tasks_[writer->second].Prepares() == stage.prepares) {
        latest = std::max(latest.value_or(0), writer->second);
      }
    }
    return latest;
  }

  // Whether each row of `next` reads from `task` only what that row wrote.
  bool SharesRows(const Task& task, const Stage& next, int64_t rows) const {
    for (const Expr& load : next.Loads()) {
      const Buffer& buffer = buffers_[TensorOf(load)];
      for (const Stage& stage : task.stages) {
        for (const Store& store : stage.stores) {
          if (store.buffer == TensorOf(load) &&
              !(StaysInRow(stage, buffers_.AddressOf(store), buffer, rows) &&
                StaysInRow(next, buffers_.AddressOf(load), buffer, rows))) {
            return false;
          }
        }
      }
    }
    return true;
  }

  // What `next` finds in local memory or the cache if it joins `task`, and must otherwise fetch again.
  double SharedBytes(const Task& task, const Stage& next) const {
    const std::vector<int> reads = task.Reads();
    const std::vector<int> writes = task.Writes();
    double bytes = 0;
    for (const int id : Task{{next}}.Reads()) {
      if (std::ranges::binary_search(reads, id) || std::ranges::binary_search(writes, id))
        bytes += static_cast<double>(buffers_[id].Bytes());
    }
    return bytes;
  }

  bool TryToChain(size_t home, const Stage& next) {
    Task& task = tasks_[home];
    if (task.stages.front().scan >= 0 || task.stages.front().StandsAlone() || next.StandsAlone() ||
        task.stages.size() >= kMaxChainedStages || costs_[home].nodes + NodeCount(next) > kMaxChainedNodes) {
      return false;
    }
    const double apart_ns =
        costs_[home].ns + LaunchAloneNs(next, machine_) + machine_.TransferNs(SharedBytes(task, next));
    const double work = (costs_[home].work + WorkOf(next)) * kChainSlowdown;

    // Fewer rows only get slower, so the first count that works is the one.
    for (ir::Shape leading = next.shape;; leading.pop_back()) {
      const int64_t rows = std::gcd(task.rows, ir::ElementCount(leading));
      const double share = std::ceil(static_cast<double>(rows) / machine_.units) / static_cast<double>(rows);
      const double ns = machine_.launch_ns + static_cast<double>(task.stages.size()) * machine_.barrier_ns +
                        work * share / machine_.work_per_ns;
      if (ns < apart_ns && (longest_launch_ns_ == 0 || ns < longest_launch_ns_) &&
          SharesRows(task, next, rows)) {
        if (BoundaryOf(task, buffers_, BoundaryOf(next, buffers_)).size() > max_boundary_) return false;
        task.rows = rows;
        costs_[home].ns = ns;
        return true;
      }
      if (leading.empty()) return false;
    }
  }

  const Buffers& buffers_;
  Machine machine_;
  size_t max_boundary_;
  double longest_launch_ns_;
  std::vector<Task> tasks_;
  std::vector<Cost> costs_;
  std::map<int, size_t> last_writer_;
};

void FoldSteps(Task& scan, const std::set<int>& folded, const Buffers& buffers) {
  const auto fold = [](ir::Index index) {
    index[1] = FloorMod(index[1], 2);
    return index;
  };
  ir::Rewriter folder([&](const Expr& expr) -> std::optional<Expr> {
    if (expr->op != ir::Op::kLoad || !folded.contains(TensorOf(expr))) return std::nullopt;
    return buffers.Handle(TensorOf(expr))(fold(expr->operands));
  });
  for (Stage& stage : scan.stages) {
    stage.Rewrite(folder);
    for (Store& store : stage.stores) {
      if (folded.contains(store.buffer)) store.index = fold(store.index);
    }
  }
}

}  // namespace

std::vector<Task> FormTasks(std::vector<Stage> stages, const Buffers& buffers, const DeviceProfile& device,
                            bool chain) {
  TaskBuilder builder(buffers, device);
  // All tensors of a chain are alive together, so it must not follow a growing concatenation.
  const std::set<int> growing = GrowingConcats(stages);
  const auto copies_growing = [&](const Store& store) {
    return store.value->op == ir::Op::kLoad && growing.contains(TensorOf(store.value));
  };
  for (Stage& stage : stages) {
    const bool may_chain = chain && std::ranges::none_of(stage.stores, copies_growing);
    builder.Add(std::move(stage), may_chain);
  }
  return builder.Finish();
}

void FindPrivateBuffers(std::vector<Task>& tasks, const Buffers& buffers) {
  std::map<int, std::set<const Task*>> users;
  for (const Task& task : tasks) {
    for (const std::vector<int>& ids : {task.Reads(), task.Writes()}) {
      for (const int id : ids) users[id].insert(&task);
    }
  }
  for (Task& task : tasks) {
    if (task.stages.size() == 1 || task.stages.front().scan >= 0) continue;
    for (const int id : task.Writes()) {
      if (users[id].size() == 1 && buffers[id].kind == Buffer::Kind::kAuxiliary)
        task.private_buffers.insert(id);
    }
  }
}

void FoldScanStorage(std::vector<Task>& tasks, Buffers& buffers) {
  if (std::ranges::none_of(tasks, [](const Task& task) { return task.steps > 2; })) return;
  std::map<int, int> reader_counts;
  for (const Task& task : tasks) {
    for (const int buffer : task.Reads()) ++reader_counts[buffer];
  }
  for (Task& task : tasks) {
    if (task.steps <= 2) continue;
    const std::vector<int> reads = task.Reads();
    std::set<int> folded;
    for (const int buffer : task.Writes()) {
      if (reader_counts[buffer] == 1 && std::ranges::binary_search(reads, buffer)) folded.insert(buffer);
    }
    for (const int buffer : folded) {
      buffers[buffer].shape[1] = 2;
      if (!buffers[buffer].lengths.empty()) buffers[buffer].lengths[1] = 2;
    }
    FoldSteps(task, folded, buffers);
  }
}

}  // namespace clfuse
