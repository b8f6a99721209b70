#pragma once

#include <armnn/Descriptors.hpp>
#include <armnn/INetwork.hpp>
#include <deque>

#include "tests/harness/data.hpp"

namespace clfuse::test {

// A tensor of a network that is being built.
struct Value {
  armnn::IOutputSlot* slot = nullptr;

  const armnn::TensorInfo& Info() const { return slot->GetTensorInfo(); }
  Extents Shape() const { return ExtentsOf(Info()); }
  armnn::DataType Type() const { return Info().GetDataType(); }
};

// An Arm NN network with seeded data for its inputs and constants:
//
//   Network net;
//   const Value x = net.Input(Info({1, 8, 8, 3}));
//   net.Output(net.Add(net->AddFloorLayer(), {x}));
//   CheckAgainstCpuRef(net);
//
// Building kernels takes most of a test's time, so put many cases in one network.
class Network {
 public:
  struct Expectation {
    armnn::TensorInfo info;
    std::string name;
    Tolerance tolerance;
    // Stands in for CpuRef's result.
    std::optional<Data> known;
  };

  explicit Network(uint32_t seed = 1) : random_(seed) {}

  armnn::INetwork* operator->() const { return network_.get(); }
  armnn::INetwork& operator*() const { return *network_; }
  std::mt19937& Random() { return random_; }

  // Inputs and outputs are bound to 0, 1, ... in the order of these calls.
  Value Input(Data data);
  Value Input(const armnn::TensorInfo& info, std::optional<Interval> range = {});
  void Output(Value value, std::string name = {}, Tolerance tolerance = {});
  // An output whose values are known without CpuRef.
  void Expect(Value value, const std::vector<double>& stored, std::string name = {},
              Tolerance tolerance = {});

  Value Constant(Data data);
  Value Constant(const armnn::TensorInfo& info, std::optional<Interval> range = {});
  // For layers that hold tensors themselves. It lives as long as the network.
  const armnn::ConstTensor& Hold(Data data);
  const armnn::ConstTensor& Hold(const armnn::TensorInfo& info, std::optional<Interval> range = {});

  // Connects a layer of one output, which gets the shape that the layer infers, and the type and quantization
  // of `like` or else of the first input.
  Value Add(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
            const std::optional<armnn::TensorInfo>& like = {});
  // Connects a layer whose outputs are given in full.
  std::vector<Value> Connect(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
                             const std::vector<armnn::TensorInfo>& outputs);

  // Common layers. The convolution is NHWC, keeps the image's size at stride 1, and has seeded weights and
  // bias.
  Value Activation(Value x, armnn::ActivationFunction function, float a = 0, float b = 0);
  Value Binary(armnn::BinaryOperation operation, Value a, Value b);
  Value Convolution(Value x, unsigned channels, unsigned size = 3, unsigned stride = 1);
  Value Reshape(Value x, const Extents& shape);
  // A layer that computes x * 2 + 1 on CpuRef, wherever the rest runs. The session needs CpuRef as a
  // fallback.
  Value OnCpuRef(Value x);

  // Change these to run a session again with other data.
  std::vector<Data>& Inputs() { return inputs_; }
  const std::vector<Data>& Inputs() const { return inputs_; }
  const std::vector<Expectation>& Outputs() const { return outputs_; }

 private:
  armnn::INetworkPtr network_ = armnn::INetwork::Create();
  std::mt19937 random_;
  std::vector<Data> inputs_;
  std::vector<Expectation> outputs_;
  std::deque<Data> held_data_;
  std::deque<armnn::ConstTensor> held_tensors_;
};

}  // namespace clfuse::test
