// The four LSTM layers, as ways to fill in and drive one cell.

#include <array>

#include "layer_support/layer.hpp"
#include "ops/conversion.hpp"
#include "ops/lstm.hpp"
#include "ops/movement.hpp"

namespace clfuse::lowering {
namespace {

// Where a layer keeps one gate's tensors among its inputs, which are three slots and then what it holds.
struct GateSlots {
  const char* name;
  size_t input_weights;
  size_t recurrent_weights;
  size_t bias;
  size_t peephole = 0;
  size_t norm_weights = 0;
};
// In the order of LstmCell's gates.
using CellSlots = std::array<GateSlots, 4>;
constexpr CellSlots kLstmSlots = {{{"cell", 4, 7, 10, 0, 22},
                                   {"forget", 3, 6, 9, 18, 21},
                                   {"output", 5, 8, 11, 19, 23},
                                   {"input", 12, 13, 14, 17, 20}}};
constexpr CellSlots kQuantizedLstmSlots = {
    {{"cell", 5, 9, 13}, {"forget", 4, 8, 12}, {"output", 6, 10, 14}, {"input", 3, 7, 11}}};
constexpr size_t kProjectionWeightsSlot = 15;
constexpr size_t kProjectionBiasSlot = 16;

struct LstmFeatures {
  bool coupled_gates = false;
  bool peephole = false;
  bool projection = false;
  bool layer_norm = false;
};

template <typename Descriptor>
LstmFeatures FeaturesOf(const Descriptor& d) {
  return {d.m_CifgEnabled, d.m_PeepholeEnabled, d.m_ProjectionEnabled, d.m_LayerNormEnabled};
}

Type FixedPoint(Element element, float scale, int32_t zero_point, std::string_view name) {
  return ops::QuantizedType(element, scale, zero_point, ops::Rounding::kHalfAwayFromZero, name);
}

float StepOf(const Value& x) { return x.type.HasFixedQuantization() ? x.type.SoundQuantization().scale : 1; }

// An integer bias seldom states its scale: the layer's definition implies it.
Value WithImpliedScale(const Value& bias, float scale, bool always) {
  const bool wide = bias.type.StoresIntegers() && ops::BitsOf(bias.type.element) >= 32;
  if (!wide || bias.type.QuantizedAxis() || (bias.type.IsQuantized() && !always)) return bias;
  return bias.As(FixedPoint(bias.type.element, scale, 0, bias.name));
}

ops::LstmGate ReadGate(const Layer& layer, const GateSlots& slots, const LstmFeatures& features) {
  const auto read = [&](size_t slot, const char* part) {
    return layer.Scaled(slot, fmt::format("the {} gate's {}", slots.name, part));
  };
  ops::LstmGate gate = {read(slots.input_weights, "input weight tensor"),
                        read(slots.recurrent_weights, "recurrent weight tensor"), read(slots.bias, "bias")};
  if (features.peephole && slots.peephole != 0) gate.peephole = read(slots.peephole, "peephole");
  if (features.layer_norm) gate.norm_weights = read(slots.norm_weights, "normalization tensor");
  const float bias_scale = gate.norm_weights ? StepOf(*gate.norm_weights) / 1024
                                             : StepOf(layer.Input()) * StepOf(gate.input_weights);
  gate.bias = WithImpliedScale(gate.bias, bias_scale, features.layer_norm);
  return gate;
}

// `hidden_scale` is that of the projection's input, for a quantized layer.
ops::LstmCell ReadCell(const Layer& layer, const CellSlots& slots, const LstmFeatures& features,
                       float hidden_scale = 1) {
  ops::LstmCell cell;
  for (size_t gate = 0; gate < (features.coupled_gates ? 3 : 4); ++gate)
    cell.gates.push_back(ReadGate(layer, slots[gate], features));
  if (!features.projection) return cell;
  cell.projection_weights = layer.Scaled(kProjectionWeightsSlot, "the projection's weight tensor");
  if (layer.HasInput(kProjectionBiasSlot)) {
    cell.projection_bias = WithImpliedScale(layer.Scaled(kProjectionBiasSlot, "the projection's bias"),
                                            hidden_scale * StepOf(*cell.projection_weights), false);
  }
  return cell;
}

ops::LstmCell FloatCell(const Layer& layer) {
  const auto& d = layer.Descriptor<armnn::LstmDescriptor>();
  ops::LstmCell cell =
      ReadCell(layer, kLstmSlots, FeaturesOf(d), d.m_HiddenStateScale > 0 ? d.m_HiddenStateScale : 1);
  using enum ops::Activation::Function;
  // Android's numbering.
  cell.candidate_activation = cell.cell_activation = Translate<ops::Activation>(
      "activation function", d.m_ActivationFunc,
      {{0, {kIdentity}}, {1, {kRelu}}, {3, {kClip, 0, 6}}, {4, {kTanh}}, {6, {kSigmoid}}});
  cell.cell_clip = d.m_ClippingThresCell;
  cell.projection_clip = d.m_ClippingThresProj;
  return cell;
}

ops::LstmState InitialState(const Layer& layer, size_t output_slot = 1, size_t cell_slot = 2) {
  return {layer.Input(output_slot, "the output state"), layer.Input(cell_slot, "the cell state")};
}

ops::LstmState SingleStep(Builder& b, const Layer& layer, const ops::LstmCell& cell,
                          const ops::LstmState& initial) {
  layer.Input().RequireRank(2);
  const ops::LstmState states = ops::Lstm(b, cell, Unsqueeze(b, layer.Input(), {1}), initial);
  return {LastStep(b, states.output), LastStep(b, states.cell)};
}

void GiveZeros(Builder& b, Layer& layer, size_t index) {
  layer.Give(ops::Fill(b, layer.OutputShape(index), 0, layer.OutputType(index)), index);
}

void LowerLstm(Builder& b, Layer& layer) {
  const ops::LstmState next = SingleStep(b, layer, FloatCell(layer), InitialState(layer));
  GiveZeros(b, layer, 0);  // Scratch memory, which has no meaning.
  layer.Give(next.output, 1);
  layer.Give(next.cell, 2);
  layer.Give(next.output, 3);
}

void LowerQLstm(Builder& b, Layer& layer) {
  const auto& d = layer.Descriptor<armnn::QLstmDescriptor>();
  ops::LstmCell cell = ReadCell(layer, kLstmSlots, FeaturesOf(d), d.m_HiddenStateScale);
  cell.cell_clip = d.m_CellClip;
  cell.projection_clip = d.m_ProjectionClip;
  cell.cell_precision = layer.OutputType(1);
  cell.hidden_precision =
      FixedPoint(Element::kS8, d.m_HiddenStateScale, d.m_HiddenStateZeroPoint, "the hidden state");
  const std::array scales = {d.m_CellIntermediateScale, d.m_ForgetIntermediateScale,
                             d.m_OutputIntermediateScale, d.m_InputIntermediateScale};
  for (size_t gate = 0; gate < cell.gates.size(); ++gate) {
    cell.gates[gate].precision =
        FixedPoint(Element::kS16, scales[gate], 0, fmt::format("the {} gate", kLstmSlots[gate].name));
  }
  const ops::LstmState next = SingleStep(b, layer, cell, InitialState(layer));
  layer.Give(next.output, 0);
  layer.Give(next.cell, 1);
  layer.Give(next.output, 2);
}

// Its gates' sums have 3 integer and 12 fractional bits.
void LowerQuantizedLstm(Builder& b, Layer& layer) {
  ops::LstmCell cell = ReadCell(layer, kQuantizedLstmSlots, {});
  cell.cell_precision = layer.OutputType(0);
  for (ops::LstmGate& gate : cell.gates) gate.precision = FixedPoint(Element::kS16, 1.0F / 4096, 0, "a gate");
  const ops::LstmState next = SingleStep(b, layer, cell, InitialState(layer, 2, 1));
  layer.Give(next.cell, 0);
  layer.Give(next.output, 1);
}

void LowerSequenceLstm(Builder& b, Layer& layer) {
  const Axes order = layer.Descriptor<armnn::LstmDescriptor>().m_TimeMajor ? Axes{1, 0, 2} : Axes{0, 1, 2};
  layer.Input().RequireRank(3);
  const ops::LstmState states =
      ops::Lstm(b, FloatCell(layer), Transpose(b, layer.Input(), order), InitialState(layer));
  // The host does not check the shapes of the final states, and networks declare all sorts.
  for (const size_t index : {0U, 1U}) {
    const Value last = LastStep(b, index == 0 ? states.output : states.cell);
    layer.OutputShape(index) == last.Extents() ? layer.Give(last, index) : GiveZeros(b, layer, index);
  }
  layer.Give(Transpose(b, states.output, order), 2);
}

}  // namespace

Rules LstmRules() {
  using armnn::LayerType;
  return {
      {LayerType::Lstm, LowerLstm},
      {LayerType::QLstm, LowerQLstm},
      {LayerType::QuantizedLstm, LowerQuantizedLstm},
      {LayerType::UnidirectionalSequenceLstm, LowerSequenceLstm},
  };
}

}  // namespace clfuse::lowering
