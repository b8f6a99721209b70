#include <algorithm>

#include "hosts/onnxruntime/rules.hpp"
#include "hosts/onnxruntime/rules/attributes.hpp"
#include "ops/einsum.hpp"
#include "ops/elementwise.hpp"
#include "ops/matrix.hpp"
#include "ops/movement.hpp"
#include "ops/sampling.hpp"

namespace clfuse::ort {
namespace {

Value Conv(const Node& n) {
  const Value x = n.Narrow(0);
  return Convolve(n.b, x, n.Narrow(1), n.Optional(2), ConvolutionOptionsOf(n, x), n.Result());
}

Value FusedConv(const Node& n) {
  Value sum = n.Has(3) ? Binary(n.b, ops::BinaryOp::kAdd, Conv(n), n.Input(3), n.Result()) : Conv(n);
  const std::string name = n.Find<std::string>("activation").value_or("");
  if (name.empty()) return sum;
  return Activate(n.b, NamedActivation(name, ParametersInOrder(n, "activation_params")), sum, n.Result());
}

Value ConvTranspose(const Node& n) {
  const Value x = n.Narrow(0);
  const Value weights = n.Narrow(1);
  weights.RequireRank(x.Rank());
  ops::ConvolutionOptions options = ConvolutionOptionsOf(n, x);
  options.weight_layout = ops::kIohw;
  const size_t axes = options.window.size();
  const Ints extra = n.List("output_padding", Ints(axes));
  const Ints wanted = n.List("output_shape");
  Require(extra.size() == axes && (wanted.empty() || wanted.size() >= axes),
          "output_padding or output_shape does not have {} numbers", axes);

  Shape extents;
  for (size_t i = 0; i < axes; ++i) {
    ops::WindowAxis& axis = options.window[i];
    axis.size = weights.Extents()[i + 2];
    const int64_t span = axis.Span();
    Require(extra[i] >= 0 && extra[i] < ir::kMaxElements, "the output_padding is {}", extra[i]);
    const int64_t uncropped = (x.Extents()[i + 2] - 1) * axis.stride + span + extra[i];
    if (wanted.empty() && options.padding == ops::Padding::kExplicit) {
      extents.push_back(uncropped - axis.pad_before - axis.pad_after);
      continue;
    }
    extents.push_back(wanted.empty() ? std::min(x.Extents()[i + 2] * axis.stride, uncropped)
                                     : wanted[wanted.size() - axes + i]);
    const int64_t cropped =
        uncropped - std::clamp<int64_t>(extents.back(), 0, std::max<int64_t>(uncropped, 0));
    axis.pad_before = options.padding == ops::Padding::kSameUpper ? cropped / 2 : cropped - cropped / 2;
  }
  options.padding = ops::Padding::kExplicit;
  return ConvolveTransposed(n.b, x, weights, n.Optional(2), options, n.Result(), extents);
}

Value DeformConv(const Node& n) {
  const Value x = n.Input(0);
  return ConvolveDeformed(n.b, x, n.Input(1), n.Optional(3),
                          {n.Input(2), n.Optional(4), n.Int("offset_group", 1)}, ConvolutionOptionsOf(n, x),
                          n.Result());
}

Value Gemm(const Node& n) {
  n.Narrow(0).RequireRank(2);
  n.Narrow(1).RequireRank(2);
  const float beta = n.Float("beta", 1);
  const ops::MatMulOptions options = {n.Flag("transA"), n.Flag("transB"),
                                      beta == 0 ? std::nullopt : n.Optional(2), n.Float("alpha", 1), beta};
  return MatMul(n.b, n.Narrow(0), n.Narrow(1), options, n.Result());
}

Value FusedMatMul(const Node& n) {
  // With its batches transposed, an operand has its rows first.
  const auto operand = [&](size_t input, std::string_view attribute) {
    Value x = n.Narrow(input);
    if (!n.Flag(attribute) || x.Rank() < 3) return x;
    return Transpose(n.b, x, ops::Joined(ops::AxisRange(1, x.Rank() - 1), {0, x.Rank() - 1}));
  };
  return MatMul(
      n.b, operand(0, "transBatchA"), operand(1, "transBatchB"),
      {.transpose_a = n.Flag("transA"), .transpose_b = n.Flag("transB"), .alpha = n.Float("alpha", 1)},
      n.Result());
}

Value EinsumRule(const Node& n) {
  return Einsum(n.b, n.Required<std::string>("equation"), n.Inputs(), n.Result());
}

}  // namespace

Rules ProductRules() {
  return {
      {"Conv", Conv},
      {"ConvTranspose", ConvTranspose},
      {"DeformConv", DeformConv},
      {"Det", [](const Node& n) { return Determinant(n.b, n.Input(0), n.Result()); }},
      {"Einsum", EinsumRule},
      {"Gemm", Gemm},
      {"MatMul", [](const Node& n) { return MatMul(n.b, n.Narrow(0), n.Narrow(1), {}, n.Result()); }},
      {"com.microsoft.FusedConv", FusedConv},
      {"com.microsoft.FusedMatMul", FusedMatMul},
  };
}

}  // namespace clfuse::ort
