#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/expr.hpp"

namespace clfuse::ir {

// A handle to a tensor of a Graph. Calling it loads an element, or zero if it has none.
struct Tensor {
  int id = -1;
  Shape shape{};
  DataType type = DataType::kF32;

  Expr operator()(Index index) const;
};

// kMin and kMax pass over NaN. They start from infinity, or from the integer type's limit.
enum class Reducer : uint8_t { kSum, kProduct, kMin, kMax };

// Where a reduction starts, and one step of it.
Expr IdentityOf(Reducer reducer, ValueType type);
Expr Accumulate(Reducer reducer, const Expr& partial, const Expr& term);

// In the definitions below, variable i is axis i of the tensor, and the reduced axes are numbered on from
// there.

struct Input {};

struct Constant {
  // Dense elements. Null in a graph that is built only to learn whether it can be.
  std::shared_ptr<const void> data;
};

// Elementwise arithmetic, index maps and gathers alike.
struct Map {
  Expr value;
};

struct Reduction {
  Reducer reducer = Reducer::kSum;
  Shape extents;
  Expr value;
};

// The sum of lhs * rhs over `extents`: every convolution and matrix product.
struct Contraction {
  Shape extents;
  Expr lhs;
  Expr rhs;
  // Float operands are values of this type, so an instruction for it loses nothing. Sums are float32.
  DataType operands = DataType::kF32;
};

// Parts that tile the tensor, each placed at its origin.
struct Concat {
  struct Part {
    int tensor = -1;
    Shape origin;
  };
  std::vector<Part> parts;
};

// A copy of `base` with some elements replaced. Its variables run over `extents` and then `serial_extents`.
struct Scatter {
  int base = -1;
  Shape extents;
  Shape serial_extents;
  // A load of the element to replace, which `value` may hold too.
  Expr target;
  Expr value;
  Expr guard;
};

using Definition = std::variant<Input, Constant, Map, Reduction, Contraction, Concat, Scatter>;

std::vector<Expr> ExpressionsOf(const Definition& definition);

// What one point of a scatter does. A target outside the tensor is ignored.
struct Update {
  Index target;
  Expr value;
  Expr guard = BoolLiteral(true);
};

struct TensorNode {
  Shape shape;
  DataType type = DataType::kF32;
  Definition definition;
  // Index into Graph::Layers(), or -1.
  int layer = -1;
  // The same number for all tensors of one scan; -1 outside any.
  int scan = -1;
  // See Graph::KeepInnermost.
  std::optional<size_t> innermost{};
  // In a graph with sizes, one for each axis unless all are whole: how much of `shape` a run needs.
  Index lengths{};
};

// Tensors in the order of their definition, each defined by an expression over earlier ones.
// A tensor may have no axes, or no elements. The builders throw Unsupported for more than kMaxElements.
class Graph {
 public:
  using MapBody = std::function<Expr(const Index& at)>;
  using ReductionBody = std::function<Expr(const Index& at, const Index& tap)>;
  using ScatterBody = std::function<Update(const Index& at)>;
  using ScanBody = std::function<std::vector<Tensor>(const std::vector<Tensor>& previous)>;

  // A finished graph whose last input is `sizes`, a vector of ints that its lengths and expressions read.
  // Once it is compiled, an input or output with lengths is dense at those. Whatever else lies beyond a
  // tensor's lengths may be left undefined, and so must not matter to any element within lengths.
  static Graph WithSizes(std::vector<TensorNode> tensors, std::vector<int> inputs, int sizes,
                         std::vector<int> outputs, std::vector<std::string> layers);

  // The tensors that follow belong to this layer of the user's model. The name is for reports only.
  void BeginLayer(std::string name);

  // Inputs and outputs are numbered in the order of these calls. Any tensor may be an output, also twice.
  Tensor AddInput(Shape shape, DataType type);
  void AddOutput(const Tensor& tensor) { AddOutput(tensor, tensor.type); }
  // As elements of `type`, which must hold its values. This is how four-bit results are packed.
  void AddOutput(const Tensor& tensor, DataType type);

  Tensor AddConstant(Shape shape, DataType type, std::shared_ptr<const void> data);

  // The value is RoundTo(value, type) for all readers, whether or not it is ever stored. It must fit a narrow
  // integer type: clamp it first. The result has the type HeldAs(type).
  Tensor AddMap(Shape shape, DataType type, const MapBody& value);

  // Accumulates in the body's value type, and has that type's storage. Also for windows: pooling, depthwise.
  Tensor AddReduction(Reducer reducer, Shape shape, const Shape& extents, const ReductionBody& value);

  // Accumulates as AddReduction does. Axes that only `lhs` uses are rows, those that only `rhs` uses columns,
  // the others batches. It is fastest with the weights in `rhs`, `tap` in their stored order, and the axis
  // along which `lhs` is contiguous last in `extents`. Float operands are rounded to `operands`.
  Tensor AddContraction(Shape shape, const Shape& extents, const ReductionBody& lhs, const ReductionBody& rhs,
                        DataType operands = DataType::kF32);

  // The parts have the result's type and rank, and cover it exactly once.
  Tensor AddConcat(Shape shape, std::vector<Concat::Part> parts);

  // `base` with one update for each point of `extents` and then `serial_extents`. Updates that differ along
  // `extents` run in parallel and must have different targets; those along `serial_extents` run in order.
  // With a reducer, the value is combined with the element in place of replacing it.
  Tensor AddScatter(const Tensor& base, Shape extents, Shape serial_extents, const ScatterBody& body,
                    std::optional<Reducer> reducer = std::nullopt);

  // A hint that kernels want `axis` of this tensor contiguous, as convolutions do their channels. The
  // compiler may then store it, and the tensors computed from it, in that order. No index or result changes.
  void KeepInnermost(const Tensor& tensor, size_t axis);

  // A recurrence, run as one launch whatever the number of steps.
  //
  // Each state starts as `initial[i]`, of shape [batch, ...]. `body` is called once and describes all steps:
  // `previous[i]`, its results, and every tensor that it adds have the shape [batch, steps, ...], and it
  // reads those only at its own batch and step. It may read earlier tensors anywhere, and adds only maps,
  // reductions and contractions. It returns the states after each step, and so does AddScan. Its other
  // tensors may be read afterwards too.
  std::vector<Tensor> AddScan(const std::vector<Tensor>& initial, int64_t steps, const ScanBody& body);

  // For a pass over a finished graph, which must also give the tensor's readers the new type.
  void Redefine(int tensor, DataType type, Definition definition);

  // The other tensors that the definition of `tensor` reads.
  std::vector<int> SourcesOf(int tensor) const;

  const std::vector<TensorNode>& Tensors() const { return tensors_; }
  const std::vector<int>& Inputs() const { return inputs_; }
  // Each is a Map that nothing else reads.
  const std::vector<int>& Outputs() const { return outputs_; }
  const std::vector<std::string>& Layers() const { return layers_; }
  std::optional<int> SizesInput() const { return sizes_; }

 private:
  Tensor Add(Shape shape, DataType type, Definition definition);

  std::vector<TensorNode> tensors_;
  std::vector<int> inputs_;
  std::vector<int> outputs_;
  std::vector<std::string> layers_;
  std::optional<int> sizes_;
  int open_scan_ = -1;
};

// Variables `first`, `first + 1`, ... running over `extents`.
Index Variables(const Shape& extents, int first = 0);

}  // namespace clfuse::ir
