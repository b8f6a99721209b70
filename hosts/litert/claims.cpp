#include "hosts/litert/claims.hpp"

#include <algorithm>
#include <array>

#include "compiler/compile.hpp"
#include "hosts/litert/lowering.hpp"

namespace clfuse::litert {
namespace {

using Refusals = std::map<size_t, std::string>;

// A converter writes 1 for a free extent, which a window may not fit. These suit a picture and a sound,
// and every usual stride divides them.
constexpr std::array<int64_t, 2> kPlausibleExtents = {256, 1 << 15};

// The batch stays as it is.
ir::Shape PlausibleShape(const TensorInfo& info, int64_t extent) {
  ir::Shape shape = info.shape;
  for (size_t axis = shape.size() > 1 ? 1 : 0; axis < shape.size() && info.signature.size() == shape.size();
       ++axis) {
    if (info.signature[axis] < 0 && shape[axis] <= 1) shape[axis] = extent;
  }
  return shape;
}

void RequireDeviceComputes(Lowering& lowering, const Operator& op, const DeviceProfile& device) {
  if (device.has_long) return;
  ir::Graph graph = lowering.Builder().Graph();
  for (const int tensor : op.outputs) graph.AddOutput(lowering.Read(tensor, "an output").stored);
  RequireDeviceFits(graph, device);
}

Refusals TryLowering(const Subgraph& subgraph, const DeviceProfile& device,
                     const std::function<ir::Shape(const TensorInfo&)>& shape_of) {
  Lowering lowering(subgraph, [&](int tensor) { return shape_of(subgraph.tensors.at(tensor)); });
  Refusals refusals;
  for (size_t place = 0; place < subgraph.operators.size(); ++place) {
    const Operator& op = subgraph.operators[place];
    try {
      lowering.Lower(op);
      RequireDeviceComputes(lowering, op, device);
    } catch (const Unsupported& error) {
      lowering.Forget(op);
      refusals[place] = error.what();
    }
  }
  return refusals;
}

void FindFolded(const Subgraph& subgraph, Claims& claims) {
  const auto is_fixed = [&](int tensor) {
    return tensor == abi::kAbsentTensor || subgraph.tensors.at(tensor).IsConstant() ||
           claims.folded.contains(tensor);
  };
  for (size_t place = 0; place < subgraph.operators.size(); ++place) {
    const Operator& op = subgraph.operators[place];
    if (claims.refusals.contains(place) || !std::ranges::all_of(op.inputs, is_fixed)) continue;
    for (const int tensor : op.outputs) claims.folded[tensor] = place;
  }
}

// The host makes such weights once, where we would download them in every run.
void LeaveHostsWeights(const Subgraph& subgraph, Claims& claims) {
  for (size_t place = subgraph.operators.size(); place-- > 0;) {
    if (!claims.refusals.contains(place)) continue;
    for (const int tensor : subgraph.operators[place].inputs) {
      if (const auto maker = claims.folded.find(tensor); maker != claims.folded.end())
        claims.refusals.emplace(maker->second, "it makes a constant for a node that is left to the host");
    }
  }
}

}  // namespace

Claims Claim(const Subgraph& subgraph, const DeviceProfile& device) {
  Claims claims;
  claims.refusals = TryLowering(subgraph, device, &TensorInfo::shape);
  for (const int64_t extent : kPlausibleExtents) {
    const auto resized = [&](const TensorInfo& info) { return PlausibleShape(info, extent); };
    const auto is_placeholder = [&](const TensorInfo& info) { return resized(info) != info.shape; };
    if (claims.refusals.empty() || std::ranges::none_of(subgraph.tensors, is_placeholder)) break;
    Refusals when_resized = TryLowering(subgraph, device, resized);
    if (when_resized.size() < claims.refusals.size()) claims.refusals = std::move(when_resized);
  }
  FindFolded(subgraph, claims);
  LeaveHostsWeights(subgraph, claims);
  return claims;
}

}  // namespace clfuse::litert
