#include "compiler/capacity/host_arithmetic.hpp"

#include <set>

#include "compiler/ir/interpreter.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/scalar.hpp"

namespace clfuse {
namespace {

constexpr int64_t kMostElements = 64;

std::vector<ir::Expr> ProbesOf(const ir::Expr& value) {
  std::vector<ir::Expr> probes;
  ir::Visit({value}, [&](const ir::Expr& expr) {
    if (expr->op == ir::Op::kEqual) probes.push_back(expr->operands[0] <= expr->operands[1]);
    if (expr->op != ir::Op::kLoad) return;
    for (const ir::Expr& position : expr->operands) {
      if (!ir::LoadsOf({position}).empty()) probes.push_back(ToFloat(position) * ToFloat(position));
    }
  });
  return probes;
}

}  // namespace

HostNumbers HostArithmeticOf(ir::Graph graph, std::vector<int> read) {
  ir::Interpreter interpreter(graph);
  const auto elements_of = [&](int id) {
    const ir::TensorNode& tensor = graph.Tensors()[static_cast<size_t>(id)];
    const std::byte* const data = interpreter.Evaluate(id).data();
    std::vector<double> elements;
    for (int64_t position = 0; position < ir::ElementCount(tensor.shape); ++position) {
      const ir::Scalar element = ReadElement(data, tensor.type, position);
      const bool is_float = ValueTypeOf(tensor.type) == ir::ValueType::kFloat;
      elements.push_back(is_float ? double{element.real} : static_cast<double>(element.integer));
    }
    return elements;
  };

  HostNumbers numbers;
  std::set<int> seen;
  while (!read.empty()) {
    const int id = read.back();
    read.pop_back();
    if (!seen.insert(id).second) continue;
    std::ranges::copy(graph.SourcesOf(id), std::back_inserter(read));
    const ir::TensorNode tensor = graph.Tensors()[static_cast<size_t>(id)];
    if (ir::ElementCount(tensor.shape) > kMostElements) continue;
    int count = 0;
    numbers[{id, count++}] = elements_of(id);
    const auto* map = std::get_if<ir::Map>(&tensor.definition);
    for (const ir::Expr& probe : map != nullptr ? ProbesOf(map->value) : ir::Index()) {
      const auto value = [&](const ir::Index&) { return probe; };
      numbers[{id, count++}] = elements_of(graph.AddMap(tensor.shape, ir::DataType::kF32, value).id);
    }
  }
  return numbers;
}

}  // namespace clfuse
