#include "hosts/litert/subgraph.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "hosts/litert/abi_params.hpp"
#include "hosts/litert/host.hpp"
#include "hosts/litert/operator_names.hpp"
#include "hosts/litert/sparse.hpp"
#include "support/error.hpp"

namespace clfuse::litert {
namespace {

// Also what ends a composite that contains itself.
constexpr int kDeepestComposite = 4;

ops::Element ElementOf(abi::TensorType type) {
  using enum ops::Element;
  using Host = abi::TensorType;
  static const std::map<Host, ops::Element> kElements = {
      {Host::kFloat32, kF32}, {Host::kFloat16, kF16}, {Host::kBFloat16, kBF16}, {Host::kBool, kBool},
      {Host::kUInt4, kU4},    {Host::kInt4, kS4},     {Host::kUInt8, kU8},      {Host::kInt8, kS8},
      {Host::kUInt16, kU16},  {Host::kInt16, kS16},   {Host::kUInt32, kU32},    {Host::kInt32, kS32},
      {Host::kInt64, kS64}};
  const auto found = kElements.find(type);
  Require(found != kElements.end(), "has the type number {}, which is no bool, integer or float of ours",
          static_cast<int>(type));
  return found->second;
}

void ReadQuantization(const abi::Quantization& quantization, TensorInfo& info) {
  using enum abi::QuantizationKind;
  if (quantization.type == kNone || quantization.params == nullptr) return;
  if (quantization.type == kBlockwise) {
    info.blocks = *static_cast<const abi::BlockwiseQuantization*>(quantization.params);
    return;
  }
  Require(quantization.type == kAffine, "has the unknown kind of quantization {}",
          static_cast<int>(quantization.type));
  const auto& affine = *static_cast<const abi::AffineQuantization*>(quantization.params);
  const auto scales = ElementsOf(affine.scale);
  // Some converters write a scale of 0 for a tensor that is not quantized.
  if (std::ranges::count(scales, 0.0F) == std::ssize(scales)) return;
  info.scales.assign(scales.begin(), scales.end());
  info.zero_points = ToVector(affine.zero_point);
  if (info.zero_points.empty()) info.zero_points = {0};
  info.quantized_axis = static_cast<size_t>(affine.quantized_dimension);
}

std::shared_ptr<const void> ConstantData(const abi::Tensor& tensor, const TensorInfo& info) {
  const ir::DataType storage = ops::Type(info.element).PackedStorage();
  const int64_t count = ir::ElementCount(info.shape);
  Require(count >= 0 && count <= ir::kMaxElements, "has more than {} elements", ir::kMaxElements);
  const std::span stored(static_cast<const std::byte*>(tensor.data), tensor.bytes);
  if (tensor.sparsity != nullptr) {
    Require(!IsPacked(storage), "is sparse and has four-bit elements");
    return Densify(*tensor.sparsity, info.shape, ir::SizeOf(storage), stored);
  }
  Require(stored.size() >= ir::BytesOf(storage, count), "has only {} bytes for the shape {}", stored.size(),
          ops::Describe(info.shape));
  return {std::shared_ptr<const void>(), tensor.data};
}

TensorInfo ReadTensor(const abi::Tensor& tensor) {
  const auto signature = ElementsOf(tensor.dims_signature);
  TensorInfo info;
  info.shape = ShapeOf(tensor);
  info.signature.assign(signature.begin(), signature.end());
  info.is_variable = tensor.is_variable;
  try {
    info.element = ElementOf(tensor.type);
    ReadQuantization(tensor.quantization, info);
    if (tensor.allocation_type == abi::Allocation::kConstant && tensor.data != nullptr)
      info.data = ConstantData(tensor, info);
  } catch (const Unsupported& error) {
    info.fault = error.what();
  }
  return info;
}

Operator ReadOperator(abi::Context& context, int index) {
  abi::Node* node = nullptr;
  abi::Registration* registration = nullptr;
  if (context.get_node(&context, index, &node, &registration) != abi::Status::kOk)
    Fail("the host does not know its node {}", index);
  return {.index = index,
          .name = OperatorName(*registration),
          .is_custom = registration->builtin_code == abi::kCustomCode,
          .inputs = ToVector(node->inputs),
          .outputs = ToVector(node->outputs),
          .intermediates = ToVector(node->intermediates),
          .builtin_options = node->builtin_data,
          .custom_options = {static_cast<const uint8_t*>(node->custom_initial_data),
                             static_cast<size_t>(node->custom_initial_data_size)},
          .body = {}};
}

bool AreAlike(const TensorInfo& a, const TensorInfo& b) {
  return std::tie(a.element, a.shape, a.scales, a.zero_points) ==
         std::tie(b.element, b.shape, b.scales, b.zero_points);
}

// The host does not tell which tensors of a decomposition are its inputs and outputs, or in which order.
// Converters put the inputs first, in order, and a single output has no order. This checks all that it can.
bool FollowsConvention(const Subgraph& callee, const Subgraph& caller, const Operator& call) {
  if (callee.outputs.size() != 1 || call.outputs.size() != 1) return false;
  if (callee.tensors.size() < call.inputs.size()) return false;
  std::set<int> defined = {abi::kAbsentTensor};
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] == abi::kAbsentTensor || callee.tensors[i].IsConstant()) return false;
    if (!AreAlike(callee.tensors[i], caller.tensors.at(call.inputs[i]))) return false;
    defined.insert(static_cast<int>(i));
  }
  const auto is_defined = [&](int tensor) {
    return defined.contains(tensor) || callee.tensors.at(tensor).IsConstant();
  };
  const auto define = [&](int tensor) { return defined.insert(tensor).second; };
  const auto is_sound = [&](const Operator& op) {
    return std::ranges::all_of(op.inputs, is_defined) && std::ranges::all_of(op.outputs, define);
  };
  return std::ranges::all_of(callee.operators, is_sound) &&
         AreAlike(callee.tensors.at(callee.outputs[0]), caller.tensors.at(call.outputs[0]));
}

template <typename Mapping>
void Renumber(std::vector<Operator>& operators, const Mapping& mapping) {
  for (Operator& op : operators) {
    for (std::vector<int>* tensors : {&op.inputs, &op.outputs, &op.intermediates})
      std::ranges::transform(*tensors, tensors->begin(), mapping);
    Renumber(op.body, mapping);
  }
}

void Inline(Subgraph callee, Subgraph& caller, Operator& call) {
  if (!FollowsConvention(callee, caller, call)) return;
  const auto first = static_cast<int>(caller.tensors.size());
  const auto mapping = [&](int tensor) {
    if (tensor == abi::kAbsentTensor) return tensor;
    if (tensor == callee.outputs[0]) return call.outputs[0];
    return tensor < std::ssize(call.inputs) ? call.inputs.at(tensor) : first + tensor;
  };
  for (TensorInfo& info : callee.tensors) {
    if (info.blocks) {
      info.blocks->scale = mapping(info.blocks->scale);
      info.blocks->zero_point = mapping(info.blocks->zero_point);
    }
    caller.tensors.push_back(std::move(info));
  }
  call.body = std::move(callee.operators);
  Renumber(call.body, mapping);
}

Subgraph Read(abi::Context& context, int depth) {
  Subgraph subgraph;
  for (const abi::Tensor& tensor : std::span(context.tensors, context.tensors_size))
    subgraph.tensors.push_back(ReadTensor(tensor));
  subgraph.outputs = ComputedOutputs(context);
  for (const int index : ExecutionPlan(context)) {
    Operator& op = subgraph.operators.emplace_back(ReadOperator(context, index));
    if (op.name != "STABLEHLO_COMPOSITE" || op.builtin_options == nullptr || depth == kDeepestComposite)
      continue;
    const int32_t callee_index = static_cast<const abi::CompositeParams*>(op.builtin_options)->subgraph_index;
    abi::Context* acquired = nullptr;
    if (context.acquire_subgraph(&context, callee_index, &acquired) != abi::Status::kOk) continue;
    const auto release = [&](abi::Context*) { context.release_subgraph(&context, callee_index); };
    const std::unique_ptr<abi::Context, decltype(release)> callee(acquired, release);
    Inline(Read(*callee, depth + 1), subgraph, op);
  }
  return subgraph;
}

}  // namespace

Subgraph ReadSubgraph(abi::Context& context) { return Read(context, 0); }

}  // namespace clfuse::litert
