#include "hosts/onnxruntime/rules/attributes.hpp"

#include <algorithm>
#include <cctype>

#include "ops/movement.hpp"
#include "ops/slice.hpp"

namespace clfuse::ort {
namespace {

struct ActivationRow {
  struct Parameter {
    std::string_view name{};
    float absent = 0;
  };

  std::string_view name;
  ops::Activation::Function function;
  Parameter alpha{};
  Parameter beta{};
};

ops::Padding PaddingOf(const Node& n) {
  using enum ops::Padding;
  return n.Choice<ops::Padding>("auto_pad", {{"NOTSET", kExplicit},
                                             {"", kExplicit},
                                             {"VALID", kExplicit},
                                             {"SAME_UPPER", kSameUpper},
                                             {"SAME_LOWER", kSameLower}});
}

}  // namespace

ops::Activation NamedActivation(std::string_view name, const ParameterSource& parameters) {
  using enum ops::Activation::Function;
  static constexpr ActivationRow kRows[] = {
      {"Affine", kLinear, {"alpha", 1}, {"beta", 0}},
      {"Celu", kCelu, {"alpha", 1}},
      {"Clip", kClip, {"min", 0}, {"max", 0}},
      {"Elu", kElu, {"alpha", 1}},
      {"HardSigmoid", kHardSigmoid, {"alpha", 0.2F}, {"beta", 0.5F}},
      {"HardSwish", kHardSwish},
      {"LeakyRelu", kLeakyRelu, {"alpha", 0.01F}},
      {"Mish", kMish},
      {"Relu", kRelu},
      {"ScaledTanh", kScaledTanh, {"alpha", 1}, {"beta", 1}},
      {"Selu", kSelu, {"alpha", 1.6732632F}, {"gamma", 1.050701F}},
      {"Shrink", kShrink, {"lambd", 0.5F}, {"bias", 0}},
      {"Sigmoid", kSigmoid},
      {"Softplus", kSoftplus},
      {"Softsign", kSoftsign},
      {"Swish", kSwish, {"alpha", 1}},
      {"Tanh", kTanh},
      {"ThresholdedRelu", kThresholdedRelu, {"alpha", 1}},
      {"com.microsoft.QuickGelu", kSwish, {"alpha", 1.702F}},
  };
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const auto read = [&](const ActivationRow::Parameter& parameter) {
    return parameter.name.empty() ? 0 : parameters(parameter.name).value_or(parameter.absent);
  };
  for (const ActivationRow& row : kRows) {
    if (std::ranges::equal(row.name, name, {}, lower, lower))
      return {row.function, read(row.alpha), read(row.beta), true};
  }
  Fail<Refusal>("the activation \"{}\" is not supported", name);
}

ParameterSource ParametersInOrder(const Node& n, std::string_view attribute) {
  return [numbers = n.Find<std::vector<float>>(attribute).value_or(std::vector<float>()),
          next = size_t{0}](std::string_view) mutable {
    return next < numbers.size() ? std::optional(numbers[next++]) : std::nullopt;
  };
}

ops::Layout LayoutOf(const Node& n) {
  return n.Flag("channels_last") ? ops::Layout::kChannelsLast : ops::Layout::kChannelsFirst;
}

ops::Window WindowOf(const Node& n, size_t axes) {
  const auto list = [&](std::string_view attribute, size_t count, int64_t absent) {
    Ints values = n.List(attribute);
    if (values.empty()) values.assign(count, absent);
    Require(values.size() == count, "{} has {} numbers, not {}", attribute, values.size(), count);
    return values;
  };
  const Ints sizes = list("kernel_shape", axes, 1);
  const Ints strides = list("strides", axes, 1);
  const Ints dilations = list("dilations", axes, 1);
  const Ints pads = n.Find<std::string>("auto_pad") == "VALID" ? Ints(2 * axes) : list("pads", 2 * axes, 0);
  ops::Window window;
  for (size_t axis = 0; axis < axes; ++axis)
    window.push_back({sizes[axis], strides[axis], dilations[axis], pads[axis], pads[axes + axis]});
  return window;
}

ops::ConvolutionOptions ConvolutionOptionsOf(const Node& n, const Value& x) {
  return {WindowOf(n, SpatialAxesOf(x).size()), PaddingOf(n), ops::Layout::kChannelsFirst, ops::kOihw,
          n.Int("group", 1)};
}

ops::PoolOptions PoolOptionsOf(const Node& n) {
  return {.window = WindowOf(n, n.Required<Ints>("kernel_shape").size()),
          .padding = PaddingOf(n),
          .layout = LayoutOf(n),
          .ceil_mode = n.Flag("ceil_mode"),
          .count_padding = n.Flag("count_include_pad"),
          .p = static_cast<float>(n.Int("p", 2))};
}

Axes SpatialAxesOf(const Value& image) {
  image.RequireShape(image.Rank() >= 2, "one with a batch and channels");
  return ops::AxisRange(2, image.Rank());
}

Value Row(const Node& n, const Value& x, int64_t index) {
  x.RequireShape(x.Rank() > 0, "one with rows");
  return Squeeze(n.b, Crop(n.b, x, ops::With(Shape(x.Rank()), 0, index), ops::With(x.Extents(), 0, 1)), {0});
}

}  // namespace clfuse::ort
