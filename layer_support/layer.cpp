#include "layer_support/layer.hpp"

#include <armnn/TypesUtils.hpp>
#include <map>

namespace clfuse::lowering {
namespace {

// The parts of a concatenation are compared in pairs.
constexpr size_t kMaxSlots = 4096;

const std::map<armnn::LayerType, Rule>& RulesByType() {
  static const auto rules = [] {
    std::map<armnn::LayerType, Rule> all;
    for (const auto family : {BlockRules, ConversionRules, ConvolutionRules, DetectionRules, ElementwiseRules,
                              GatherRules, JoinRules, LstmRules, MatrixRules, MovementRules,
                              NormalizationRules, PoolingRules, ReductionRules, ResizeRules}) {
      for (const Rule& rule : family()) all.emplace(rule.type, rule);
    }
    return all;
  }();
  return rules;
}

Shape Squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

Expr Operand::Transcode(const Index& from, const Encoding& target, const Index& to) const {
  return encoding.Matches(target) ? stored(from) : target.Encode((*this)(from), to);
}

void Operand::RequireShape(bool allowed, std::string_view expected) const {
  Require(allowed, "{} has the shape {}, not {}", encoding.Name(), Describe(stored.shape), expected);
}

void Operand::RequireRank(size_t rank) const {
  RequireShape(Rank() == rank, fmt::format("one of rank {}", rank));
}

void Operand::RequireVector(int64_t count) const {
  RequireShape(ir::ElementCount(stored.shape) == count, Describe({count}));
}

Operand Transposed(ir::Graph& graph, const Operand& operand, const Axes& order) {
  if (std::is_sorted(order.begin(), order.end())) return operand;
  const Axes inverse = InverseOrder(order);
  const Tensor stored = graph.AddMap(Reordered(operand.Extents(), order), operand.stored.type,
                                     [&](const Index& at) { return operand.stored(Reordered(at, inverse)); });
  const auto axis = operand.encoding.ScaleAxis();
  return {stored, axis ? operand.encoding.WithScaleAxis(inverse[*axis]) : operand.encoding};
}

Operand Dequantized(ir::Graph& graph, const Operand& operand) {
  if (operand.encoding.IsFloat()) return operand;
  return {graph.AddMap(operand.Extents(), ir::DataType::kF32, operand), Encoding()};
}

Layer::Layer(ir::Graph& graph, const armnn::BaseDescriptor& descriptor,
             std::vector<std::optional<Source>> inputs, std::vector<armnn::TensorInfo> outputs)
    : graph_(&graph),
      descriptor_(&descriptor),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      results_(outputs_.size()) {}

Operand Layer::Input(size_t index, std::string name) const {
  if (name.empty()) name = fmt::format("input {}", index);
  const std::optional<Source> source = index < inputs_.size() ? inputs_[index] : std::nullopt;
  if (!source) Fail<Unsupported>("{} is missing", name);
  return {source->tensor, Encoding(*graph_, source->info, std::move(name))};
}

std::string Layer::OutputName(size_t index) const {
  std::string name = fmt::format("output {}", index);
  Require(index < outputs_.size(), "{} is missing", name);
  return name;
}

Shape Layer::OutputShape(size_t index) const {
  const std::string name = OutputName(index);
  return ShapeOf(outputs_[index], name);
}

Encoding Layer::OutputEncoding(size_t index) const {
  std::string name = OutputName(index);
  return {*graph_, outputs_[index], std::move(name)};
}

void Layer::RequireOutputShape(const Shape& shape, size_t index) const {
  const Shape declared = OutputShape(index);
  const bool per_axis = outputs_[index].HasMultipleQuantizationScales();
  Require(per_axis ? declared == shape : Squeezed(declared) == Squeezed(shape),
          "{} has the shape {}, but the layer gives {}", OutputName(index), Describe(declared),
          Describe(shape));
}

void Layer::SetOutput(const Tensor& stored, size_t index) {
  RequireOutputShape(stored.shape, index);
  const Encoding encoding = OutputEncoding(index);
  encoding.RequireType(encoding.Storage() == stored.type, "that of the input");
  results_[index] = Reshaped(*graph_, stored, OutputShape(index));
}

void Layer::Compute(const Shape& shape, const ir::Graph::MapBody& value, size_t index) {
  const Encoding encoding = OutputEncoding(index);
  SetOutput(graph_->AddMap(shape, encoding.Storage(),
                           [&](const Index& at) { return encoding.Encode(value(at), at); }),
            index);
}

void Layer::Compute(const Layout& layout, const Shape& shape, const ir::Graph::MapBody& value) {
  Compute(layout.ToStored(shape), [&](const Index& at) { return value(layout.ToChannelsLast(at)); });
}

void Layer::Move(const Operand& input, const Shape& shape, const Origin& origin, size_t index) {
  if (input.encoding.Matches(OutputEncoding(index))) {
    SetOutput(
        graph_->AddMap(shape, input.stored.type, [&](const Index& at) { return input.stored(origin(at)); }),
        index);
  } else {
    Compute(
        shape, [&](const Index& at) { return input(origin(at)); }, index);
  }
}

void Layer::Copy(const Operand& input, const Shape& shape, const Origin& origin) {
  const Encoding output = OutputEncoding();
  output.RequireType(output.Type() == input.encoding.Type() || (output.IsFloat() && input.encoding.IsFloat()),
                     armnn::GetDataTypeName(input.encoding.Type()));
  SetOutput(
      graph_->AddMap(shape, output.Storage(), [&](const Index& at) { return input.stored(origin(at)); }));
}

std::vector<Tensor> Layer::Lower(armnn::LayerType type) {
  const auto rule = RulesByType().find(type);
  Require(rule != RulesByType().end(), "this type of layer is not implemented");
  Require(std::max(inputs_.size(), outputs_.size()) <= kMaxSlots,
          "there are {} inputs and {} outputs; the limit is {} of each", inputs_.size(), outputs_.size(),
          kMaxSlots);
  rule->second.lower(*this);
  for (size_t index = 0; index < results_.size(); ++index) {
    Require(results_[index].id >= 0, "{} is one more than the layer gives", OutputName(index));
  }
  return results_;
}

}  // namespace clfuse::lowering
