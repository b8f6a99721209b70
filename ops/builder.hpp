#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ops/value.hpp"

namespace clfuse::ir {
class Interpreter;
}

namespace clfuse::ops {

// Adds values to a graph. Operators are free functions that take one, infer the shape of their result, and
// throw Unsupported for what they cannot compute. Those that compute take the `result`'s type; those that
// move elements keep the type.
class Builder {
 public:
  using Origin = std::function<Index(const Index& at)>;

  explicit Builder(ir::Graph& graph);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  ir::Graph& Graph() const { return *graph_; }

  Value Input(Shape shape, Type type);
  void Output(const Value& value);
  // `data` is dense, and shared with the graph. It may be null in a graph that will not run.
  Value Constant(Shape shape, Type type, std::shared_ptr<const void> data);
  // Constants computed on the host.
  Value Table(Shape shape, std::vector<float> elements);
  Value Table(Shape shape, std::vector<int32_t> elements);
  Value Table(Shape shape, std::vector<int64_t> elements);
  // A float32 of rank 0.
  Value Scalar(float number) { return Table({}, std::vector{number}); }

  // From numbers, which are encoded here.
  Value Compute(const Shape& shape, const Type& type, const Body& number);
  // From elements that are encoded already.
  Value Store(const Shape& shape, const Type& type, const Body& stored);
  // Elements of `x`, in the type MovedType(x).
  Value Move(const Value& x, const Shape& shape, const Origin& origin);

  // Whether the value follows from constants alone, as the results of shape arithmetic do.
  bool IsKnown(const Value& value);
  // The elements of such a value, computed on the host. T is int64_t or float.
  template <typename T = int64_t>
  std::optional<std::vector<T>> Known(const Value& value);
  // The real number of a known value with one element.
  std::optional<float> KnownScalar(const Value& value);
  // A known value as a constant, so that no kernel computes it. Any other value as it is.
  Value Folded(const Value& value);
  // The real numbers of `value`, broadcast; a literal if it is a known scalar.
  Body Inlined(const Value& value);

 private:
  Tensor Map(const Shape& shape, ir::DataType storage, const Body& stored);
  std::span<const std::byte> Evaluate(const Tensor& tensor);
  template <typename T>
  Value Own(Shape shape, Element element, std::vector<T> elements);

  ir::Graph* graph_;
  std::unique_ptr<ir::Interpreter> interpreter_;
  // By tensor, as far as it was asked for.
  std::vector<bool> known_;
};

// The type of `x`, or float32 if it is quantized along an axis, which a move would not keep.
inline Type MovedType(const Value& x) { return x.type.QuantizedAxis() ? Type() : x.type; }

}  // namespace clfuse::ops
