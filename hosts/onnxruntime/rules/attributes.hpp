#pragma once

#include <functional>

#include "hosts/onnxruntime/node.hpp"
#include "ops/activation.hpp"
#include "ops/convolution.hpp"
#include "ops/pooling.hpp"

// Attributes that operators of several families have.
namespace clfuse::ort {

// Gives an activation's parameter of that name. It is asked for each in ONNX's order, and only for those
// that the activation has.
using ParameterSource = std::function<std::optional<float>(std::string_view name)>;

// By the name of its operator, in any case. Throws Refusal for an unknown one.
ops::Activation NamedActivation(std::string_view name, const ParameterSource& parameters);

// Gives the numbers of a list in turn, whatever name is asked for.
ParameterSource ParametersInOrder(const Node& n, std::string_view attribute);

ops::Layout LayoutOf(const Node& n);
// From kernel_shape, strides, dilations and pads.
ops::Window WindowOf(const Node& n, size_t axes);
ops::ConvolutionOptions ConvolutionOptionsOf(const Node& n, const Value& x);
ops::PoolOptions PoolOptionsOf(const Node& n);

// The axes of an image behind its batch and its channels.
Axes SpatialAxesOf(const Value& image);

// `x[index]`, without its first axis.
Value Row(const Node& n, const Value& x, int64_t index);

}  // namespace clfuse::ort
