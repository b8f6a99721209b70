#include "hosts/onnxruntime/lowering.hpp"

#include <algorithm>
#include <ranges>

#include "compiler/ir/tracing.hpp"
#include "ops/conversion.hpp"
#include "ops/join.hpp"

namespace clfuse::ort {
namespace {

bool IsShapeSized(const Value& value) {
  return value.Count() <= kMostHostElements && !value.type.IsQuantized() && BitsOf(value.type.element) >= 8;
}

OutputPlan PlanOutput(ops::Builder& builder, const Value& value, const TensorSpec& tensor) {
  OutputPlan plan = {value.Extents(), tensor.Bytes(value.Extents())};
  const ir::Definition& definition = builder.Graph().Tensors()[value.stored.id].definition;
  const auto* constant = std::get_if<ir::Constant>(&definition);
  if (constant != nullptr && IsShapeSized(value) && value.stored.type == value.type.PackedStorage()) {
    const auto copy =
        std::make_shared<std::string>(static_cast<const char*>(constant->data.get()), plan.bytes);
    plan.known = {copy, copy->data()};
  } else {
    builder.Output(ConvertTo(builder, value, ElementOf(tensor)));
  }
  return plan;
}

}  // namespace

void NetworkLowering::Define(size_t tensor, const Value& value) {
  values_[tensor] = value.Named('"' + network_.tensors[tensor].name + '"');
}

void NetworkLowering::AddInput(size_t tensor, Shape shape) {
  Define(tensor, builder_.Input(std::move(shape), ElementOf(network_.tensors[tensor])));
}

void NetworkLowering::AddConstant(size_t tensor, Shape shape, std::shared_ptr<const void> data) {
  Define(tensor, builder_.Constant(std::move(shape), ElementOf(network_.tensors[tensor]), std::move(data)));
}

const Value& NetworkLowering::ValueOf(size_t tensor) {
  const TensorSpec& spec = network_.tensors[tensor];
  Require(Has(tensor), "\"{}\" is read before it is computed", spec.name);
  if (!values_[tensor]) AddConstant(tensor, *spec.shape, spec.data);
  return *values_[tensor];
}

void NetworkLowering::Lower(const NodeSpec& node) {
  const Rule& rule = RuleFor(node);
  // Where a class of shapes fails, the log names the layer, and that must tell its operator.
  builder_.Graph().BeginLayer(node.name.empty() || ir::Tracing::IsOn() ? node.Title() : node.name);
  std::vector<std::optional<Value>> inputs;
  for (const size_t tensor : node.inputs)
    inputs.push_back(tensor == kAbsent ? std::nullopt : std::optional(ValueOf(tensor)));
  const std::vector<Value> results =
      rule.lower(Node(builder_, network_, node, std::move(inputs), checks_)).values;

  for (size_t output = 0; output < node.outputs.size(); ++output) {
    const size_t tensor = node.outputs[output];
    if (tensor == kAbsent) continue;
    if (output >= results.size()) Fail<Refusal>("output {} is not supported", output);
    Value value = results[output];
    if (!value.type.IsQuantized()) value = ConvertTo(builder_, value, ElementOf(network_.tensors[tensor]));
    Define(tensor, IsShapeSized(value) ? builder_.Folded(value) : value);
  }
}

std::vector<InputRole> InputRolesOf(const Network& network) {
  std::vector<bool> on_host(network.tensors.size());
  const auto is_on_host = [&](size_t tensor) { return tensor != kAbsent && on_host[tensor]; };
  for (const NodeSpec& node : std::views::reverse(network.nodes)) {
    const Rule& rule = RuleFor(node);
    const bool all = !rule.reads_only_shapes && std::ranges::any_of(node.outputs, is_on_host);
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      if (node.inputs[input] != kAbsent && (all || std::ranges::count(rule.host_inputs, input) > 0))
        on_host[node.inputs[input]] = true;
    }
  }
  std::vector<InputRole> roles;
  for (const size_t tensor : network.inputs) {
    const InputRole role = on_host[tensor] ? InputRole::kKey : InputRole::kDevice;
    roles.push_back(network.tensors[tensor].is_constant ? InputRole::kNone : role);
  }
  return roles;
}

LoweredPartition LowerPartition(const Network& network, const InputSignature& signature) {
  LoweredPartition lowered;
  NetworkLowering lowering(network, lowered.graph);
  const std::vector<InputRole> roles = InputRolesOf(network);
  size_t key_offset = 0;
  for (size_t input = 0; input < roles.size(); ++input) {
    const size_t tensor = network.inputs[input];
    const Shape& shape = signature.shapes.at(input);
    if (roles[input] == InputRole::kDevice) lowering.AddInput(tensor, shape);
    if (roles[input] != InputRole::kKey) continue;
    const auto bytes =
        std::make_shared<std::string>(signature.key, key_offset, network.tensors[tensor].Bytes(shape));
    lowering.AddConstant(tensor, shape, {bytes, bytes->data()});
    key_offset += bytes->size();
  }

  for (const NodeSpec& node : network.nodes) {
    try {
      lowering.Lower(node);
    } catch (const Unsupported& error) {
      Fail<Unsupported>("{}: {}", node.Title(), error.what());
    }
  }

  RunPlan plan;
  for (const size_t tensor : network.outputs)
    plan.outputs.push_back(
        PlanOutput(lowering.GetBuilder(), lowering.ValueOf(tensor), network.tensors[tensor]));
  std::vector<Value> flags;
  for (const RunCheck& check : lowering.Checks()) {
    flags.push_back(check.failed);
    plan.failures.push_back(check.message);
  }
  if (!flags.empty()) lowering.GetBuilder().Output(Stack(lowering.GetBuilder(), flags, 0, Element::kBool));
  // Four-bit outputs are packed into another shape.
  const auto is_plain = [&](size_t output) {
    return !plan.outputs[output].known && BitsOf(ElementOf(network.tensors[network.outputs[output]])) >= 8;
  };
  if (std::ranges::all_of(std::views::iota(size_t{0}, plan.outputs.size()), is_plain)) {
    lowered.notes_for = [&network, failures = plan.failures](const std::vector<Shape>& shapes) {
      RunPlan other = {{}, failures};
      for (size_t output = 0; output < network.outputs.size(); ++output)
        other.outputs.push_back(
            {shapes[output], network.tensors[network.outputs[output]].Bytes(shapes[output])});
      return other;
    };
  }
  lowered.host_notes = std::move(plan);
  return lowered;
}

}  // namespace clfuse::ort
