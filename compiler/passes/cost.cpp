#include "compiler/passes/cost.hpp"

#include <utility>

namespace clfuse {
namespace {

double WorkOfNode(const ir::Node& node, double rounding_work) {
  switch (node.op) {
    case ir::Op::kLiteral:
    case ir::Op::kParameter:
    case ir::Op::kVariable:
    case ir::Op::kPlaceholder:
    case ir::Op::kRoundToBfloat:
      return 0;
    case ir::Op::kLoad:
      return kLoadWork;
    case ir::Op::kDiv:
    case ir::Op::kSqrt:
    case ir::Op::kExp:
      return 8;
    case ir::Op::kPow:
    case ir::Op::kLog:
    case ir::Op::kSin:
    case ir::Op::kCos:
    case ir::Op::kErf:
    case ir::Op::kFmod:
    case ir::Op::kTanh:
      return 20;
    case ir::Op::kRoundToHalf:
      return rounding_work;
    default:
      // Most other integers are indices, which a whole vector shares.
      return node.type == ir::ValueType::kFloat ? 1 : 0.25;
  }
}

}  // namespace

Machine Machine::Of(const DeviceProfile& device) {
  return {device.Row().speeds, static_cast<double>(device.compute_units)};
}

double WorkOf(const std::vector<ir::Expr>& roots, double rounding_work) {
  double work = 0;
  Visit(roots, [&](const ir::Expr& expr) { work += WorkOfNode(*expr, rounding_work); });
  return work;
}

double ValueCount(const ir::Expr& expr, const Stage& stage) {
  double count = 1;
  int variable = 0;
  for (const ir::Shape& extents : {stage.shape, stage.Extents()}) {
    for (const int64_t extent : extents)
      count *= DependsOn(expr, variable++) ? static_cast<double>(extent) : 1;
  }
  return count;
}

double ProductCount(const Attention& attention, const Stage& stage) {
  return ValueCount(attention.query * attention.key, stage) +
         static_cast<double>(ir::ElementCount(stage.shape) * attention.keys);
}

double WorkOf(const Stage& stage) {
  if (const auto* attention = std::get_if<Attention>(&stage.core))
    return ProductCount(*attention, stage) * (2 * kLoadWork + 1);
  const double core = stage.IsMap() ? 0 : (WorkOf(stage.CoreExpressions()) + 1);
  const double stores = WorkOf(stage.StoredValues()) + kLoadWork * static_cast<double>(stage.stores.size());
  return static_cast<double>(ir::ElementCount(stage.shape)) *
         (core * static_cast<double>(ir::ElementCount(stage.Extents())) + stores);
}

double LaunchAloneNs(const Stage& stage, const Machine& machine) {
  const bool tiled =
      std::holds_alternative<ir::Contraction>(stage.core) || std::holds_alternative<Attention>(stage.core);
  return machine.launch_ns + machine.SpreadNs(WorkOf(stage) / (tiled ? machine.operand_reuse : 1));
}

double ProductNs(const Stage& stage, const DeviceProfile& device) {
  const double matrix_speedup = device.has_warpgroups ? 12 : 4;
  const Machine machine = Machine::Of(device);
  const auto* attention = std::get_if<Attention>(&stage.core);
  const ir::DataType operands =
      attention ? attention->operands : std::get<ir::Contraction>(stage.core).operands;
  const bool is_mma = device.has_matrix_instructions && operands == ir::DataType::kF16;
  return (LaunchAloneNs(stage, machine) - machine.launch_ns) / (is_mma ? matrix_speedup : 1);
}

size_t NodeCount(const std::vector<ir::Expr>& roots) {
  size_t count = 0;
  Visit(roots, [&](const ir::Expr& /*expr*/) { ++count; });
  return count;
}

size_t NodeCount(const Stage& stage) {
  return NodeCount(stage.CoreExpressions()) + NodeCount(stage.StoredValues());
}

std::set<int> BoundaryOf(const Stage& stage, const Buffers& buffers, std::set<int> others) {
  const auto add = [&](int id) {
    if (buffers[id].IsBoundary()) others.insert(id);
  };
  for (const ir::Expr& load : stage.Loads()) add(TensorOf(load));
  for (const Store& store : stage.stores) add(store.buffer);
  return others;
}

std::set<int> BoundaryOf(const Task& task, const Buffers& buffers, std::set<int> others) {
  for (const Stage& stage : task.AllStages()) others = BoundaryOf(stage, buffers, std::move(others));
  return others;
}

}  // namespace clfuse
