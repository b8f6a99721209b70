#pragma once

#include <armnn/Descriptors.hpp>
#include <functional>
#include <optional>
#include <vector>

#include "layer_support/encoding.hpp"
#include "layer_support/tensors.hpp"
#include "support/error.hpp"

namespace clfuse::lowering {

// A tensor with the meaning of its elements. Calling it gives a real number.
struct Operand {
  Tensor stored;
  Encoding encoding;

  const Shape& Extents() const { return stored.shape; }
  size_t Rank() const { return stored.shape.size(); }
  Expr operator()(const Index& at) const { return encoding.Decode(stored(at), at); }
  Expr Exactly(const Index& at) const { return encoding.DecodeExactly(stored(at), at); }
  // Element `position` of a tensor that RequireVector has passed.
  Expr At(const Expr& position) const { return (*this)(ir::Unflatten(position, stored.shape)); }
  // The element at `from`, stored as `target` stores it at `to`.
  Expr Transcode(const Index& from, const Encoding& target, const Index& to) const;

  // These throw Unsupported, naming the tensor and its shape.
  void RequireShape(bool allowed, std::string_view expected) const;
  void RequireShape(const Shape& shape) const { RequireShape(stored.shape == shape, Describe(shape)); }
  void RequireRank(size_t rank) const;
  // `count` elements in any shape.
  void RequireVector(int64_t count) const;
};

// Axis i of the result is axis `order[i]` of the operand.
Operand Transposed(ir::Graph& graph, const Operand& operand, const Axes& order);
// The real numbers as a Float32 tensor.
Operand Dequantized(ir::Graph& graph, const Operand& operand);

// One layer of the host while it is lowered: its descriptor, its inputs, and the outputs that it owes.
class Layer {
 public:
  struct Source {
    Tensor tensor;
    armnn::TensorInfo info;
  };

  // `inputs` are the input slots and then the tensors that the layer holds, of which any may be absent.
  Layer(ir::Graph& graph, const armnn::BaseDescriptor& descriptor, std::vector<std::optional<Source>> inputs,
        std::vector<armnn::TensorInfo> outputs);

  ir::Graph& Graph() const { return *graph_; }

  template <typename T>
  const T& Descriptor() const {
    const auto* descriptor = dynamic_cast<const T*>(descriptor_);
    if (descriptor == nullptr) Fail<Unsupported>("the descriptor is that of another type of layer");
    return *descriptor;
  }

  size_t InputCount() const { return inputs_.size(); }
  bool HasInput(size_t index) const { return index < inputs_.size() && inputs_[index].has_value(); }
  // `name` stands for the tensor in reasons.
  Operand Input(size_t index = 0, std::string name = {}) const;

  size_t OutputCount() const { return outputs_.size(); }
  // As the network declares them.
  Shape OutputShape(size_t index = 0) const;
  Encoding OutputEncoding(size_t index = 0) const;

  // An output's shape must be the declared one, but for axes of extent 1.
  void RequireOutputShape(const Shape& shape, size_t index = 0) const;

  // The ways to give an output. Each checks its shape.

  // Elements that are encoded already.
  void SetOutput(const Tensor& stored, size_t index = 0);
  // Numbers, which are encoded here.
  void Compute(const Shape& shape, const ir::Graph::MapBody& value, size_t index = 0);
  // The same, with `shape` and the body's index in channels-last order.
  void Compute(const Layout& layout, const Shape& shape, const ir::Graph::MapBody& value);

  using Origin = std::function<Index(const Index& at)>;
  // Elements of `input`, requantized where the output's quantization differs.
  void Move(const Operand& input, const Shape& shape, const Origin& origin, size_t index = 0);
  // Elements of `input` bit for bit, whatever the output's quantization says.
  void Copy(const Operand& input, const Shape& shape, const Origin& origin);

  // Lowers the layer by the rule for `type`, and returns its outputs. Throws Unsupported.
  std::vector<Tensor> Lower(armnn::LayerType type);

 private:
  std::string OutputName(size_t index) const;

  ir::Graph* graph_;
  const armnn::BaseDescriptor* descriptor_;
  std::vector<std::optional<Source>> inputs_;
  std::vector<armnn::TensorInfo> outputs_;
  std::vector<Tensor> results_;
};

struct Rule {
  armnn::LayerType type;
  void (*lower)(Layer& layer);
};

// Each family of layers lists its rules at the end of its file.
using Rules = std::vector<Rule>;
Rules BlockRules();
Rules ConversionRules();
Rules ConvolutionRules();
Rules DetectionRules();
Rules ElementwiseRules();
Rules GatherRules();
Rules JoinRules();
Rules LstmRules();
Rules MatrixRules();
Rules MovementRules();
Rules NormalizationRules();
Rules PoolingRules();
Rules ReductionRules();
Rules ResizeRules();

// For the end of a switch over a descriptor's field.
template <typename Enum>
[[noreturn]] void FailUnknown(std::string_view field, Enum value) {
  Fail<Unsupported>("the {} {} is unknown", field, static_cast<int>(value));
}

}  // namespace clfuse::lowering
