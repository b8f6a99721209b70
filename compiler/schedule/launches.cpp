#include "compiler/schedule/launches.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/passes/cost.hpp"

namespace clfuse {
namespace {

constexpr size_t kMaxTasksInLaunch = 6;

// Tasks of one level read only earlier levels. Preparation comes first, since a task's weights are packed
// when the task is reached.
auto ByLevel(std::vector<Task> tasks, const Buffers& buffers) {
  std::map<std::pair<bool, int>, std::vector<Task>> levels;
  std::map<int, int> ready;
  for (Task& task : tasks) {
    int level = 0;
    for (const int buffer : task.Reads()) {
      if (buffers[buffer].IsFixed() == task.Prepares()) level = std::max(level, ready[buffer]);
    }
    for (const int buffer : task.Writes()) ready[buffer] = std::max(ready[buffer], level + 1);
    levels[{!task.Prepares(), level}].push_back(std::move(task));
  }
  return levels;
}

class InPlaceFinder {
 public:
  InPlaceFinder(const std::vector<TaskGroup>& launches, const Buffers& buffers) : buffers_(buffers) {
    for (size_t i = 0; i < launches.size(); ++i) {
      for (const ScheduledTask& scheduled : launches[i]) {
        for (const int buffer : scheduled.task.Reads()) readers_[buffer].insert(i);
        for (const Stage& stage : scheduled.task.stages) {
          for (const Store& store : stage.stores) ++store_counts_[store.buffer];
        }
      }
    }
  }

  // Pairs of a result and the operand that it may overwrite.
  std::map<int, int> Find(const Stage& stage, size_t launch) {
    std::map<int, int> pairs;
    for (const Store& store : stage.stores) {
      if (buffers_[store.buffer].kind != Buffer::Kind::kAuxiliary || store_counts_[store.buffer] > 1)
        continue;
      for (const ir::Expr& load : LoadsOf(stage.StoredValues())) {
        std::multiset<size_t>& readers = readers_[TensorOf(load)];
        if (readers.count(launch) == 1 && *readers.rbegin() == launch &&
            MayOverwrite(stage, store, TensorOf(load))) {
          pairs.emplace(store.buffer, TensorOf(load));
          readers.clear();
          break;
        }
      }
    }
    return pairs;
  }

 private:
  bool MayOverwrite(const Stage& stage, const Store& store, int operand) const {
    const Buffer& source = buffers_[operand];
    const Buffer& result = buffers_[store.buffer];
    const auto reads_operand = [&](const ir::Expr& load) { return TensorOf(load) == operand; };
    const auto reads_elsewhere = [&](const ir::Expr& load) {
      return reads_operand(load) && !Same(buffers_.AddressOf(load), buffers_.AddressOf(store));
    };
    return source.kind == Buffer::Kind::kAuxiliary && source.shape == result.shape &&
           source.type == result.type &&
           std::ranges::none_of(LoadsOf(stage.CoreExpressions()), reads_operand) &&
           std::ranges::none_of(stage.Loads(), reads_elsewhere);
  }

  const Buffers& buffers_;
  std::map<int, std::multiset<size_t>> readers_;
  std::map<int, int> store_counts_;
};

}  // namespace

std::vector<TaskGroup> GroupIntoLaunches(std::vector<Task> tasks, const Buffers& buffers,
                                         const DeviceProfile& device, bool side_by_side) {
  std::vector<TaskGroup> launches;
  if (!side_by_side || device.Row().runs_groups_serially) {
    for (Task& task : tasks) launches.push_back({{std::move(task)}});
    return launches;
  }
  for (auto& [level, independent] : ByLevel(std::move(tasks), buffers)) {
    // Local memory has room for one prologue, so launches are kept apart by its first result.
    struct Open {
      std::optional<size_t> launch;
      size_t boundary = 0;
    };
    std::map<int, Open> by_prologue;
    for (Task& task : independent) {
      // A chain wants a work-group size of its own, and a trial of a scatter would lack what it updates.
      const Stage& first = task.stages.front();
      if (task.Prepares() || task.stages.size() > 1 || first.scan >= 0 || first.StandsAlone()) {
        launches.push_back({{std::move(task)}});
        continue;
      }
      auto& [open, boundary] =
          by_prologue[task.prologue.empty() ? -1 : task.prologue.front().stores.front().buffer];
      const size_t own = BoundaryOf(task, buffers).size();
      boundary += own;
      if (!open || launches[*open].size() == kMaxTasksInLaunch || boundary > MaxBoundaryBuffers(device)) {
        open = launches.size();
        launches.emplace_back();
        boundary = own;
      }
      launches[*open].push_back({std::move(task)});
    }
  }
  return launches;
}

void ReuseOperandsInPlace(std::vector<TaskGroup>& launches, const Buffers& buffers) {
  InPlaceFinder finder(launches, buffers);
  std::map<int, int> homes;
  const auto home_of = [&](int buffer) { return homes.contains(buffer) ? homes[buffer] : buffer; };
  ir::Rewriter renamer([&](const ir::Expr& expr) -> std::optional<ir::Expr> {
    if (expr->op != ir::Op::kLoad || !homes.contains(TensorOf(expr))) return std::nullopt;
    return buffers.Handle(home_of(TensorOf(expr)))(expr->operands);
  });
  for (size_t i = 0; i < launches.size(); ++i) {
    for (ScheduledTask& scheduled : launches[i]) {
      std::vector<Stage>& stages = scheduled.task.stages;
      for (Stage& stage : scheduled.task.prologue) stage.Rewrite(renamer);
      if (stages.size() == 1 && stages[0].scan < 0 && scheduled.task.prologue.empty()) {
        for (const auto& [result, operand] : finder.Find(stages[0], i)) homes[result] = home_of(operand);
      }
      for (Stage& stage : stages) {
        stage.Rewrite(renamer);
        for (Store& store : stage.stores) store.buffer = home_of(store.buffer);
      }
    }
  }
}

}  // namespace clfuse
