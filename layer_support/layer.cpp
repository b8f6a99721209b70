#include "layer_support/layer.hpp"

#include <map>

#include "layer_support/known_operators.hpp"
#include "ops/conversion.hpp"

namespace clfuse::lowering {
namespace {

// The parts of a concatenation are compared in pairs.
constexpr size_t kMaxSlots = 4096;

const std::map<armnn::LayerType, Rule>& RulesByType() {
  static const auto rules = [] {
    std::map<armnn::LayerType, Rule> all;
    for (const auto family : {ConversionRules, ElementwiseRules, ImageRules, LstmRules, MovementRules,
                              ProductRules, ReductionRules}) {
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

WrongOutputShape::WrongOutputShape(size_t index, const Shape& declared, Shape computed)
    : Unsupported(fmt::format("output {} has the shape {}, but the layer gives {}", index,
                              ops::Describe(declared), ops::Describe(computed))),
      output(index),
      given(std::move(computed)) {}

Layer::Layer(Builder& builder, const armnn::BaseDescriptor& descriptor,
             std::vector<std::optional<Source>> inputs, std::vector<armnn::TensorInfo> outputs)
    : builder_(&builder),
      descriptor_(&descriptor),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      results_(outputs_.size()) {
  for (size_t index = 0; index < outputs_.size(); ++index)
    output_types_.push_back(TypeOf(builder, outputs_[index], WideIntegers::kPlain, OutputName(index)));
}

Value Layer::Read(size_t index, WideIntegers wide, std::string name) const {
  if (name.empty()) name = fmt::format("input {}", index);
  Require(HasInput(index), "{} is missing", name);
  return {inputs_[index]->tensor, TypeOf(*builder_, inputs_[index]->info, wide, name), name};
}

Value Layer::Input(size_t index, std::string name) const {
  const bool scaled = HasInput(index) && inputs_[index]->info.GetDataType() == armnn::DataType::Signed32 &&
                      !OutputType().IsPlainInteger();
  return scaled ? Scaled(index, std::move(name)) : Plain(index, std::move(name));
}

std::vector<Value> Layer::Inputs() const {
  std::vector<Value> inputs;
  for (size_t index = 0; index < inputs_.size(); ++index) inputs.push_back(Input(index));
  return inputs;
}

Value Layer::Scaled(size_t index, std::string name) const {
  return Read(index, WideIntegers::kScaled, std::move(name));
}

Value Layer::Plain(size_t index, std::string name) const {
  return Read(index, WideIntegers::kPlain, std::move(name));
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

const Type& Layer::OutputType(size_t index) const {
  OutputName(index);
  return output_types_[index];
}

void Layer::RequireOutputShape(const Shape& shape, size_t index) const {
  const Shape declared = OutputShape(index);
  const bool per_axis = outputs_[index].HasMultipleQuantizationScales();
  if (per_axis ? declared != shape : Squeezed(declared) != Squeezed(shape))
    throw WrongOutputShape(index, declared, shape);
}

void Layer::Give(const Value& value, size_t index) {
  RequireOutputShape(value.Extents(), index);
  const Value converted = ConvertTo(*builder_, value, OutputType(index));
  results_[index] = ops::Reshaped(builder_->Graph(), converted.stored, OutputShape(index));
}

void Layer::GiveStored(const Value& value) {
  RequireOutputShape(value.Extents());
  Give(value.type.IsFloat() && OutputType().IsFloat() ? value : value.As(OutputType()));
}

std::vector<ir::Tensor> Layer::Lower(armnn::LayerType type) {
  const auto rule = RulesByType().find(type);
  Require(rule != RulesByType().end(), "this type of layer is not implemented");
  Require(std::max(inputs_.size(), outputs_.size()) <= kMaxSlots,
          "there are {} inputs and {} outputs; the limit is {} of each", inputs_.size(), outputs_.size(),
          kMaxSlots);
  rule->second.lower(*builder_, *this);
  for (size_t index = 0; index < results_.size(); ++index) {
    Require(results_[index].id >= 0, "{} is one more than the layer gives", OutputName(index));
  }
  return results_;
}

std::vector<std::string> KnownOperators() {
  std::vector<std::string> types;
  for (const auto& [type, rule] : RulesByType()) types.emplace_back(armnn::GetLayerTypeAsCString(type));
  return types;
}

}  // namespace clfuse::lowering
