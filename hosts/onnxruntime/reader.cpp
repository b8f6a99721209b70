#include "hosts/onnxruntime/reader.hpp"

#include <array>
#include <unordered_map>

namespace clfuse::ort {
namespace {

using Values = std::vector<const OrtValueInfo*>;

void SetType(TensorSpec& tensor, ONNXTensorElementDataType type) {
  using enum ops::Element;
  // By ONNX's numbers.
  static constexpr std::array<std::pair<const char*, std::optional<ops::Element>>, 27> kTypes = {{
      {"undefined", {}},      {"float", kF32},      {"uint8", kU8},         {"int8", kS8},
      {"uint16", kU16},       {"int16", kS16},      {"int32", kS32},        {"int64", kS64},
      {"string", {}},         {"bool", kBool},      {"float16", kF16},      {"double", {}},
      {"uint32", kU32},       {"uint64", {}},       {"complex64", {}},      {"complex128", {}},
      {"bfloat16", kBF16},    {"float8e4m3fn", {}}, {"float8e4m3fnuz", {}}, {"float8e5m2", {}},
      {"float8e5m2fnuz", {}}, {"uint4", kU4},       {"int4", kS4},          {"float4e2m1", {}},
      {"float8e8m0", {}},     {"uint2", {}},        {"int2", {}},
  }};
  const auto number = static_cast<size_t>(type);
  std::tie(tensor.type_name, tensor.element) = kTypes[number < kTypes.size() ? number : 0];
}

void SetConstant(TensorSpec& tensor, const std::shared_ptr<const OrtValue>& value) {
  ONNXTensorElementDataType type{};
  const int64_t* extents = nullptr;
  size_t rank = 0;
  Check(Api().GetTensorElementTypeAndShapeDataReference(value.get(), &type, &extents, &rank));
  SetType(tensor, type);
  tensor.shape = Shape(extents, extents + rank);
  tensor.is_constant = true;
  if (tensor.element) tensor.data = {value, Ask<const void*>(Api().GetTensorData, value.get())};
}

TensorSpec ReadTensor(const OrtValueInfo* value, std::string name) {
  TensorSpec tensor = {.name = std::move(name), .type_name = "sequence, map or optional"};
  if (Ask<bool>(Api().ValueInfo_IsConstantInitializer, value)) {
    const auto* borrowed = Ask<const OrtValue*>(Api().ValueInfo_GetInitializerValue, value);
    if (borrowed == nullptr) Fail("the constant \"{}\" has no value", tensor.name);
    SetConstant(tensor, {std::shared_ptr<void>(), borrowed});
    return tensor;
  }
  const auto* type = Ask<const OrtTypeInfo*>(Api().GetValueInfoTypeInfo, value);
  if (type == nullptr || Ask<ONNXType>(Api().GetOnnxTypeFromTypeInfo, type) != ONNX_TYPE_TENSOR)
    return tensor;
  const auto* info = Ask<const OrtTensorTypeAndShapeInfo*>(Api().CastTypeInfoToTensorInfo, type);
  SetType(tensor, Ask<ONNXTensorElementDataType>(Api().GetTensorElementType, info));
  if (!Api().TensorTypeAndShape_HasShape(info)) return tensor;
  tensor.shape = AskList<int64_t>(Api().GetDimensionsCount, Api().GetDimensions, info);
  for (const char* dimension :
       AskList<const char*>(Api().GetDimensionsCount, Api().GetSymbolicDimensions, info))
    tensor.dimensions.emplace_back(dimension != nullptr ? dimension : "");
  return tensor;
}

template <typename T>
std::vector<T> ReadItems(const OrtOpAttr* attribute, OrtOpAttrType type) {
  size_t bytes = 0;
  // Asking for the size counts as a failure.
  Api().ReleaseStatus(Api().ReadOpAttr(attribute, type, nullptr, 0, &bytes));
  std::vector<T> items(bytes / sizeof(T));
  if (bytes > 0) Check(Api().ReadOpAttr(attribute, type, items.data(), bytes, &bytes));
  return items;
}

// Each ends with a null.
std::vector<std::string> SplitStrings(const std::vector<char>& text) {
  std::vector<std::string> strings(1);
  for (const char c : text) c == 0 ? strings.push_back({}) : strings.back().push_back(c);
  strings.pop_back();
  return strings;
}

Attribute ReadAttribute(const OrtOpAttr* attribute) {
  OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
  // It fails for kinds that only operators without a rule have, such as sparse tensors.
  Api().ReleaseStatus(Api().OpAttr_GetType(attribute, &type));
  switch (type) {
    case ORT_OP_ATTR_INT:
      return ReadItems<int64_t>(attribute, type).at(0);
    case ORT_OP_ATTR_INTS:
      return ReadItems<int64_t>(attribute, type);
    case ORT_OP_ATTR_FLOAT:
      return ReadItems<float>(attribute, type).at(0);
    case ORT_OP_ATTR_FLOATS:
      return ReadItems<float>(attribute, type);
    case ORT_OP_ATTR_STRING: {
      const std::vector<char> text = ReadItems<char>(attribute, type);
      return std::string(text.begin(), text.end());
    }
    case ORT_OP_ATTR_STRINGS:
      return SplitStrings(ReadItems<char>(attribute, type));
    case ORT_OP_ATTR_TENSOR: {
      TensorSpec tensor = {.name = "the attribute"};
      SetConstant(tensor, std::shared_ptr<OrtValue>(
                              Ask<OrtValue*>(Api().OpAttr_GetTensorAttributeAsOrtValue, attribute),
                              Api().ReleaseValue));
      return tensor;
    }
    default:
      return {};
  }
}

std::string Text(auto function, const auto* owner) {
  const auto* text = Ask<const char*>(function, owner);
  return text == nullptr ? "" : text;
}

Values InputsOf(const OrtNode* node) {
  return AskList<const OrtValueInfo*>(Api().Node_GetNumInputs, Api().Node_GetInputs, node);
}

Values OutputsOf(const OrtNode* node) {
  return AskList<const OrtValueInfo*>(Api().Node_GetNumOutputs, Api().Node_GetOutputs, node);
}

class Reader {
 public:
  Network Read(const OrtGraph* graph, const OrtNode* fused_node) {
    for (const OrtNode* node : NodesOf(graph)) network_.nodes.push_back(ReadNode(node));
    if (fused_node != nullptr) {
      network_.inputs = Positions(InputsOf(fused_node));
      network_.outputs = Positions(OutputsOf(fused_node));
    } else {
      network_.inputs =
          Positions(AskList<const OrtValueInfo*>(Api().Graph_GetNumInputs, Api().Graph_GetInputs, graph));
      network_.outputs =
          Positions(AskList<const OrtValueInfo*>(Api().Graph_GetNumOutputs, Api().Graph_GetOutputs, graph));
    }
    return std::move(network_);
  }

 private:
  NodeSpec ReadNode(const OrtNode* node) {
    const std::string domain = Text(Api().Node_GetDomain, node);
    NodeSpec spec = {.type = (domain.empty() || domain == "ai.onnx" ? "" : domain + ".") +
                             Text(Api().Node_GetOperatorType, node),
                     .name = Text(Api().Node_GetName, node),
                     .version = Ask<int>(Api().Node_GetSinceVersion, node),
                     .inputs = Positions(InputsOf(node)),
                     .implicit_inputs = Positions(AskList<const OrtValueInfo*>(
                         Api().Node_GetNumImplicitInputs, Api().Node_GetImplicitInputs, node)),
                     .outputs = Positions(OutputsOf(node)),
                     .is_assigned = !Text(Api().Node_GetEpName, node).empty()};
    for (const OrtOpAttr* attribute :
         AskList<const OrtOpAttr*>(Api().Node_GetNumAttributes, Api().Node_GetAttributes, node)) {
      spec.attributes.emplace(Text(Api().OpAttr_GetName, attribute), ReadAttribute(attribute));
    }
    return spec;
  }

  size_t Position(const OrtValueInfo* value) {
    const std::string name = value == nullptr ? "" : Text(Api().GetValueInfoName, value);
    if (name.empty()) return kAbsent;
    const auto [entry, is_new] = positions_.emplace(name, network_.tensors.size());
    if (is_new) network_.tensors.push_back(ReadTensor(value, name));
    return entry->second;
  }

  std::vector<size_t> Positions(const Values& values) {
    std::vector<size_t> positions;
    for (const OrtValueInfo* value : values) positions.push_back(Position(value));
    return positions;
  }

  Network network_;
  std::unordered_map<std::string, size_t> positions_;
};

}  // namespace

std::vector<const OrtNode*> NodesOf(const OrtGraph* graph) {
  return AskList<const OrtNode*>(Api().Graph_GetNumNodes, Api().Graph_GetNodes, graph);
}

Network ReadNetwork(const OrtGraph* graph, const OrtNode* fused_node) {
  return Reader().Read(graph, fused_node);
}

std::string EnclosingOperator(const OrtGraph* graph) {
  const auto* parent = Ask<const OrtNode*>(Api().Graph_GetParentNode, graph);
  return parent == nullptr ? "" : Text(Api().Node_GetOperatorType, parent);
}

}  // namespace clfuse::ort
