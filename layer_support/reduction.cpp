// Reductions along axes: Reduce, Mean and ArgMinMax.

#include <algorithm>

#include "layer_support/layer.hpp"

namespace clfuse::lowering {
namespace {

ir::Reducer ReducerOf(armnn::ReduceOperation operation) {
  switch (operation) {
    case armnn::ReduceOperation::Sum:
    case armnn::ReduceOperation::Mean:
      return ir::Reducer::kSum;
    case armnn::ReduceOperation::Prod:
      return ir::Reducer::kProduct;
    case armnn::ReduceOperation::Min:
      return ir::Reducer::kMin;
    case armnn::ReduceOperation::Max:
      return ir::Reducer::kMax;
  }
  FailUnknown("reduction", operation);
}

// No axes stand for all. Whether reduced axes are kept shows only in the output's declared shape.
void ReduceAxes(Layer& layer, armnn::ReduceOperation operation, const std::vector<uint32_t>& listed) {
  const Operand x = layer.Input();
  for (const uint32_t axis : listed) ResolveAxis(axis, x.Extents());
  Axes axes;
  for (size_t axis = 0; axis < x.Rank(); ++axis) {
    if (listed.empty() || std::find(listed.begin(), listed.end(), axis) != listed.end()) axes.push_back(axis);
  }
  const bool mean = operation == armnn::ReduceOperation::Mean;
  const bool integers = x.encoding.IsInteger();
  const Tensor reduced =
      ReduceOver(layer.Graph(), ReducerOf(operation), x.Extents(), axes, [&](const Index& at) {
        if (!integers) return x(at);
        return mean ? Convert(x.stored(at), ir::ValueType::kLong) : x.stored(at);
      });
  const int64_t count = ir::ElementCount(Reordered(x.Extents(), axes));
  layer.Compute(reduced.shape, [&](const Index& at) { return mean ? reduced(at) / count : reduced(at); });
}

void LowerReduce(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::ReduceDescriptor>();
  ReduceAxes(layer, descriptor.m_ReduceOperation, descriptor.m_vAxis);
}

void LowerMean(Layer& layer) {
  ReduceAxes(layer, armnn::ReduceOperation::Mean, layer.Descriptor<armnn::MeanDescriptor>().m_Axis);
}

// The first of equal elements wins. As in CpuRef, NaN wins only from the first position.
void LowerArgMinMax(Layer& layer) {
  const auto& descriptor = layer.Descriptor<armnn::ArgMinMaxDescriptor>();
  const Operand x = layer.Input();
  const Encoding output = layer.OutputEncoding();
  output.RequireType(output.IsInteger(), "Signed32 or Signed64");
  const size_t axis = ResolveAxis(descriptor.m_Axis, x.Extents());
  const auto value = [&](const Index& at) {
    return x.encoding.IsInteger() || x.encoding.IsFloat() ? x.Exactly(at) : x(at);
  };
  const auto reducer =
      descriptor.m_Function == armnn::ArgMinMaxFunction::Max ? ir::Reducer::kMax : ir::Reducer::kMin;
  const Tensor best = ReduceOver(layer.Graph(), reducer, x.Extents(), {axis}, value);
  const Tensor first = FirstPosition(layer.Graph(), best, x.Extents(), axis, [&](const Index& at) {
    const Expr element = value(at);
    const Expr leading_nan = Equal(at[axis], 0) && !Equal(element, element);
    return x.encoding.IsFloat() ? Select(leading_nan, LoadBroadcast(best, at), element) : element;
  });
  layer.Compute(first.shape, first);
}

}  // namespace

Rules ReductionRules() {
  return {
      {armnn::LayerType::ArgMinMax, LowerArgMinMax},
      {armnn::LayerType::Mean, LowerMean},
      {armnn::LayerType::Reduce, LowerReduce},
  };
}

}  // namespace clfuse::lowering
