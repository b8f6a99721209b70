#include "session/worth.hpp"

namespace clfuse {
namespace {

// Round figures: the decision matters only for partitions that are far from the threshold.
constexpr double kHostWorkPerNs = 20;
// One core reads and writes an element in the time of this many operations.
constexpr double kElementWork = 8;
// One launch and one wait.
constexpr double kRoundTripNs = 40'000;
constexpr double kSharedBytesPerNs = 8;
constexpr double kBusBytesPerNs = 4;

double WorkPerElement(const ir::Definition& definition) {
  if (const auto* product = std::get_if<ir::Contraction>(&definition))
    return 2 * static_cast<double>(ir::ElementCount(product->extents));
  if (const auto* reduction = std::get_if<ir::Reduction>(&definition))
    return 2 * static_cast<double>(ir::ElementCount(reduction->extents));
  // A map that only loads is a reshape or a transpose, often of weights.
  if (const auto* map = std::get_if<ir::Map>(&definition))
    return map->value->op == ir::Op::kLoad ? 0 : kElementWork;
  return 0;
}

}  // namespace

double HostWork(const ir::Graph& graph, size_t first) {
  double work = 0;
  for (const ir::TensorNode& tensor : std::span(graph.Tensors()).subspan(first))
    work += WorkPerElement(tensor.definition) * static_cast<double>(ir::ElementCount(tensor.shape));
  return work;
}

bool IsWorthRunning(double host_work, size_t transferred_bytes, const DeviceInfo& device) {
  const double bytes_per_ns = device.shares_host_memory ? kSharedBytesPerNs : kBusBytesPerNs;
  return host_work / kHostWorkPerNs > kRoundTripNs + static_cast<double>(transferred_bytes) / bytes_per_ns;
}

bool IsWorthRunning(const ir::Graph& graph, const DeviceInfo& device) {
  size_t bytes = 0;
  for (const std::vector<int>* boundary : {&graph.Inputs(), &graph.Outputs()}) {
    for (const int id : *boundary) {
      const ir::TensorNode& tensor = graph.Tensors()[static_cast<size_t>(id)];
      bytes += ir::BytesOf(tensor.type, ir::ElementCount(tensor.shape));
    }
  }
  return IsWorthRunning(HostWork(graph), bytes, device);
}

}  // namespace clfuse
