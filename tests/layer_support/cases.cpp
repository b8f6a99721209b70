#include "tests/layer_support/cases.hpp"

#include <algorithm>
#include <armnn/TypesUtils.hpp>
#include <cmath>
#include <cstdlib>

namespace clfuse::test {
namespace {

std::optional<Interval> StoredRange(const armnn::TensorInfo& info, std::optional<Interval> range) {
  if (!range || !info.IsQuantized()) return range;
  const double limit = info.GetDataType() == kS16 ? 32767 : 127;
  const double shift = info.GetDataType() == kU8 ? 128 : 0;
  const auto stored = [&](double real) {
    return std::clamp(std::round(real / info.GetQuantizationScale()) + info.GetQuantizationOffset(),
                      shift - limit, shift + limit);
  };
  return Interval{stored(range->low), stored(range->high)};
}

armnn::IRuntimePtr CreatePluginRuntime() {
  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = CLFUSE_PLUGIN_DIR;
  return armnn::IRuntime::Create(options);
}

std::vector<armnn::DataType> TypesToRun(const Case& entry) {
  std::vector<armnn::DataType> types = entry.types;
  if (std::getenv("CLFUSE_TEST_ALL_TYPES") == nullptr || types.empty() || types[0] != kF32) return types;
  const Optimizer optimizer;
  for (const armnn::DataType type : {kF16, kU8, kS8, kS16}) {
    Network net;
    Trial trial = {net, type, entry.name};
    entry.build(trial);
    // CpuRef accepts these at types that it cannot compute, and may write out of bounds.
    if (trial.layers.contains({armnn::LayerType::Lstm, type}) ||
        trial.layers.contains({armnn::LayerType::UnidirectionalSequenceLstm, type})) {
      continue;
    }
    const bool listed = std::find(types.begin(), types.end(), type) != types.end();
    const bool known =
        std::any_of(net.Outputs().begin(), net.Outputs().end(), [](const auto& o) { return o.known; });
    if (!listed && !known && optimizer.Accepts(net, "CpuRef")) types.push_back(type);
  }
  return types;
}

}  // namespace

Value Trial::In(const Extents& shape, std::optional<Interval> range) {
  return net.Input(Info(shape, type), StoredRange(Info(shape, type), range));
}

Value Trial::Const(const Extents& shape, std::optional<Interval> range) {
  return net.Constant(Info(shape, type), StoredRange(Info(shape, type), range));
}

Data Trial::Weights(const Extents& shape, unsigned terms) {
  const float bound = std::sqrt(3.0F / static_cast<float>(terms));
  armnn::TensorInfo info = Info(shape, type);
  if (!info.IsQuantized()) return Data::Random(info, net.Random(), Interval{-bound, bound});
  info.SetQuantizationScale(info.GetQuantizationScale() * bound / 2);
  return Data::Random(info, net.Random());
}

Data Trial::WeightsPerAxis(const Extents& shape, unsigned terms, unsigned axis) {
  std::vector<float> scales;
  for (unsigned i = 0; i < shape[axis]; ++i) {
    const float share = std::pow(0.01F, static_cast<float>(i) / static_cast<float>(shape[axis] - 1));
    scales.push_back(share * std::sqrt(3.0F / static_cast<float>(terms)) / 127);
  }
  return Data::Random({Info(shape).GetShape(), kSym8, scales, axis}, net.Random());
}

Data Trial::Bias(Value x, const armnn::TensorInfo& weights, unsigned channels) {
  if (!x.Info().IsQuantized()) return Data::Random(Info({channels}, x.Type()), net.Random());
  std::vector<float> scales = weights.GetQuantizationScales();
  for (float& scale : scales) scale *= x.Info().GetQuantizationScale();
  const double bound = std::min(0.5 / scales[0], 1e9);
  const armnn::TensorInfo info = scales.size() == channels && channels > 1
                                     ? armnn::TensorInfo({channels}, kS32, scales, 0)
                                     : Info({channels}, kS32, scales[0]);
  return Data::Random(info, net.Random(), Interval{-bound, bound});
}

armnn::TensorInfo Trial::Result(float magnitude) const {
  armnn::TensorInfo info = Info({1}, type);
  if (!info.IsQuantized()) return info;
  info.SetQuantizationScale(info.GetQuantizationScale() * magnitude * 0.513F);
  if (info.GetQuantizationOffset() != 0) info.SetQuantizationOffset(info.GetQuantizationOffset() + 11);
  return info;
}

Value Trial::Add(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
                 const std::optional<armnn::TensorInfo>& like) {
  layers.emplace(layer->GetType(), inputs[0].Type());
  return net.Add(layer, inputs, like);
}

std::vector<Value> Trial::Connect(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs,
                                  const std::vector<armnn::TensorInfo>& outputs) {
  const bool generates = inputs.empty() || layer->GetType() == armnn::LayerType::Fill;
  layers.emplace(layer->GetType(), generates ? outputs[0].GetDataType() : inputs[0].Type());
  return net.Connect(layer, inputs, outputs);
}

void Trial::Computes(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs, float magnitude) {
  Check(Add(layer, inputs, Result(magnitude)));
}

void Trial::Moves(armnn::IConnectableLayer* layer, const std::vector<Value>& inputs) {
  Check(Add(layer, inputs), kExact);
}

Settings Poisoned(std::map<std::string, std::string> environment) {
  environment.emplace("CLFUSE_POISON", "1");
  return {.environment = std::move(environment)};
}

void CheckCases(const Cases& cases) {
  Network compared;
  Network known;  // CpuRef never sees these.
  for (const Case& entry : cases) {
    for (const armnn::DataType type : TypesToRun(entry)) {
      const std::string name = entry.name + " as " + armnn::GetDataTypeName(type);
      Network scratch;
      Trial probe = {scratch, type, name};
      entry.build(probe);
      Trial trial = {scratch.Outputs().at(0).known ? known : compared, type, name};
      entry.build(trial);
    }
  }
  for (const Network* net : {&compared, &known}) {
    if (!net->Outputs().empty()) CheckAgainstCpuRef(*net, Poisoned());
  }
}

Cases AllCases() {
  Cases all;
  for (const auto table : {ConversionCases, ConvolutionCases, DetectionCases, ElementwiseCases, LstmCases,
                           MatrixCases, MovementCases, ReductionCases}) {
    for (Case& entry : table()) all.push_back(std::move(entry));
  }
  return all;
}

Optimizer::Optimizer() : runtime_(CreatePluginRuntime()) {}

bool Optimizer::Accepts(const Network& network, const char* backend) const {
  try {
    return armnn::Optimize(*network, {backend}, runtime_->GetDeviceSpec()) != nullptr;
  } catch (const armnn::Exception&) {
    return false;
  }
}

}  // namespace clfuse::test
