#include "tests/harness/network.hpp"

#include <armnn/backends/TensorHandle.hpp>
#include <cmath>

namespace clfuse::test {

Value Network::Input(Data data) {
  const auto binding = static_cast<armnn::LayerBindingId>(inputs_.size());
  inputs_.push_back(std::move(data));
  return Connect(network_->AddInputLayer(binding), {}, {inputs_.back().info})[0];
}

Value Network::Input(const armnn::TensorInfo& info, std::optional<Interval> range) {
  return Input(Data::Random(info, random_, range));
}

void Network::Output(Value value, std::string name, Tolerance tolerance) {
  const auto binding = static_cast<armnn::LayerBindingId>(outputs_.size());
  Connect(network_->AddOutputLayer(binding), {value}, {});
  if (name.empty()) name = "output " + std::to_string(binding);
  outputs_.push_back({value.Info(), std::move(name), tolerance, std::nullopt});
}

void Network::Expect(Value value, const std::vector<double>& stored, std::string name, Tolerance tolerance) {
  Output(value, std::move(name), tolerance);
  outputs_.back().known = Data::Of(value.Info(), stored);
}

Value Network::Constant(Data data) {
  const armnn::ConstTensor& tensor = Hold(std::move(data));
  return Connect(network_->AddConstantLayer(tensor), {}, {tensor.GetInfo()})[0];
}

Value Network::Constant(const armnn::TensorInfo& info, std::optional<Interval> range) {
  return Constant(Data::Random(info, random_, range));
}

const armnn::ConstTensor& Network::Hold(Data data) {
  Data& held = held_data_.emplace_back(std::move(data));
  held.info.SetConstant();
  return held_tensors_.emplace_back(held.info, held.bytes.data());
}

const armnn::ConstTensor& Network::Hold(const armnn::TensorInfo& info, std::optional<Interval> range) {
  return Hold(Data::Random(info, random_, range));
}

Value Network::Add(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
                   const std::optional<armnn::TensorInfo>& like) {
  using enum armnn::LayerType;
  const armnn::LayerType type = layer->GetType();
  const bool may_have_bias = type == Convolution2d || type == Convolution3d ||
                             type == DepthwiseConvolution2d || type == FullyConnected;
  std::vector<armnn::TensorShape> shapes;
  for (const Value& input : inputs) shapes.push_back(input.Info().GetShape());
  if (may_have_bias) shapes.resize(2);
  if (type == TransposeConvolution2d) shapes.push_back(layer->GetConstantTensorsByRef()[0].get()->GetShape());

  armnn::TensorInfo info = like.value_or(inputs.at(0).Info());
  info.SetShape(layer->InferOutputShapes(shapes).at(0));
  info.SetConstant(false);
  return Connect(layer, inputs, {info})[0];
}

std::vector<Value> Network::Connect(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
                                    const std::vector<armnn::TensorInfo>& outputs) {
  for (unsigned slot = 0; slot < inputs.size(); ++slot) inputs[slot].slot->Connect(layer->GetInputSlot(slot));
  std::vector<Value> values;
  for (unsigned slot = 0; slot < outputs.size(); ++slot) {
    layer->GetOutputSlot(slot).SetTensorInfo(outputs[slot]);
    values.push_back({&layer->GetOutputSlot(slot)});
  }
  return values;
}

Value Network::Activation(Value x, armnn::ActivationFunction function, float a, float b) {
  return Add(network_->AddActivationLayer({function, a, b}), {x});
}

Value Network::Binary(armnn::BinaryOperation operation, Value a, Value b) {
  return Add(network_->AddElementwiseBinaryLayer(operation), {a, b});
}

Value Network::Convolution(Value x, unsigned channels, unsigned size, unsigned stride) {
  armnn::Convolution2dDescriptor d;
  d.m_DataLayout = armnn::DataLayout::NHWC;
  d.m_BiasEnabled = true;
  d.m_StrideX = d.m_StrideY = stride;
  d.m_PadLeft = d.m_PadTop = (size - 1) / 2;
  d.m_PadRight = d.m_PadBottom = size / 2;
  // Weights of this size keep the result as large as the input.
  const float bound = std::sqrt(3.0F / static_cast<float>(size * size * x.Shape()[3]));
  armnn::TensorInfo weights = Info({channels, size, size, x.Shape()[3]}, x.Type());
  armnn::TensorInfo bias = Info({channels}, x.Type());
  std::optional<Interval> range = Interval{-bound, bound};
  if (weights.IsQuantized()) {
    weights.SetQuantizationScale(weights.GetQuantizationScale() * bound / 2);
    bias = Info({channels}, armnn::DataType::Signed32,
                weights.GetQuantizationScale() * x.Info().GetQuantizationScale());
    range.reset();
  }
  return Add(network_->AddConvolution2dLayer(d), {x, Constant(weights, range), Constant(bias)});
}

Value Network::Reshape(Value x, const Extents& shape) {
  return Add(network_->AddReshapeLayer({WithShape(x.Info(), shape).GetShape()}), {x});
}

Value Network::OnCpuRef(Value x) {
  const Value result = Activation(x, armnn::ActivationFunction::Linear, 2, 1);
  result.slot->GetOwningIConnectableLayer().BackendSelectionHint(armnn::BackendId("CpuRef"));
  return result;
}

}  // namespace clfuse::test
