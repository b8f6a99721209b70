#include "hosts/onnxruntime/trial.hpp"

#include <algorithm>
#include <limits>

#include "compiler/compile.hpp"
#include "hosts/onnxruntime/lowering.hpp"
#include "session/worth.hpp"

namespace clfuse::ort {
namespace {

// One batch, a picture of the usual size, and a short sequence.
Shape TypicalShape(const TensorSpec& tensor) {
  Shape shape = tensor.shape.value_or(Shape{-1, -1});
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0) shape[axis] = axis == 0 ? 1 : shape.size() == 4 && axis >= 2 ? 224 : 64;
  }
  return shape;
}

class TrialLowering {
 public:
  TrialLowering(const Network& network, const DeviceProfile& device)
      : network_(network), device_(device), guessed_(network.tensors.size()) {
    trial_.bytes.resize(network.tensors.size());
  }

  Trial Run() {
    for (const NodeSpec& node : network_.nodes) {
      std::string& refusal = trial_.refusals.emplace_back();
      double& work = trial_.work.emplace_back();
      try {
        if (!node.is_assigned) work = Try(node);
      } catch (const Unsupported& error) {
        refusal = error.what();
      }
    }
    return std::move(trial_);
  }

 private:
  double Try(const NodeSpec& node) {
    const Rule& rule = RuleFor(node);
    for (const size_t tensor : ops::Joined(node.inputs, node.outputs)) {
      if (tensor != kAbsent) ElementOf(network_.tensors[tensor]);
    }
    if (!device_.has_long) RequireNarrowTypes(node, rule);
    const bool guessed = PrepareInputs(node, rule);
    const size_t first = graph_.Tensors().size();
    try {
      lowering_.Lower(node);
      for (const size_t tensor : node.outputs) {
        if (tensor == kAbsent) continue;
        guessed_[tensor] = guessed;
        Measure(tensor);
      }
    } catch (const Refusal&) {
      throw;
    } catch (const Unsupported&) {
      if (!guessed) throw;
      return std::numeric_limits<double>::infinity();
    }
    if (!device_.has_long) RequireFitsAlone(node);
    return HostWork(graph_, first);
  }

  // Stands in for those that were not lowered. Returns whether anything that decides shapes is a guess.
  bool PrepareInputs(const NodeSpec& node, const Rule& rule) {
    bool guessed = false;
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      const size_t tensor = node.inputs[input];
      if (tensor == kAbsent) continue;
      if (!lowering_.Has(tensor)) {
        lowering_.AddInput(tensor, TypicalShape(network_.tensors[tensor]));
        guessed_[tensor] = !network_.tensors[tensor].HasFixedShape();
      }
      Measure(tensor);
      const bool unknown = std::ranges::count(rule.host_inputs, input) > 0 && !IsKnown(tensor);
      guessed = guessed || guessed_[tensor] || unknown;
    }
    return guessed;
  }

  void Measure(size_t tensor) {
    const Value& value = lowering_.ValueOf(tensor);
    trial_.bytes[tensor] = ir::BytesOf(value.stored.type, value.Count());
    Require(guessed_[tensor] || trial_.bytes[tensor] <= device_.max_allocation_bytes,
            "{} has {} bytes; the device's largest buffer has {}", value.name, trial_.bytes[tensor],
            device_.max_allocation_bytes);
  }

  bool IsKnown(size_t tensor) {
    return lowering_.Has(tensor) && lowering_.GetBuilder().IsKnown(lowering_.ValueOf(tensor));
  }

  // These two are for a device without 64-bit integers. Only host inputs, which never reach it, may have
  // them.
  void RequireNarrowTypes(const NodeSpec& node, const Rule& rule) const {
    std::vector<size_t> tensors = ops::Joined(node.inputs, node.outputs);
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i] == kAbsent || (i < node.inputs.size() && std::ranges::count(rule.host_inputs, i) > 0))
        continue;
      const TensorSpec& tensor = network_.tensors[tensors[i]];
      Require(ValueTypeOf(Type(ElementOf(tensor)).Storage()) != ir::ValueType::kLong,
              "\"{}\" needs 64-bit integers, which the device lacks", tensor.name);
    }
  }

  // An operator may also need them inside, as for a long sum.
  void RequireFitsAlone(const NodeSpec& node) {
    ir::Graph graph;
    NetworkLowering alone(network_, graph);
    for (const size_t tensor : node.inputs) {
      if (tensor == kAbsent || alone.Has(tensor)) continue;
      if (IsKnown(tensor)) return;  // It may be a host input, whose elements the node alone would lack.
      alone.AddInput(tensor, lowering_.ValueOf(tensor).Extents());
    }
    alone.Lower(node);
    for (const size_t tensor : node.outputs) {
      if (tensor != kAbsent) alone.GetBuilder().Output(alone.ValueOf(tensor));
    }
    RequireDeviceFits(graph, device_);
  }

  const Network& network_;
  const DeviceProfile& device_;
  ir::Graph graph_;
  NetworkLowering lowering_{network_, graph_};
  std::vector<bool> guessed_;
  Trial trial_;
};

}  // namespace

Trial TryLowering(const Network& network, const DeviceProfile& device) {
  return TrialLowering(network, device).Run();
}

}  // namespace clfuse::ort
