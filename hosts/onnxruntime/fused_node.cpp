#include "hosts/onnxruntime/fused_node.hpp"

#include <cstring>

namespace clfuse::ort {

FusedNode::FusedNode(const std::shared_ptr<Model>& model, Network network, bool inputs_are_checked)
    : OrtNodeComputeInfo{},
      network_(std::move(network)),
      roles_(InputRolesOf(network_)),
      partition_(model, [this](const InputSignature& signature) { return Lower(signature); }) {
  ort_version_supported = kApiVersion;
  CreateState = [](OrtNodeComputeInfo* self, OrtNodeComputeContext*, void** state) {
    return Guarded([&] { *state = self; });
  };
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) {
    return Guarded([&] { static_cast<FusedNode*>(self)->Run(context); });
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};

  const std::optional<InputSignature> fixed = FixedSignature();
  if (fixed) partition_.For(*fixed);
  if (fixed && inputs_are_checked) {
    network_.nodes.clear();
    for (TensorSpec& tensor : network_.tensors) tensor.data.reset();
  } else {
    constants_.emplace(network_, CacheFolder(model->GetOptions()));
  }
  if (!fixed) PrepareShapes();
}

void FusedNode::PrepareShapes() {
  std::vector<DeclaredInput> inputs;
  std::string identity;
  for (size_t input = 0; input < roles_.size(); ++input) {
    const TensorSpec& tensor = network_.tensors[network_.inputs[input]];
    if (roles_[input] == InputRole::kKey) return;
    inputs.push_back({tensor.name, tensor.shape.value_or(Shape{-1}), tensor.dimensions});
  }
  for (const NodeSpec& node : network_.nodes) identity += node.Title();
  for (const TensorSpec& tensor : network_.tensors)
    identity += tensor.name + tensor.type_name + ops::Describe(tensor.shape.value_or(Shape()));
  partition_.Prepare(identity, inputs, "");
  if (constants_were_read_.exchange(false) && constants_) constants_->Evict();
}

std::optional<InputSignature> FusedNode::FixedSignature() const {
  InputSignature signature;
  for (size_t input = 0; input < roles_.size(); ++input) {
    const TensorSpec& tensor = network_.tensors[network_.inputs[input]];
    if (roles_[input] == InputRole::kKey || !tensor.HasFixedShape()) return std::nullopt;
    signature.shapes.push_back(*tensor.shape);
  }
  return signature;
}

LoweredPartition FusedNode::Lower(const InputSignature& signature) {
  Require(!network_.nodes.empty(), "the inputs do not have the fixed shapes that the model declares");
  constants_were_read_ = true;
  return LowerPartition(network_, signature);
}

std::shared_ptr<Instance> FusedNode::InstanceFor(const InputSignature& signature) {
  std::shared_ptr<Instance> instance = partition_.For(signature);
  if (constants_were_read_.exchange(false) && constants_) constants_->Evict();
  return instance;
}

void FusedNode::Run(OrtKernelContext* context) {
  InputSignature signature;
  std::vector<HostInput> inputs;
  for (size_t input = 0; input < roles_.size(); ++input) {
    const TensorSpec& tensor = network_.tensors[network_.inputs[input]];
    const auto* value = Ask<const OrtValue*>(Api().KernelContext_GetInput, context, input);
    Require(value != nullptr, "the input \"{}\" is missing", tensor.name);
    ONNXTensorElementDataType type{};
    const int64_t* extents = nullptr;
    size_t rank = 0;
    Check(Api().GetTensorElementTypeAndShapeDataReference(value, &type, &extents, &rank));
    signature.shapes.emplace_back(extents, extents + rank);
    const HostInput data = {Ask<const void*>(Api().GetTensorData, value),
                            Ask<size_t>(Api().GetTensorSizeInBytes, value)};
    if (roles_[input] == InputRole::kDevice) inputs.push_back(data);
    if (roles_[input] == InputRole::kKey)
      signature.key.append(static_cast<const char*>(data.data), data.bytes);
  }

  const std::shared_ptr<Instance> instance = InstanceFor(signature);
  const auto& [plans, failures] = instance->HostNotes<RunPlan>();
  std::vector<HostOutput> outputs;
  for (size_t output = 0; output < plans.size(); ++output) {
    const OutputPlan& plan = plans[output];
    auto* value =
        Ask<OrtValue*>(Api().KernelContext_GetOutput, context, output, plan.shape.data(), plan.shape.size());
    void* data = Ask<void*>(Api().GetTensorMutableData, value);
    if (!plan.known) outputs.push_back({data, plan.bytes});
    if (plan.known && plan.bytes > 0) std::memcpy(data, plan.known.get(), plan.bytes);
  }
  std::vector<uint8_t> failed(failures.size());
  if (!failed.empty()) outputs.push_back({failed.data(), failed.size()});
  if (!outputs.empty()) instance->Run(inputs, outputs);
  for (size_t check = 0; check < failed.size(); ++check) Require(failed[check] == 0, "{}", failures[check]);
}

}  // namespace clfuse::ort
