#pragma once

#include <functional>
#include <set>

#include "tests/harness/session.hpp"

namespace clfuse::test {

inline constexpr auto kF32 = armnn::DataType::Float32;
inline constexpr auto kF16 = armnn::DataType::Float16;
inline constexpr auto kBF16 = armnn::DataType::BFloat16;
inline constexpr auto kU8 = armnn::DataType::QAsymmU8;
inline constexpr auto kS8 = armnn::DataType::QAsymmS8;
inline constexpr auto kSym8 = armnn::DataType::QSymmS8;
inline constexpr auto kS16 = armnn::DataType::QSymmS16;
inline constexpr auto kS32 = armnn::DataType::Signed32;
inline constexpr auto kS64 = armnn::DataType::Signed64;
inline constexpr auto kBool = armnn::DataType::Boolean;
inline constexpr auto kNhwc = armnn::DataLayout::NHWC;
inline constexpr auto kNchw = armnn::DataLayout::NCHW;

// One case at one data type, while it adds itself to a network that it shares with others.
struct Trial {
  // Seeded data of the trial's type. `range` is in real numbers.
  Value In(const Extents& shape, std::optional<Interval> range = {});
  Value Const(const Extents& shape, std::optional<Interval> range = {});
  // Weights for sums of `terms` products, which keep the result about as large as the input.
  Data Weights(const Extents& shape, unsigned terms);
  // The same as QSymmS8, with scales along `axis` that spread a hundredfold.
  Data WeightsPerAxis(const Extents& shape, unsigned terms, unsigned axis);
  Data Bias(Value x, const armnn::TensorInfo& weights, unsigned channels);
  // The trial's type, quantized otherwise than the inputs and for results of up to `magnitude`.
  armnn::TensorInfo Result(float magnitude = 3) const;

  // As Network::Add and Connect, and noting the layer as the one under test.
  Value Add(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
            const std::optional<armnn::TensorInfo>& like = {});
  std::vector<Value> Connect(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
                             const std::vector<armnn::TensorInfo>& outputs);
  void Check(Value value, Tolerance tolerance = {}) { net.Output(value, name, tolerance); }
  // The two common cases: arithmetic into Result(), and data movement, which is exact.
  void Computes(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs, float magnitude = 3);
  void Moves(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs);

  Network& net;
  armnn::DataType type;
  std::string name;
  // Each layer under test, with the type of its first input.
  std::set<std::pair<armnn::LayerType, armnn::DataType>> layers;
};

struct Case {
  std::string name;
  // The types at which it runs. With CLFUSE_TEST_ALL_TYPES set it also runs at the other floats and quantized
  // types that CpuRef takes.
  std::vector<armnn::DataType> types;
  std::function<void(Trial&)> build;
};
using Cases = std::vector<Case>;

// Runs all cases as one network, with "GpuAcc" alone and a poisoned arena, against CpuRef.
void CheckCases(const Cases& cases);
Settings Poisoned(std::map<std::string, std::string> environment = {});

// The tables, each in the test file of its name.
Cases ConversionCases();
Cases ConvolutionCases();
Cases DetectionCases();
Cases ElementwiseCases();
Cases LstmCases();
Cases MatrixCases();
Cases MovementCases();
Cases ReductionCases();
Cases AllCases();

// Optimizes networks without loading them, which builds no kernel.
class Optimizer {
 public:
  Optimizer();
  bool Accepts(const Network& network, const char* backend) const;

 private:
  armnn::IRuntimePtr runtime_;
};

}  // namespace clfuse::test
