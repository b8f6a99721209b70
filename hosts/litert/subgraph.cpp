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
// Its product with another scale is still a normal float.
constexpr float kVanishingScale = 1e-25F;

ops::Element ElementOf(abi::TensorType type) {
  using enum ops::Element;
  using Host = abi::TensorType;
  static const std::map<Host, ops::Element> kElements = {
      {Host::kFloat32, kF32}, {Host::kFloat16, kF16},  {Host::kBFloat16, kBF16}, {Host::kBool, kBool},
      {Host::kUInt4, kU4},    {Host::kInt4, kS4},      {Host::kUInt8, kU8},      {Host::kInt8, kS8},
      {Host::kUInt16, kU16},  {Host::kInt16, kS16},    {Host::kUInt32, kU32},    {Host::kInt32, kS32},
      {Host::kInt64, kS64},   {Host::kComplex64, kS64}};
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
  // Others write it for a channel whose weights are all zero.
  std::ranges::replace(info.scales, 0.0F, kVanishingScale);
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
  info.is_complex = tensor.type == abi::TensorType::kComplex64;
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
          .body = {},
          .combiner = "a subgraph of its own"};
}

bool AreAlike(const TensorInfo& a, const TensorInfo& b) {
  return std::tie(a.element, a.shape, a.scales, a.zero_points) ==
         std::tie(b.element, b.shape, b.scales, b.zero_points);
}

// The host does not tell which tensors of a decomposition are its inputs and outputs, or in which order.
// Converters put the inputs first, in order. This checks all that it can.
bool FollowsConvention(const Subgraph& callee, const Subgraph& caller, const Operator& call) {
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
  return std::ranges::all_of(callee.operators, is_sound);
}

// From the callee's outputs to the call's, as far as their types and shapes tell them apart.
std::map<int, int> MatchOutputs(const Subgraph& callee, const Subgraph& caller, const Operator& call) {
  std::map<int, int> matches;
  for (const int result : call.outputs) {
    const auto fits = [&](int tensor) {
      return AreAlike(callee.tensors.at(tensor), caller.tensors.at(result));
    };
    if (std::ranges::count_if(callee.outputs, fits) == 1)
      matches[*std::ranges::find_if(callee.outputs, fits)] = result;
  }
  return matches;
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
  const std::map<int, int> outputs = MatchOutputs(callee, caller, call);
  if (outputs.size() != call.outputs.size() || !FollowsConvention(callee, caller, call)) return;
  const auto first = static_cast<int>(caller.tensors.size());
  const auto mapping = [&](int tensor) {
    if (tensor == abi::kAbsentTensor) return tensor;
    if (outputs.contains(tensor)) return outputs.at(tensor);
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

// The number of the subgraph that is part of the operator's meaning.
std::optional<int32_t> CalleeOf(const Operator& op) {
  const void* options = op.builtin_options;
  if (options == nullptr) return std::nullopt;
  if (op.name == "STABLEHLO_COMPOSITE")
    return static_cast<const abi::CompositeParams*>(options)->subgraph_index;
  if (op.name == "STABLEHLO_SCATTER")
    return static_cast<const abi::StablehloScatterParams*>(options)->update_computation_subgraph_index;
  if (op.name == "STABLEHLO_REDUCE_WINDOW")
    return static_cast<const abi::StablehloReduceWindowParams*>(options)->body_subgraph_index;
  return std::nullopt;
}

Subgraph Read(abi::Context& context, int depth) {
  Subgraph subgraph;
  for (const abi::Tensor& tensor : std::span(context.tensors, context.tensors_size))
    subgraph.tensors.push_back(ReadTensor(tensor));
  subgraph.outputs = ComputedOutputs(context);
  for (const int index : ExecutionPlan(context)) {
    Operator& op = subgraph.operators.emplace_back(ReadOperator(context, index));
    const std::optional<int32_t> number = CalleeOf(op);
    abi::Context* acquired = nullptr;
    if (!number || depth == kDeepestComposite ||
        context.acquire_subgraph(&context, *number, &acquired) != abi::Status::kOk) {
      continue;
    }
    const auto release = [&](abi::Context*) { context.release_subgraph(&context, *number); };
    const std::unique_ptr<abi::Context, decltype(release)> held(acquired, release);
    Subgraph callee = Read(*held, depth + 1);
    if (op.name == "STABLEHLO_COMPOSITE") {
      Inline(std::move(callee), subgraph, op);
    } else if (callee.operators.size() <= 1) {
      op.combiner = callee.operators.empty() ? "" : callee.operators[0].name;
    }
  }
  return subgraph;
}

}  // namespace

Subgraph ReadSubgraph(abi::Context& context) { return Read(context, 0); }

bool NamesCombiner(const Subgraph& subgraph) {
  const auto is_scalar = [](const TensorInfo& info) { return ir::ElementCount(info.shape) == 1; };
  return subgraph.operators.size() == 1 && subgraph.operators[0].name.starts_with("STABLEHLO_") &&
         std::ranges::all_of(subgraph.tensors, is_scalar);
}

}  // namespace clfuse::litert
