#include "hosts/onnxruntime/fused_node.hpp"

#include <malloc.h>

namespace clfuse::ort {
namespace {

std::vector<DeviceBuffer*> BuffersOf(const std::vector<TensorMemory::Loan>& loans) {
  std::vector<DeviceBuffer*> buffers;
  for (const TensorMemory::Loan& loan : loans) buffers.push_back(loan->Buffer());
  return buffers;
}

}  // namespace

FusedNode::FusedNode(std::shared_ptr<BufferPool> pool, Network network, bool inputs_are_checked)
    : OrtNodeComputeInfo{},
      pool_(std::move(pool)),
      network_(std::move(network)),
      roles_(InputRolesOf(network_)),
      partition_(pool_->GetModel(), [this](const InputSignature& signature) { return Lower(signature); }) {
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
    constants_.emplace(network_, CacheFolder(pool_->GetModel()->GetOptions()));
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
  // ONNX Runtime has freed its own copy of the weights by now, but the C library would keep those pages.
  if (!has_run_.exchange(true)) malloc_trim(0);
  return instance;
}

std::vector<TensorMemory::Loan> FusedNode::ReadInputs(OrtKernelContext* context,
                                                      InputSignature& signature) const {
  std::vector<TensorMemory::Loan> inputs;
  for (size_t input = 0; input < roles_.size(); ++input) {
    const TensorSpec& tensor = network_.tensors[network_.inputs[input]];
    const auto* value = Ask<const OrtValue*>(Api().KernelContext_GetInput, context, input);
    Require(value != nullptr, "the input \"{}\" is missing", tensor.name);
    ONNXTensorElementDataType type{};
    const int64_t* extents = nullptr;
    size_t rank = 0;
    Check(Api().GetTensorElementTypeAndShapeDataReference(value, &type, &extents, &rank));
    signature.shapes.emplace_back(extents, extents + rank);
    if (roles_[input] == InputRole::kDevice) inputs.push_back(BufferOf(value, *pool_));
    if (roles_[input] != InputRole::kKey) continue;
    std::string elements(BytesOf(value), 0);
    ReadContents(value, elements.data());
    signature.key += elements;
  }
  return inputs;
}

void FusedNode::Execute(Instance& instance, const std::vector<TensorMemory::Loan>& inputs,
                        std::vector<TensorMemory::Loan> outputs) const {
  const std::vector<std::string>& failures = instance.HostNotes<RunPlan>().failures;
  if (!failures.empty()) outputs.push_back(pool_->ForOutput(failures.size()));
  if (outputs.empty()) return;
  Model& model = *pool_->GetModel();
  const auto lock = model.LockQueue();
  instance.Enqueue(BuffersOf(inputs), BuffersOf(outputs));
  model.Memory()->GetQueue().Wait();

  std::vector<uint8_t> failed(failures.size());
  if (!failed.empty()) outputs.back()->Read(failed.data(), failed.size());
  for (size_t check = 0; check < failed.size(); ++check) Require(failed[check] == 0, "{}", failures[check]);
}

void FusedNode::Run(OrtKernelContext* context) {
  InputSignature signature;
  const std::vector<TensorMemory::Loan> inputs = ReadInputs(context, signature);
  const std::shared_ptr<Instance> instance = InstanceFor(signature);
  const std::vector<OutputPlan>& plans = instance->HostNotes<RunPlan>().outputs;
  std::vector<TensorMemory::Loan> results;
  for (const OutputPlan& plan : plans) {
    if (!plan.known) results.push_back(pool_->ForOutput(plan.bytes));
  }
  Execute(*instance, inputs, results);

  // Only now, so that an output may be bound to the memory of an input, and a failed run changes nothing.
  auto result = results.begin();
  for (size_t output = 0; output < plans.size(); ++output) {
    const OutputPlan& plan = plans[output];
    auto* value =
        Ask<OrtValue*>(Api().KernelContext_GetOutput, context, output, plan.shape.data(), plan.shape.size());
    plan.known ? WriteContents(value, plan.known.get()) : AssignBuffer(value, *result++);
  }
}

}  // namespace clfuse::ort
