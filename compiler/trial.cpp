#include "compiler/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/codegen/assemble.hpp"
#include "compiler/schedule/tile_cost.hpp"

namespace clfuse {

std::string KeyOf(const Task& task, const ScheduleContext& context) {
  std::string content = fmt::format("{} {} {} {:.2f} {}", task.rows, task.steps, context.group_size,
                                    context.share, context.fast_math);
  std::map<int, int> numbers;
  const auto renumber = [&](int id) {
    const Buffer& buffer = context.buffers[id];
    const auto [number, is_new] = numbers.emplace(id, numbers.size());
    if (is_new)
      content +=
          fmt::format(" {}[{}]{}", NameOf(buffer.type), fmt::join(buffer.shape, ","), buffer.IsFixed());
    return number->second;
  };
  ir::Rewriter anonymizer([&](const ir::Expr& expr) -> std::optional<ir::Expr> {
    if (expr->op == ir::Op::kParameter) return Convert(ir::Parameter(0), expr->type);
    if (expr->op == ir::Op::kRoundToHalf) return expr->operands[0];
    if (expr->op != ir::Op::kLoad) return std::nullopt;
    return Load(renumber(TensorOf(expr)), context.buffers[TensorOf(expr)].type, expr->operands);
  });
  for (Stage& stage : task.AllStages()) {
    stage.Rewrite(anonymizer);
    content += fmt::format(" [{}][{}]", fmt::join(stage.shape, ","), fmt::join(stage.Extents(), ","));
    for (const ir::Expr& operand : stage.CoreExpressions()) content += ToHex(operand->digest);
    for (const Store& store : stage.stores) {
      content += ToHex(store.value->digest) + ToHex(context.buffers.AddressOf(store)->digest);
      content += std::to_string(renumber(store.buffer));
    }
  }

  const Stage& first = task.stages.front();
  const std::string hash = ToHex(Hash(content)).substr(0, 16);
  if (task.stages.size() > 1 || !std::holds_alternative<ir::Contraction>(first.core)) {
    return fmt::format("{}_{}_{}",
                       first.IsMap()                                   ? "map"
                       : std::holds_alternative<Attention>(first.core) ? "attention"
                                                                       : "rows",
                       fmt::join(first.shape, "x"), hash);
  }
  const TileProblem problem = TileProblem::Of(first, context.buffers);
  return fmt::format("contract_{}x{}x{}x{}_{}", problem.batches, problem.m, problem.n, problem.k, hash);
}

Plan TrialPlan(const TaskGroup& trial, const std::vector<TaskGroup>& earlier,
               const ScheduleContext& context) {
  Task whole;
  whole.prologue = trial.front().task.prologue;
  for (const ScheduledTask& part : trial)
    std::ranges::copy(part.task.stages, std::back_inserter(whole.stages));
  const std::vector<int> reads = whole.Reads();
  std::set<int> needed(reads.begin(), reads.end());
  std::vector<TaskGroup> launches{trial};
  for (auto launch = earlier.rbegin(); launch != earlier.rend(); ++launch) {
    const Task& task = launch->front().task;
    if (!task.Prepares() || std::ranges::none_of(task.Writes(), [&](int id) { return needed.contains(id); }))
      continue;
    for (const int id : task.Reads()) needed.insert(id);
    launches.insert(launches.begin(), *launch);
  }

  static const std::vector<std::string> kNoLayers;
  Interface interface { {}, whole.Writes(), kNoLayers };
  const auto is_private = [&](int id) { return trial.front().task.private_buffers.contains(id); };
  std::erase_if(interface.outputs, is_private);
  Buffers buffers = context.buffers;
  WidenHalves(buffers, context.device);
  for (const int id : interface.outputs) buffers[id].kind = Buffer::Kind::kOutput;
  for (const int id : reads) {
    if (buffers[id].IsFixed() || is_private(id) || std::ranges::binary_search(interface.outputs, id))
      continue;
    buffers[id].kind = Buffer::Kind::kInput;
    interface.inputs.push_back(id);
  }
  for (TaskGroup& launch : launches) {
    for (ScheduledTask& part : launch) {
      for (Stage& stage : part.task.stages) stage.layers.clear();
      for (Stage& stage : part.task.prologue) stage.layers.clear();
    }
  }
  return Assemble(launches, std::move(buffers), interface, context.device, context.fast_math);
}

}  // namespace clfuse
