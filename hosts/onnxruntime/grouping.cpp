#include "hosts/onnxruntime/grouping.hpp"

#include <algorithm>
#include <set>

#include "hosts/onnxruntime/lowering.hpp"
#include "session/worth.hpp"

namespace clfuse::ort {
namespace {

constexpr const char* kChangesInLoop =
    "a value that decides its shape may change with every pass of the loop";
constexpr const char* kTooSmall =
    "its partition is too small to pay for the transfers to and from the device";

std::vector<size_t> Present(std::vector<size_t> tensors) {
  std::erase(tensors, kAbsent);
  return tensors;
}

std::vector<size_t> AllInputsOf(const NodeSpec& node) {
  return Present(ops::Joined(node.inputs, node.implicit_inputs));
}

std::vector<size_t> HostInputsOf(const NodeSpec& node) {
  std::vector<size_t> tensors;
  for (const size_t input : RuleFor(node).host_inputs) {
    if (input < node.inputs.size()) tensors.push_back(node.inputs[input]);
  }
  return Present(tensors);
}

// A node's level is the highest among its producers', and one more where it needs on the host what one of
// our nodes computes on the device. Our nodes of one level form a group.
class Grouper {
 public:
  Grouper(const Network& network, const DeviceInfo& device, const GroupingOptions& options)
      : network_(network),
        device_(device),
        options_(options),
        trial_(TryLowering(network, device.profile)),
        origins_(network.tensors.size()),
        group_of_(network.nodes.size(), kAbsent) {}

  Grouping Run() {
    std::map<size_t, std::vector<size_t>> levels;
    for (size_t node = 0; node < network_.nodes.size(); ++node) {
      Place(node);
      if (group_of_[node] != kAbsent) levels[group_of_[node]].push_back(node);
    }
    const std::map<size_t, size_t> transfers = TransferredBytes();

    Grouping grouping;
    for (auto& [level, nodes] : levels) {
      double work = 0;
      for (const size_t node : nodes) work += trial_.work[node];
      if (!options_.cpu_fallback || IsWorthRunning(work, transfers.at(level), device_)) {
        grouping.groups.push_back(std::move(nodes));
      } else {
        for (const size_t node : nodes) trial_.refusals[node] = kTooSmall;
      }
    }
    for (size_t node = 0; node < network_.nodes.size(); ++node) {
      const NodeSpec& spec = network_.nodes[node];
      if (trial_.refusals[node].empty()) continue;
      const std::string name = spec.name.empty() ? "" : '"' + spec.name + "\": ";
      grouping.declined.push_back({spec.type, name + trial_.refusals[node]});
    }
    return grouping;
  }

 private:
  struct Origin {
    size_t level = 0;
    bool ours = false;
    // Whether lowering its group can compute it, from constants, shapes and small inputs.
    bool foldable = false;
    // Whether it follows from constants and shapes alone.
    bool from_shapes = false;
  };

  bool IsFromShapes(size_t tensor) const {
    return network_.tensors[tensor].is_constant || origins_[tensor].from_shapes;
  }
  bool IsInGroup(size_t tensor, size_t level) const {
    return origins_[tensor].ours && origins_[tensor].level == level;
  }
  bool IsFoldable(size_t tensor, size_t level) const {
    const TensorSpec& spec = network_.tensors[tensor];
    if (IsInGroup(tensor, level)) return origins_[tensor].foldable;
    return spec.is_constant || (spec.HasFixedShape() && ir::ElementCount(*spec.shape) <= kMostHostElements);
  }

  bool Takes(size_t node) {
    const NodeSpec& spec = network_.nodes[node];
    if (spec.is_assigned || !trial_.refusals[node].empty()) return false;
    if (options_.in_loop &&
        !std::ranges::all_of(HostInputsOf(spec), [&](size_t t) { return IsFromShapes(t); }))
      trial_.refusals[node] = kChangesInLoop;
    return trial_.refusals[node].empty();
  }

  void Place(size_t node) {
    const NodeSpec& spec = network_.nodes[node];
    const std::vector<size_t> inputs = AllInputsOf(spec);
    Origin origin = {.ours = Takes(node)};
    for (const size_t tensor : inputs) {
      const bool leaves = origins_[tensor].ours && !origin.ours;
      origin.level = std::max(origin.level, origins_[tensor].level + (leaves ? 1 : 0));
    }
    if (origin.ours) {
      const auto on_device = [&](size_t t) { return IsInGroup(t, origin.level) && !origins_[t].foldable; };
      if (std::ranges::any_of(HostInputsOf(spec), on_device)) ++origin.level;
      const bool shapes = RuleFor(spec).reads_only_shapes;
      origin.foldable =
          shapes || std::ranges::all_of(inputs, [&](size_t t) { return IsFoldable(t, origin.level); });
      origin.from_shapes = shapes || std::ranges::all_of(inputs, [&](size_t t) { return IsFromShapes(t); });
      group_of_[node] = origin.level;
    }
    for (const size_t tensor : Present(spec.outputs)) origins_[tensor] = origin;
  }

  // Into and out of each group.
  std::map<size_t, size_t> TransferredBytes() const {
    std::set<std::pair<size_t, size_t>> crossings;  // A group and a tensor.
    const auto read = [&](size_t tensor, size_t group) {
      if (network_.tensors[tensor].is_constant || IsInGroup(tensor, group)) return;
      crossings.emplace(group, tensor);
      if (origins_[tensor].ours) crossings.emplace(origins_[tensor].level, tensor);
    };
    std::map<size_t, size_t> bytes;
    for (size_t node = 0; node < network_.nodes.size(); ++node) {
      bytes[group_of_[node]] = 0;
      for (const size_t tensor : AllInputsOf(network_.nodes[node])) read(tensor, group_of_[node]);
    }
    for (const size_t tensor : Present(network_.outputs)) read(tensor, kAbsent);
    for (const auto& [group, tensor] : crossings) bytes[group] += trial_.bytes[tensor];
    return bytes;
  }

  const Network& network_;
  const DeviceInfo& device_;
  GroupingOptions options_;
  Trial trial_;
  // By tensor.
  std::vector<Origin> origins_;
  // By node: its level, or kAbsent if it is not ours.
  std::vector<size_t> group_of_;
};

}  // namespace

Grouping GroupNodes(const Network& network, const DeviceInfo& device, const GroupingOptions& options) {
  return Grouper(network, device, options).Run();
}

}  // namespace clfuse::ort
