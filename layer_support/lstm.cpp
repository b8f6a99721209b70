// The four LSTM layers, as ways to fill in and drive one cell.

#include <array>

#include "layer_support/lstm_cell.hpp"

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

Encoding FixedPoint(ir::Graph& graph, armnn::DataType type, float scale, int32_t zero_point,
                    std::string name) {
  return {graph, armnn::TensorInfo({1}, type, scale, zero_point), std::move(name)};
}

// Reads an LSTM layer's inputs as real numbers and checks that their shapes agree.
class LstmInputs {
 public:
  LstmInputs(const Layer& layer, size_t output_slot, size_t cell_slot, int64_t batch)
      : layer_(&layer),
        output_(State(output_slot, "the output state", batch)),
        cell_(State(cell_slot, "the cell state", batch)) {}

  const Tensor& Output() const { return output_; }
  const Tensor& Cell() const { return cell_; }

  // `hidden_scale` is that of the projection's input, for a quantized layer.
  LstmCell ReadCell(const CellSlots& slots, const LstmFeatures& features, float hidden_scale = 1) const {
    LstmCell cell;
    for (size_t gate = 0; gate < (features.coupled_gates ? 3 : 4); ++gate)
      cell.gates.push_back(Gate(slots[gate], features));
    if (!features.projection) {
      Require(Outputs() == Units(), "{} cells give {} outputs without a projection", Units(), Outputs());
      return cell;
    }
    cell.projection_weights =
        Real(kProjectionWeightsSlot, "the projection's weight tensor", {Outputs(), Units()});
    if (layer_->HasInput(kProjectionBiasSlot)) {
      const float scale = hidden_scale * StepOf(kProjectionWeightsSlot);
      cell.projection_bias = Bias(kProjectionBiasSlot, "the projection's bias", Outputs(), scale, false);
    }
    return cell;
  }

 private:
  int64_t Units() const { return cell_.shape[1]; }
  int64_t Outputs() const { return output_.shape[1]; }

  Tensor State(size_t slot, std::string name, int64_t batch) const {
    const Operand state = layer_->Input(slot, std::move(name));
    state.RequireShape(state.Rank() == 2 && state.Extents()[0] == batch, fmt::format("{} rows", batch));
    // Float32 even for halves, since a scan's states keep the type that they start with.
    return layer_->Graph().AddMap(state.Extents(), ir::DataType::kF32, state);
  }

  Tensor Real(size_t slot, std::string name, const Shape& shape) const {
    const Operand operand = layer_->Input(slot, std::move(name));
    operand.RequireShape(shape);
    return Dequantized(layer_->Graph(), operand).stored;
  }

  float StepOf(size_t slot) const {
    const Encoding encoding = layer_->Input(slot).encoding;
    return encoding.ScaleAxis() ? 1 : encoding.Scale();
  }

  // An integer bias seldom states its scale: the layer's definition implies it.
  Tensor Bias(size_t slot, std::string name, int64_t count, float implied_scale, bool always_implied) const {
    Operand bias = layer_->Input(slot, std::move(name));
    bias.RequireShape({count});
    if (bias.encoding.IsInteger() && !bias.encoding.ScaleAxis() &&
        (always_implied || bias.encoding.Scale() == 1)) {
      bias.encoding =
          FixedPoint(layer_->Graph(), bias.encoding.Type(), implied_scale, 0, bias.encoding.Name());
    }
    return Dequantized(layer_->Graph(), bias).stored;
  }

  LstmGate Gate(const GateSlots& slots, const LstmFeatures& features) const {
    const auto name = [&](const char* part) { return fmt::format("the {} gate's {}", slots.name, part); };
    LstmGate gate;
    gate.input_weights = Real(slots.input_weights, name("input weight tensor"),
                              {Units(), layer_->Input().stored.shape.back()});
    gate.recurrent_weights =
        Real(slots.recurrent_weights, name("recurrent weight tensor"), {Units(), Outputs()});
    if (features.peephole && slots.peephole != 0)
      gate.peephole = Real(slots.peephole, name("peephole"), {Units()});
    if (features.layer_norm)
      gate.norm_weights = Real(slots.norm_weights, name("normalization tensor"), {Units()});
    const float bias_scale =
        features.layer_norm ? StepOf(slots.norm_weights) / 1024 : StepOf(0) * StepOf(slots.input_weights);
    gate.bias = Bias(slots.bias, name("bias"), Units(), bias_scale, features.layer_norm);
    return gate;
  }

  const Layer* layer_;
  Tensor output_;
  Tensor cell_;
};

LstmInputs SingleStepInputs(const Layer& layer, size_t output_slot, size_t cell_slot) {
  const Operand x = layer.Input();
  x.RequireRank(2);
  return {layer, output_slot, cell_slot, x.Extents()[0]};
}

LstmCell::Step SingleStep(const Layer& layer, const LstmInputs& inputs, const LstmCell& cell) {
  ir::Graph& graph = layer.Graph();
  const auto as_sequence = [&](const Tensor& x) { return Reshaped(graph, x, {x.shape[0], 1, x.shape[1]}); };
  const Tensor projected = cell.ProjectInput(graph, as_sequence(Dequantized(graph, layer.Input()).stored));
  const Tensor weights = cell.RecurrentWeights(graph);
  const Tensor output = as_sequence(inputs.Output());
  return cell.Advance(graph, projected, weights, output, as_sequence(inputs.Cell()));
}

void OutputZeros(Layer& layer, size_t index) {
  layer.Compute(
      layer.OutputShape(index), [](const Index&) { return 0.0F; }, index);
}

void OutputLastStep(Layer& layer, size_t index, const Tensor& states) {
  const auto last = [&](const Index& at) { return states({at[0], states.shape[1] - 1, at[1]}); };
  layer.Compute({states.shape[0], states.shape[2]}, last, index);
}

LstmCell FloatCell(const LstmInputs& inputs, const armnn::LstmDescriptor& d) {
  LstmCell cell =
      inputs.ReadCell(kLstmSlots, FeaturesOf(d), d.m_HiddenStateScale > 0 ? d.m_HiddenStateScale : 1);
  cell.activation = d.m_ActivationFunc;
  cell.cell_clip = d.m_ClippingThresCell;
  cell.projection_clip = d.m_ClippingThresProj;
  return cell;
}

void LowerLstm(Layer& layer) {
  const LstmInputs inputs = SingleStepInputs(layer, 1, 2);
  const LstmCell::Step step =
      SingleStep(layer, inputs, FloatCell(inputs, layer.Descriptor<armnn::LstmDescriptor>()));
  OutputZeros(layer, 0);  // Scratch memory, which has no meaning.
  OutputLastStep(layer, 1, step.output);
  OutputLastStep(layer, 2, step.cell);
  OutputLastStep(layer, 3, step.output);
}

void LowerQLstm(Layer& layer) {
  const auto& d = layer.Descriptor<armnn::QLstmDescriptor>();
  const LstmInputs inputs = SingleStepInputs(layer, 1, 2);
  LstmCell cell = inputs.ReadCell(kLstmSlots, FeaturesOf(d), d.m_HiddenStateScale);
  cell.cell_clip = d.m_CellClip;
  cell.projection_clip = d.m_ProjectionClip;
  cell.cell_precision = layer.OutputEncoding(1);
  cell.hidden_precision = FixedPoint(layer.Graph(), armnn::DataType::QAsymmS8, d.m_HiddenStateScale,
                                     d.m_HiddenStateZeroPoint, "the hidden state");
  const std::array scales = {d.m_CellIntermediateScale, d.m_ForgetIntermediateScale,
                             d.m_OutputIntermediateScale, d.m_InputIntermediateScale};
  for (size_t gate = 0; gate < cell.gates.size(); ++gate) {
    cell.gates[gate].precision = FixedPoint(layer.Graph(), armnn::DataType::QSymmS16, scales[gate], 0,
                                            fmt::format("the {} gate", kLstmSlots[gate].name));
  }
  const LstmCell::Step step = SingleStep(layer, inputs, cell);
  OutputLastStep(layer, 0, step.output);
  OutputLastStep(layer, 1, step.cell);
  OutputLastStep(layer, 2, step.output);
}

// Its gates' sums have 3 integer and 12 fractional bits.
void LowerQuantizedLstm(Layer& layer) {
  const LstmInputs inputs = SingleStepInputs(layer, 2, 1);
  LstmCell cell = inputs.ReadCell(kQuantizedLstmSlots, {});
  cell.cell_precision = layer.OutputEncoding(0);
  for (LstmGate& gate : cell.gates) {
    gate.precision = FixedPoint(layer.Graph(), armnn::DataType::QSymmS16, 1.0F / 4096, 0, "a gate");
  }
  const LstmCell::Step step = SingleStep(layer, inputs, cell);
  OutputLastStep(layer, 0, step.cell);
  OutputLastStep(layer, 1, step.output);
}

void LowerSequenceLstm(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::LstmDescriptor>();
  ir::Graph& graph = layer.Graph();
  const Axes order = descriptor.m_TimeMajor ? Axes{1, 0, 2} : Axes{0, 1, 2};
  layer.Input().RequireRank(3);
  const Tensor x = Dequantized(graph, Transposed(graph, layer.Input(), order)).stored;
  const LstmInputs inputs(layer, 1, 2, x.shape[0]);
  const LstmCell cell = FloatCell(inputs, descriptor);
  const Tensor projected = cell.ProjectInput(graph, x);
  const Tensor weights = cell.RecurrentWeights(graph);
  const std::vector<Tensor> states =
      graph.AddScan({inputs.Output(), inputs.Cell()}, x.shape[1], [&](const std::vector<Tensor>& previous) {
        const LstmCell::Step step = cell.Advance(graph, projected, weights, previous[0], previous[1]);
        return std::vector{step.output, step.cell};
      });
  // The host does not check the shapes of the final states, and networks declare all sorts.
  for (size_t index = 0; index < states.size(); ++index) {
    if (layer.OutputShape(index) == Shape{x.shape[0], states[index].shape[2]}) {
      OutputLastStep(layer, index, states[index]);
    } else {
      OutputZeros(layer, index);
    }
  }
  const auto output = [&](const Index& at) { return states[0](Reordered(at, order)); };
  layer.Compute(Reordered(states[0].shape, order), output, 2);
}

}  // namespace

Rules LstmRules() {
  using Type = armnn::LayerType;
  return {
      {Type::Lstm, LowerLstm},
      {Type::QLstm, LowerQLstm},
      {Type::QuantizedLstm, LowerQuantizedLstm},
      {Type::UnidirectionalSequenceLstm, LowerSequenceLstm},
  };
}

}  // namespace clfuse::lowering
