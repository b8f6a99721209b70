#pragma once

#include <memory>
#include <set>
#include <variant>
#include <vector>

#include "compiler/ir/graph.hpp"
#include "compiler/ir/rewrite.hpp"

namespace clfuse {

// Memory for one tensor. It has the tensor's number.
struct Buffer {
  enum class Kind : uint8_t {
    kInput,
    kOutput,
    kConstant,
    // Computed from constants by the prepare phase.
    kPrepared,
    kAuxiliary,
  };

  ir::Shape shape{};
  ir::DataType type = ir::DataType::kF32;
  Kind kind = Kind::kAuxiliary;
  std::shared_ptr<const void> data{};
  // False for the user's memory, which is aligned only to its element.
  bool vector_aligned = true;
  // As ir::TensorNode's, and whether this is the input that they read.
  ir::Index lengths{};
  bool holds_sizes = false;
  int layer = -1;

  bool IsFixed() const { return kind == Kind::kConstant || kind == Kind::kPrepared; }
  bool IsBoundary() const { return kind == Kind::kInput || kind == Kind::kOutput; }
  // Whether its rows lie as far apart as a run's lengths say. Only the emitter knows: Address is the padded
  // one.
  bool IsDense() const { return IsBoundary() && !lengths.empty(); }
  size_t Bytes() const { return ir::BytesOf(type, ir::ElementCount(shape)); }
  // The nearest index within the shape, and the element that a load of it reads.
  ir::Index Clamped(ir::Index index) const;
  ir::Expr Address(const ir::Index& index) const { return ir::Flatten(Clamped(index), shape); }
};

struct Store {
  int buffer = -1;
  ir::Index index;
  ir::Expr value;
};

// The sum over the keys of softmax(score * gain) * value. After the stage's own variables, one runs over the
// keys and the next over the depth.
struct Attention {
  int64_t keys = 1;
  int64_t depth = 1;
  ir::Expr query{};
  ir::Expr key{};
  // In it, ir::Placeholder is the sum of query * key over the depth.
  ir::Expr score{};
  ir::Expr value{};
  // A positive literal or parameter.
  ir::Expr gain = 1.0F;
  // As a contraction's, for both products.
  ir::DataType operands = ir::DataType::kF32;
  // Whether a row whose softmax is NaN gives zeros.
  bool zero_for_nan = false;
};

// For every point of `shape`: compute the core, if any, and then the stores, in which ir::Placeholder is the
// core's result. Points are independent of each other. A scatter's one store is made for each of its serial
// points, where its guard holds.
struct Stage {
  ir::Shape shape{};
  std::variant<std::monostate, ir::Reduction, ir::Contraction, ir::Scatter, Attention> core{};
  std::vector<Store> stores{};
  std::set<int> layers{};
  int scan = -1;
  bool prepares = false;
  // If not empty, one for each axis: the points beyond them store only padding.
  ir::Index lengths{};

  bool IsMap() const { return std::holds_alternative<std::monostate>(core); }
  bool IsScatter() const { return std::holds_alternative<ir::Scatter>(core); }
  // Whether its skeleton needs a kernel to itself.
  bool StandsAlone() const { return IsScatter() || std::holds_alternative<Attention>(core); }
  // The reduced or serial axes; none for a map.
  ir::Shape Extents() const;
  std::vector<ir::Expr> CoreExpressions() const;
  std::vector<ir::Expr> StoredValues() const;
  std::vector<ir::Expr> Loads() const;
  void Rewrite(ir::Rewriter& rewriter);
};

// The variable for the step of a scan. Those above it belong to the kernel skeletons.
inline constexpr int kStepVariable = 32;

// Stages that one kernel runs in turn, `steps` times over. Each stage's points fall into `rows` equal runs,
// and a row reads from the task's own results only what the same row wrote. So a work-group that owns whole
// rows needs nothing but barriers.
struct Task {
  std::vector<Stage> stages;
  int64_t rows = 1;
  int64_t steps = 1;
  // Of a lone map: its kernel takes all sizes and strides as arguments, and so serves any shape.
  bool sizes_are_arguments = false;
  // The buffers that only its own stages write and read. They may stay in local memory.
  std::set<int> private_buffers{};
  // The steps that a run needs, if sizes decide that.
  std::optional<ir::Expr> live_steps{};

  // Of a lone contraction: stages that each work-group first runs for its own rows, into local memory.
  std::vector<Stage> prologue{};

  bool Prepares() const { return stages.front().prepares; }
  std::vector<Stage> AllStages() const;
  // Sorted buffer numbers, without the prologue's results.
  std::vector<int> Reads() const;
  std::vector<int> Writes() const;
};

class Buffers {
 public:
  int Add(Buffer buffer) {
    buffers_.push_back(std::move(buffer));
    return Count() - 1;
  }
  int Count() const { return static_cast<int>(buffers_.size()); }
  Buffer& operator[](int id) { return buffers_.at(static_cast<size_t>(id)); }
  const Buffer& operator[](int id) const { return buffers_.at(static_cast<size_t>(id)); }
  ir::Tensor Handle(int id) const { return {id, (*this)[id].shape, (*this)[id].type}; }
  ir::Expr AddressOf(const ir::Expr& load) const {
    return (*this)[ir::TensorOf(load)].Address(load->operands);
  }
  ir::Expr AddressOf(const Store& store) const {
    return ir::Flatten(store.index, (*this)[store.buffer].shape);
  }

 private:
  std::vector<Buffer> buffers_;
};

// The concatenations that are copied into another, and have other readers too, as in a DenseNet.
std::set<int> GrowingConcats(const std::vector<Stage>& stages);

// A contraction is a reduction too, for the kernels that do not tile it.
ir::Reduction AsReduction(const Stage& stage);

}  // namespace clfuse
