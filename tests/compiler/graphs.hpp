#pragma once

#include <memory>
#include <vector>

#include "compiler/compile.hpp"

namespace clfuse::test {

inline constexpr DeviceProfile kCpuProfile{.family = DeviceFamily::kCpu,
                                           .compute_units = 4,
                                           .max_group_size = 4096,
                                           .local_memory_bytes = 32 << 10,
                                           .max_argument_bytes = 1024,
                                           .float_vector_width = 8};
inline constexpr DeviceProfile kDesktopProfile{.family = DeviceFamily::kNvidia,
                                               .compute_units = 132,
                                               .max_group_size = 1024,
                                               .local_memory_bytes = 48 << 10,
                                               .max_argument_bytes = 4096};
inline constexpr DeviceProfile kMaliProfile{.family = DeviceFamily::kMali,
                                            .compute_units = 4,
                                            .max_group_size = 384,
                                            .local_memory_bytes = 32 << 10,
                                            .max_argument_bytes = 1024};

// Builds float graphs from the usual layers, with different weights for each. Images are NHWC.
class Layers {
 public:
  using Index = ir::Index;
  using Tensor = ir::Tensor;

  ir::Graph graph;

  Tensor Input(ir::Shape shape) { return graph.AddInput(std::move(shape), kFloat); }

  Tensor Weights(const ir::Shape& shape) {
    const auto values = std::make_shared<std::vector<float>>(ir::ElementCount(shape), graph.Tensors().size());
    return graph.AddConstant(shape, kFloat, {values, values->data()});
  }

  Tensor Convolve(const Tensor& x, int64_t channels, int64_t size = 1) {
    const Tensor weights = Weights({channels, size, size, x.shape[3]});
    return graph.AddContraction(
        {x.shape[0], x.shape[1], x.shape[2], channels}, {size, size, x.shape[3]},
        [&](const Index& at, const Index& tap) { return Padded(x, at, tap, size, tap[2]); },
        [&](const Index& at, const Index& tap) {
          return weights({at[3], tap[0], tap[1], tap[2]});
        });
  }

  Tensor Depthwise(const Tensor& x) {
    const Tensor weights = Weights({3, 3, x.shape[3]});
    return graph.AddReduction(ir::Reducer::kSum, x.shape, {3, 3}, [&](const Index& at, const Index& tap) {
      return Padded(x, at, tap, 3, at[3]) * weights({tap[0], tap[1], at[3]});
    });
  }

  Tensor Relu(const Tensor& x) {
    return graph.AddMap(x.shape, kFloat, [&](const Index& at) { return Max(x(at), 0.0F); });
  }

  Tensor Scale(const Tensor& x, float factor) {
    return graph.AddMap(x.shape, kFloat, [&](const Index& at) { return x(at) * ir::Parameter(factor); });
  }

  // `b` may have axes of one element.
  Tensor Add(const Tensor& a, const Tensor& b) {
    return graph.AddMap(a.shape, kFloat, [&](const Index& at) { return a(at) + b(at); });
  }

  Tensor Reshape(const Tensor& x, const ir::Shape& shape) {
    return graph.AddMap(shape, kFloat,
                        [&](const Index& at) { return x(Unflatten(Flatten(at, shape), x.shape)); });
  }

  Tensor Softmax(const Tensor& x) {
    const auto over_row = [&](ir::Reducer reducer, const Tensor& terms) {
      return graph.AddReduction(reducer, {x.shape[0], 1}, {x.shape[1]},
                                [&](const Index& at, const Index& tap) {
                                  return terms({at[0], tap[0]});
                                });
    };
    const Tensor top = over_row(ir::Reducer::kMax, x);
    const Tensor powers =
        graph.AddMap(x.shape, kFloat, [&](const Index& at) { return Exp(x(at) - top(at)); });
    const Tensor total = over_row(ir::Reducer::kSum, powers);
    return graph.AddMap(x.shape, kFloat, [&](const Index& at) { return powers(at) / total(at); });
  }

  Plan Finish(const Tensor& output, const DeviceProfile& device, const CompileOptions& options = {}) {
    graph.AddOutput(output);
    return Compile(graph, device, options);
  }

 private:
  static constexpr ir::DataType kFloat = ir::DataType::kF32;

  static ir::Expr Padded(const Tensor& x, const Index& at, const Index& tap, int64_t size,
                         const ir::Expr& channel) {
    const ir::Expr row = at[1] + tap[0] - size / 2;
    const ir::Expr column = at[2] + tap[1] - size / 2;
    return Select(Within(row, x.shape[1]) && Within(column, x.shape[2]), x({at[0], row, column, channel}), 0);
  }
};

}  // namespace clfuse::test
