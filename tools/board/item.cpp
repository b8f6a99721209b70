#include "tools/board/item.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/ir/scalar.hpp"
#include "support/stopwatch.hpp"
#include "tuning/trial_data.hpp"

namespace clfuse::board {

Finding Attempt(std::string part, const std::function<Finding()>& find) {
  Finding finding;
  try {
    finding = find();
  } catch (const std::exception& error) {
    finding = {.verdict = Finding::Verdict::kFailed, .detail = error.what()};
  }
  finding.part = std::move(part);
  return finding;
}

TensorBytes SeededInputs(const ir::Graph& graph, size_t seed) {
  TensorBytes inputs;
  for (const int input : graph.Inputs()) {
    const ir::TensorNode& node = graph.Tensors()[static_cast<size_t>(input)];
    std::vector<std::byte>& elements = inputs.emplace_back(BytesOf(node.type, ir::ElementCount(node.shape)));
    FillSeeded(elements, node.type, seed * graph.Inputs().size() + inputs.size());
  }
  return inputs;
}

Finding Judge(const ir::Graph& graph, const TensorBytes& got, const TensorBytes& expected, bool fast_math) {
  Finding finding;
  double& worst = finding.figures["relative_error"];
  for (size_t i = 0; i < expected.size(); ++i) {
    const ir::DataType type = graph.Tensors()[static_cast<size_t>(graph.Outputs()[i])].type;
    if (!OutputsAgree(got[i], expected[i], type, fast_math)) finding.verdict = Finding::Verdict::kWrong;
    const double error = RelativeError(got[i], expected[i], type);
    if (error > worst || std::isnan(error)) worst = error;
  }
  return finding;
}

double RelativeError(const std::vector<std::byte>& got, const std::vector<std::byte>& expected,
                     ir::DataType type) {
  const auto number = [&](const std::vector<std::byte>& elements, size_t i) {
    const ir::Scalar value = ir::ReadElement(elements.data(), type, static_cast<int64_t>(i));
    return ValueTypeOf(type) == ir::ValueType::kFloat ? value.real : static_cast<double>(value.integer);
  };
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < expected.size() / SizeOf(type); ++i) {
    difference = std::hypot(difference, number(got, i) - number(expected, i));
    size = std::hypot(size, number(expected, i));
  }
  return difference == 0 ? 0 : difference / size;
}

std::vector<double> MediansInTurn(double seconds, const std::vector<std::function<void()>>& runs) {
  std::vector<std::vector<double>> times(runs.size());
  const Stopwatch all;
  for (int round = 0; round < 3 || (round < 200 && all.Microseconds() < seconds * 1e6); ++round) {
    for (size_t i = 0; i < runs.size(); ++i) {
      const Stopwatch one;
      runs[i]();
      times[i].push_back(one.Microseconds());
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::ranges::sort(each);
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

}  // namespace clfuse::board
