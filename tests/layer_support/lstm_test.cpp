#include <doctest/doctest.h>

#include <algorithm>
#include <armnn/LstmParams.hpp>
#include <armnn/QuantizedLstmParams.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/layer_support/cases.hpp"

namespace clfuse::test {
namespace {

using Reals = std::vector<double>;
constexpr unsigned kBatch = 2;
constexpr unsigned kInputs = 5;
constexpr unsigned kUnits = 11;
constexpr unsigned kProjected = 6;
constexpr unsigned kTanh = 4;

struct Variant {
  bool coupled = false;
  bool peephole = false;
  bool projection = false;
  bool layer_norm = false;

  unsigned Outputs() const { return projection ? kProjected : kUnits; }
};

template <typename Descriptor>
Descriptor DescriptorOf(const Variant& v) {
  Descriptor d;
  d.m_CifgEnabled = v.coupled;
  d.m_PeepholeEnabled = v.peephole;
  d.m_ProjectionEnabled = v.projection;
  d.m_LayerNormEnabled = v.layer_norm;
  return d;
}

// The types and quantization of a layer's constants; the shapes do not count.
struct ConstantKinds {
  armnn::TensorInfo matrix;
  armnn::TensorInfo vector;
  armnn::TensorInfo bias;
  std::optional<Interval> bias_range;
};

armnn::LstmInputParams SeededParams(Network& net, const Variant& v, const ConstantKinds& kinds) {
  const auto matrix = [&](unsigned rows, unsigned columns) {
    return &net.Hold(WithShape(kinds.matrix, {rows, columns}));
  };
  const auto vector = [&](bool present) {
    return present ? &net.Hold(WithShape(kinds.vector, {kUnits})) : nullptr;
  };
  const auto bias = [&](unsigned count) {
    return &net.Hold(WithShape(kinds.bias, {count}), kinds.bias_range);
  };
  armnn::LstmInputParams p;
  for (auto* weights : {&p.m_InputToInputWeights, &p.m_InputToForgetWeights, &p.m_InputToCellWeights,
                        &p.m_InputToOutputWeights}) {
    *weights = matrix(kUnits, kInputs);
  }
  for (auto* weights : {&p.m_RecurrentToInputWeights, &p.m_RecurrentToForgetWeights,
                        &p.m_RecurrentToCellWeights, &p.m_RecurrentToOutputWeights}) {
    *weights = matrix(kUnits, v.Outputs());
  }
  for (auto* gate : {&p.m_InputGateBias, &p.m_ForgetGateBias, &p.m_CellBias, &p.m_OutputGateBias})
    *gate = bias(kUnits);
  for (auto* gate : {&p.m_CellToInputWeights, &p.m_CellToForgetWeights, &p.m_CellToOutputWeights})
    *gate = vector(v.peephole);
  for (auto* gate : {&p.m_InputLayerNormWeights, &p.m_ForgetLayerNormWeights, &p.m_CellLayerNormWeights,
                     &p.m_OutputLayerNormWeights}) {
    *gate = vector(v.layer_norm);
  }
  if (v.projection) {
    p.m_ProjectionWeights = matrix(kProjected, kUnits);
    p.m_ProjectionBias = bias(kProjected);
  }
  if (v.coupled) {
    p.m_InputToInputWeights = p.m_RecurrentToInputWeights = p.m_InputGateBias = nullptr;
    p.m_CellToInputWeights = p.m_InputLayerNormWeights = nullptr;
  }
  return p;
}

Reals RealsOf(const Data& data) {
  Reals reals = data.Stored();
  for (double& value : reals)
    value = (value - data.info.GetQuantizationOffset()) * data.info.GetQuantizationScale();
  return reals;
}

Reals RealsOf(const armnn::ConstTensor* tensor) {
  const auto* bytes = static_cast<const std::byte*>(tensor->GetMemoryArea());
  return RealsOf(Data{tensor->GetInfo(), {bytes, bytes + tensor->GetNumBytes()}});
}

Reals StoredAs(const armnn::TensorInfo& info, Reals reals) {
  if (!info.IsQuantized()) return reals;
  const double half_range = info.GetDataType() == kS16 ? 32768 : 128;
  const double low = info.GetDataType() == kU8 ? 0 : -half_range;
  for (double& value : reals) {
    value = std::clamp(std::round(value / info.GetQuantizationScale()) + info.GetQuantizationOffset(), low,
                       low + 2 * half_range - 1);
  }
  return reals;
}

// The textbook cell without any of the variants, in double precision: the oracle where CpuRef has none or
// errs.
struct PlainCell {
  // `x` is [batch, inputs].
  void Advance(const Reals& x) {
    const auto logistic = [](double sum) { return 1 / (1 + std::exp(-sum)); };
    const auto activate = [&](double value) { return squashes ? std::tanh(value) : value; };
    const Reals in = Sums(x, p.m_InputToInputWeights, p.m_RecurrentToInputWeights, p.m_InputGateBias);
    const Reals forget = Sums(x, p.m_InputToForgetWeights, p.m_RecurrentToForgetWeights, p.m_ForgetGateBias);
    const Reals fresh = Sums(x, p.m_InputToCellWeights, p.m_RecurrentToCellWeights, p.m_CellBias);
    const Reals out = Sums(x, p.m_InputToOutputWeights, p.m_RecurrentToOutputWeights, p.m_OutputGateBias);
    for (size_t i = 0; i < cell.size(); ++i) {
      cell[i] = logistic(forget[i]) * cell[i] + logistic(in[i]) * activate(fresh[i]);
      output[i] = logistic(out[i]) * activate(cell[i]);
    }
  }

  Reals Sums(const Reals& x, const armnn::ConstTensor* direct, const armnn::ConstTensor* recurrent,
             const armnn::ConstTensor* bias) const {
    const Reals w = RealsOf(direct);
    const Reals r = RealsOf(recurrent);
    const Reals b = RealsOf(bias);
    Reals sums;
    for (size_t row = 0; row < kBatch; ++row) {
      for (size_t unit = 0; unit < kUnits; ++unit) {
        double sum = b[unit];
        for (size_t k = 0; k < kInputs; ++k) sum += w[unit * kInputs + k] * x[row * kInputs + k];
        for (size_t k = 0; k < kUnits; ++k) sum += r[unit * kUnits + k] * output[row * kUnits + k];
        sums.push_back(sum);
      }
    }
    return sums;
  }

  armnn::LstmInputParams p;
  Reals output;
  Reals cell;
  bool squashes = true;
};

ConstantKinds FloatKinds(armnn::DataType type) { return {Info({1}, type), Info({1}, type), Info({1}, type)}; }

Case OneStepCase(std::string name, Variant v, unsigned activation, float clip) {
  return {std::move(name), {kF32}, [=](Trial& t) {
            auto d = DescriptorOf<armnn::LstmDescriptor>(v);
            d.m_ActivationFunc = activation;
            d.m_ClippingThresCell = d.m_ClippingThresProj = clip;
            const std::vector inputs = {t.In({kBatch, kInputs}), t.In({kBatch, v.Outputs()}),
                                        t.In({kBatch, kUnits})};
            const std::vector outputs = {Info({kBatch, kUnits * (v.coupled ? 3 : 4)}, t.type),
                                         inputs[1].Info(), inputs[2].Info(), inputs[1].Info()};
            const auto results = t.Connect(t.net->AddLstmLayer(d, SeededParams(t.net, v, FloatKinds(t.type))),
                                           inputs, outputs);
            for (size_t i = 1; i < results.size(); ++i) t.Check(results[i]);
          }};
}

Value Sequence(Trial& t, const Variant& v, const ConstantKinds& kinds, unsigned steps, bool time_major) {
  auto d = DescriptorOf<armnn::LstmDescriptor>(v);
  d.m_ActivationFunc = kTanh;
  d.m_ClippingThresCell = d.m_ClippingThresProj = 0.9F;
  d.m_TimeMajor = time_major;
  const auto over_time = [&](unsigned size) {
    return time_major ? Extents{steps, kBatch, size} : Extents{kBatch, steps, size};
  };
  const std::vector inputs = {t.In(over_time(kInputs)), t.In({kBatch, v.Outputs()}), t.In({kBatch, kUnits})};
  const std::vector outputs = {inputs[1].Info(), inputs[2].Info(), Info(over_time(v.Outputs()), t.type)};
  return t.Connect(t.net->AddUnidirectionalSequenceLstmLayer(d, SeededParams(t.net, v, kinds)), inputs,
                   outputs)[2];
}

// Input, output state and cell state.
struct Start {
  Start(Trial& t, const armnn::TensorInfo& x, const armnn::TensorInfo& cell_kind,
        std::optional<Interval> cell_range)
      : data({Data::Random(x, t.net.Random()), Data::Random(WithShape(x, {kBatch, kUnits}), t.net.Random()),
              Data::Random(WithShape(cell_kind, {kBatch, kUnits}), t.net.Random(), cell_range)}) {
    for (const Data& tensor : data) values.push_back(t.net.Input(tensor));
  }
  PlainCell CellOf(const armnn::LstmInputParams& p) const { return {p, RealsOf(data[1]), RealsOf(data[2])}; }

  std::vector<Data> data;
  std::vector<Value> values;
};

void ExpectReals(Trial& t, Value value, const Reals& reals) {
  t.net.Expect(value, StoredAs(value.Info(), reals), t.name);
}

constexpr float kInputScale = 1.0F / 128;
constexpr float kWeightScale = 0.004F;
constexpr Interval kStoredCells = {-4000, 4000};

armnn::TensorInfo CellKind() { return Info({1}, kS16, 1.0F / 2048); }

ConstantKinds QuantizedKinds(armnn::DataType type, int32_t zero_point) {
  return {Info({1}, type, kWeightScale, zero_point), Info({1}, kS16, 1.0F / 32768),
          Info({1}, kS32, kInputScale * kWeightScale), Interval{-20000, 20000}};
}

void PlainSequence(Trial& t) {
  constexpr unsigned kSteps = 4;
  const bool quantized = t.type == kS8;
  auto d = DescriptorOf<armnn::LstmDescriptor>({});
  d.m_TimeMajor = true;
  d.m_ActivationFunc = quantized ? kTanh : 0;
  const Start start(t, Info({kSteps, kBatch, kInputs}, t.type, quantized ? kInputScale : 1),
                    quantized ? CellKind() : Info({1}, t.type), quantized ? kStoredCells : Interval());
  const auto p = SeededParams(t.net, {}, quantized ? QuantizedKinds(kS8, 0) : FloatKinds(t.type));
  const auto results = t.Connect(
      t.net->AddUnidirectionalSequenceLstmLayer(d, p), start.values,
      {start.data[1].info, start.data[2].info, WithShape(start.data[0].info, {kSteps, kBatch, kUnits})});
  PlainCell cell = start.CellOf(p);
  cell.squashes = quantized;
  const Reals x = RealsOf(start.data[0]);
  Reals outputs;
  for (auto step = x.begin(); step != x.end(); step += kBatch * kInputs) {
    cell.Advance({step, step + kBatch * kInputs});
    outputs.insert(outputs.end(), cell.output.begin(), cell.output.end());
  }
  ExpectReals(t, results[0], cell.output);
  ExpectReals(t, results[1], cell.cell);
  ExpectReals(t, results[2], outputs);
}

void QuantizedLstm(Trial& t) {
  const Start start(t, Info({kBatch, kInputs}, kU8, kInputScale, 128), CellKind(), kStoredCells);
  const auto p = SeededParams(t.net, {}, QuantizedKinds(kU8, 100));
  armnn::QuantizedLstmInputParams q;
  q.m_InputToInputWeights = p.m_InputToInputWeights;
  q.m_InputToForgetWeights = p.m_InputToForgetWeights;
  q.m_InputToCellWeights = p.m_InputToCellWeights;
  q.m_InputToOutputWeights = p.m_InputToOutputWeights;
  q.m_RecurrentToInputWeights = p.m_RecurrentToInputWeights;
  q.m_RecurrentToForgetWeights = p.m_RecurrentToForgetWeights;
  q.m_RecurrentToCellWeights = p.m_RecurrentToCellWeights;
  q.m_RecurrentToOutputWeights = p.m_RecurrentToOutputWeights;
  q.m_InputGateBias = p.m_InputGateBias;
  q.m_ForgetGateBias = p.m_ForgetGateBias;
  q.m_CellBias = p.m_CellBias;
  q.m_OutputGateBias = p.m_OutputGateBias;
  const auto results =
      t.Connect(t.net->AddQuantizedLstmLayer(q), {start.values[0], start.values[2], start.values[1]},
                {start.data[2].info, start.data[1].info});
  PlainCell cell = start.CellOf(p);
  cell.Advance(RealsOf(start.data[0]));
  ExpectReals(t, results[0], cell.cell);
  ExpectReals(t, results[1], cell.output);
}

void QLstm(Trial& t, const Variant& v) {
  auto d = DescriptorOf<armnn::QLstmDescriptor>(v);
  d.m_InputIntermediateScale = d.m_ForgetIntermediateScale = 1.0F / 4096;
  d.m_CellIntermediateScale = d.m_OutputIntermediateScale = 1.0F / 4096;
  d.m_HiddenStateScale = kInputScale;
  d.m_HiddenStateZeroPoint = -3;
  const Start start(t, Info({kBatch, kInputs}, kS8, kInputScale, -3), CellKind(), kStoredCells);
  ConstantKinds kinds = QuantizedKinds(kSym8, 0);
  if (v.layer_norm) kinds.bias_range = Interval{-2e7, 2e7};
  const auto p = SeededParams(t.net, v, kinds);
  const auto results = t.Connect(t.net->AddQLstmLayer(d, p), start.values,
                                 {start.data[1].info, start.data[2].info, start.data[1].info});
  if (v.layer_norm) return t.Check(results[2]);
  PlainCell cell = start.CellOf(p);
  cell.Advance(RealsOf(start.data[0]));
  ExpectReals(t, results[0], cell.output);
  ExpectReals(t, results[1], cell.cell);
}

}  // namespace

Cases LstmCases() {
  return {
      OneStepCase("Lstm with ReLU6", {}, 3, 0),
      OneStepCase("Lstm, coupled, with peepholes and sigmoid", {.coupled = true, .peephole = true}, 6, 0.5F),
      OneStepCase("Lstm with everything", {false, true, true, true}, kTanh, 0.8F),
      {"a sequence with everything",
       {kF32},
       [](Trial& t) {
         t.Check(Sequence(t, {false, true, true, true}, FloatKinds(t.type), 5, false));
       }},
      {"a time-major sequence, coupled, with int8 weights",
       {kF32},
       [](Trial& t) {
         const armnn::TensorInfo weights = Info({1}, kS8, kWeightScale);
         t.Check(Sequence(t, {.coupled = true, .peephole = true}, {weights, weights, Info({1})}, 7, true));
       }},
      {"a sequence and its final states", {kF16, kS8}, PlainSequence},
      {"QuantizedLstm", {kU8}, QuantizedLstm},
      {"QLstm with the biases that CpuRef drops", {kS8}, [](Trial& t) { QLstm(t, {}); }},
      {"QLstm, coupled, with peepholes and layer norm",
       {kS8},
       [](Trial& t) {
         QLstm(t, {true, true, false, true});
       }},
  };
}

TEST_SUITE("recurrent") {
  TEST_CASE("LSTM layers") { CheckCases(LstmCases()); }

  TEST_CASE("under a GPU's schedules, weights are packed after the last launch that prepares them") {
    const ScopedVariables family(std::map<std::string, std::string>{{"CLFUSE_DEVICE_FAMILY", "nvidia"}});
    CheckCases({{"QuantizedLstm", {kU8}, QuantizedLstm}});
  }

  TEST_CASE("a long sequence takes no more launches than a short one") {
    const auto launches = [](unsigned steps) {
      Network net;
      Trial t = {net, kF32};
      t.Check(Sequence(t, {}, FloatKinds(kF32), steps, false), {.single = 1e-4});
      Session session(net, Poisoned());
      CheckOutputs(net, session.Run(), RunOnCpuRef(net));
      return nlohmann::json::parse(session.Report()).at("launches").get<int>();
    };
    CHECK(launches(300) == launches(3));
  }
}

}  // namespace clfuse::test
