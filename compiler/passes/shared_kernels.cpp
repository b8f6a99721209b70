#include "compiler/passes/shared_kernels.hpp"

#include <map>
#include <set>

#include "compiler/passes/cost.hpp"

namespace clfuse {
namespace {

constexpr size_t kFewestShapes = 12;

// The stage's arithmetic, without that of its indices.
std::vector<ir::Op> OperationsOf(const Stage& stage) {
  std::vector<ir::Op> operations;
  Visit(stage.StoredValues(), [&](const ir::Expr& expr) {
    if (expr->op == ir::Op::kLoad || expr->type == ir::ValueType::kFloat) operations.push_back(expr->op);
  });
  return operations;
}

}  // namespace

void ShareKernelsOfTinyMaps(std::vector<Task>& tasks, const DeviceProfile& device) {
  struct Alike {
    std::vector<Task*> tasks;
    std::set<ir::Shape> shapes;
  };
  const Machine machine = Machine::Of(device);
  std::map<std::vector<ir::Op>, Alike> by_operations;
  for (Task& task : tasks) {
    const Stage& stage = task.stages.front();
    if (task.stages.size() > 1 || !stage.IsMap() || stage.scan >= 0) continue;
    if (!task.Prepares() && machine.SpreadNs(WorkOf(stage)) > machine.launch_ns / 8) continue;
    Alike& alike = by_operations[OperationsOf(stage)];
    alike.tasks.push_back(&task);
    alike.shapes.insert(stage.shape);
  }
  for (const auto& [operations, alike] : by_operations) {
    for (Task* task : alike.tasks) task->sizes_are_arguments = alike.shapes.size() >= kFewestShapes;
  }
}

}  // namespace clfuse
