#pragma once

#include <algorithm>
#include <armnn/Descriptors.hpp>
#include <armnn/INetwork.hpp>
#include <cstdint>
#include <utility>
#include <vector>

namespace clfuse::detail {

// Builds a network of one input and one output, both bound to 0, and gives each layer the shape of its
// result.
class LayerBuilder {
 public:
  const armnn::INetwork& operator*() const { return *network_; }

 protected:
  using Value = armnn::IOutputSlot*;
  using Operation = armnn::BinaryOperation;

  Value Input(const armnn::TensorInfo& info) { return Add(network_->AddInputLayer(0), {}, info); }
  void Output(Value x) { x->Connect(network_->AddOutputLayer(0)->GetInputSlot(0)); }

  Value Floats(const armnn::TensorShape& shape, const float* values) {
    return Constant(shape, armnn::DataType::Float32, values);
  }

  // Of a vector.
  Value Slice(Value x, unsigned begin, unsigned count) {
    return Add(network_->AddSliceLayer({{begin}, {count}}), {x}, Like(x, {count}));
  }

  Value Reshape(Value x, const armnn::TensorShape& shape) {
    return Add(network_->AddReshapeLayer({shape}), {x}, Like(x, shape));
  }

  Value Transpose(Value x, const armnn::PermutationVector& sources) {
    armnn::TensorShape shape = ShapeOf(x);
    for (unsigned axis = 0; axis < sources.GetSize(); ++axis) shape[axis] = ShapeOf(x)[sources[axis]];
    return Add(network_->AddTransposeLayer(sources), {x}, Like(x, shape));
  }

  Value Gather(Value x, unsigned axis, const std::vector<int32_t>& indices) {
    armnn::TensorShape shape = ShapeOf(x);
    shape[axis] = static_cast<unsigned>(indices.size());
    return Add(network_->AddGatherLayer({static_cast<int32_t>(axis)}),
               {x, Constant({shape[axis]}, armnn::DataType::Signed32, indices.data())}, Like(x, shape));
  }

  // Of parts of one shape.
  Value Concatenate(const std::vector<Value>& parts, unsigned axis) {
    armnn::TensorShape shape = ShapeOf(parts.front());
    const std::vector<armnn::TensorShape> shapes(parts.size(), shape);
    shape[axis] *= static_cast<unsigned>(parts.size());
    return Add(
        network_->AddConcatLayer(armnn::CreateDescriptorForConcatenation(shapes.begin(), shapes.end(), axis)),
        parts, Like(parts.front(), shape));
  }

  // `sides` are those of the leading axes.
  Value Pad(Value x, std::vector<std::pair<unsigned, unsigned>> sides, float fill) {
    armnn::TensorShape shape = ShapeOf(x);
    sides.resize(shape.GetNumDimensions());
    for (unsigned axis = 0; axis < sides.size(); ++axis)
      shape[axis] += sides[axis].first + sides[axis].second;
    return shape == ShapeOf(x) ? x : Add(network_->AddPadLayer({sides, fill}), {x}, Like(x, shape));
  }

  Value Binary(Operation operation, Value a, Value b) {
    armnn::TensorShape shape = ShapeOf(a);
    for (unsigned axis = 0; axis < shape.GetNumDimensions(); ++axis)
      shape[axis] = std::max(shape[axis], ShapeOf(b)[axis]);
    return Add(network_->AddElementwiseBinaryLayer({operation}), {a, b}, Like(a, shape));
  }

  Value Clamp(Value x, float low, float high) {
    return Add(network_->AddActivationLayer({armnn::ActivationFunction::BoundedReLu, high, low}), {x},
               x->GetTensorInfo());
  }

  Value ToFloat(Value quantized) {
    return Add(network_->AddDequantizeLayer(), {quantized}, {ShapeOf(quantized), armnn::DataType::Float32});
  }

  // From Float32 to the type of `like`, which is a float or quantized.
  Value Encode(Value x, armnn::TensorInfo like) {
    if (like.GetDataType() == armnn::DataType::Float32) return x;
    like.SetShape(ShapeOf(x));
    like.SetConstant(false);
    return Add(like.IsQuantized() ? network_->AddQuantizeLayer() : network_->AddCastLayer(), {x}, like);
  }

 private:
  static const armnn::TensorShape& ShapeOf(Value x) { return x->GetTensorInfo().GetShape(); }

  static armnn::TensorInfo Like(Value x, const armnn::TensorShape& shape) {
    armnn::TensorInfo info = x->GetTensorInfo();
    info.SetShape(shape);
    info.SetConstant(false);
    return info;
  }

  static Value Add(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
                   const armnn::TensorInfo& result) {
    for (unsigned i = 0; i < inputs.size(); ++i) inputs[i]->Connect(layer->GetInputSlot(i));
    layer->GetOutputSlot(0).SetTensorInfo(result);
    return &layer->GetOutputSlot(0);
  }

  Value Constant(const armnn::TensorShape& shape, armnn::DataType type, const void* data) {
    const armnn::TensorInfo info(shape, type, 1, 0, true);
    return Add(network_->AddConstantLayer({info, data}), {}, info);
  }

  armnn::INetworkPtr network_ = armnn::INetwork::Create();
};

}  // namespace clfuse::detail
