#include "compiler/passes/prologues.hpp"

#include <algorithm>
#include <map>

#include "compiler/passes/cost.hpp"
#include "compiler/schedule/matrix_view.hpp"

namespace clfuse {
namespace {

constexpr size_t kMostReaders = 4;
// Every work-group repeats the prologue for its rows, and a compute unit has about this many work-groups.
constexpr double kGroupsPerUnit = 3;
// A tile with fewer rows than this would read the weights too often.
constexpr int64_t kLeastTileRows = 16;

bool IsPlain(const Stage& stage) {
  return stage.scan < 0 && !stage.prepares && !stage.StandsAlone() && stage.lengths.empty();
}

bool IsInRow(const ir::Expr& address, const Buffer& buffer, const ir::Expr& row, int64_t rows) {
  const int64_t elements = ir::ElementCount(buffer.shape);
  return elements % rows == 0 && Same(FloorDiv(address, elements / rows), row);
}

class PrologueFolder {
 public:
  PrologueFolder(std::vector<Task>& tasks, const Buffers& buffers, const DeviceProfile& device)
      : buffers_(buffers), device_(device) {
    for (Task& task : tasks) {
      for (const int id : task.Reads()) readers_[id].insert(&task);
      for (const int id : task.Writes()) ++writer_counts_[id];
    }
  }

  // Leaves `source` without stages, if it succeeds.
  void TryToFold(Task& source, const std::function<bool(const Task&)>& is_schedulable) {
    if (!CanBePrologue(source)) return;
    const std::vector<int> results = source.Writes();
    std::set<Task*> readers;
    for (const int id : results) readers.insert(readers_[id].begin(), readers_[id].end());
    readers.erase(&source);
    if (readers.size() > kMostReaders) return;

    std::vector<Task> folded;
    double busy_ns = 0;
    for (const Task* reader : readers) {
      if (!ReadsOwnRows(*reader, results, source.rows)) return;
      busy_ns += ProductNs(reader->stages.front(), device_);
      Task& task = folded.emplace_back(*reader);
      task.prologue = source.stages;
      if (PrologueRowBytes(task, buffers_) * std::min(source.rows, kLeastTileRows) >
              MostPrologueBytes(device_) ||
          BoundaryOf(task, buffers_).size() > MaxBoundaryBuffers(device_)) {
        return;
      }
    }
    if (busy_ns > device_.Row().speeds.launch_ns || !std::ranges::all_of(folded, is_schedulable)) return;

    for (Task* reader : readers) reader->prologue = source.stages;
    source.stages.clear();
  }

 private:
  bool CanBePrologue(const Task& task) {
    const auto reduces = [](const Stage& stage) { return std::holds_alternative<ir::Reduction>(stage.core); };
    if (std::ranges::none_of(task.stages, reduces) || !std::ranges::all_of(task.stages, IsPlain))
      return false;
    double work = 0;
    for (const Stage& stage : task.stages) {
      work += WorkOf(stage);
      const ir::Expr row = FloorDiv(Flatten(ir::Variables(stage.shape), stage.shape),
                                    ir::ElementCount(stage.shape) / task.rows);
      for (const Store& store : stage.stores) {
        const Buffer& buffer = buffers_[store.buffer];
        if (buffer.kind != Buffer::Kind::kAuxiliary || writer_counts_[store.buffer] > 1 ||
            !IsInRow(buffers_.AddressOf(store), buffer, row, task.rows)) {
          return false;
        }
      }
    }
    const double tile_work =
        work * static_cast<double>(std::min(task.rows, kLeastTileRows)) / static_cast<double>(task.rows);
    return kGroupsPerUnit * tile_work / device_.Row().speeds.work_per_ns < device_.Row().speeds.launch_ns;
  }

  bool ReadsOwnRows(const Task& reader, const std::vector<int>& results, int64_t rows) const {
    if (reader.stages.size() != 1 || !reader.prologue.empty()) return false;
    const Stage& stage = reader.stages.front();
    if (!IsPlain(stage) || !std::holds_alternative<ir::Contraction>(stage.core)) return false;
    const MatrixView view(stage);
    if (view.Batches() != 1 || view.M() != rows) return false;
    const ir::Expr row = ir::Variable(kStepVariable + 1, rows);
    ir::Rewriter binder(view.Bind(0, row, ir::Variable(kStepVariable + 2, view.N()),
                                  ir::Variable(kStepVariable + 3, view.K())));
    return std::ranges::all_of(stage.Loads(), [&](const ir::Expr& load) {
      return !std::ranges::binary_search(results, TensorOf(load)) ||
             IsInRow(buffers_.AddressOf(binder(load)), buffers_[TensorOf(load)], row, rows);
    });
  }

  const Buffers& buffers_;
  const DeviceProfile& device_;
  std::map<int, std::set<Task*>> readers_;
  std::map<int, int> writer_counts_;
};

}  // namespace

int64_t PrologueRowBytes(const Task& task, const Buffers& buffers) {
  if (task.prologue.empty()) return 0;
  size_t bytes = 0;
  for (const int id : Task{task.prologue}.Writes()) bytes += buffers[id].Bytes();
  return static_cast<int64_t>(bytes) / MatrixView(task.stages.front()).M();
}

void FoldIntoPrologues(std::vector<Task>& tasks, const Buffers& buffers, const DeviceProfile& device,
                       const std::function<bool(const Task&)>& is_schedulable) {
  if (device.Row().runs_groups_serially || !device.Row().has_fast_local_memory) return;
  PrologueFolder folder(tasks, buffers, device);
  for (Task& task : tasks) folder.TryToFold(task, is_schedulable);
  std::erase_if(tasks, [](const Task& task) { return task.stages.empty(); });
}

}  // namespace clfuse
