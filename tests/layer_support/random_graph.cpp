#include "tests/layer_support/random_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <armnn/TypesUtils.hpp>
#include <cmath>
#include <numeric>

#include "tests/layer_support/images.hpp"

namespace clfuse::test {
namespace {

using armnn::BinaryOperation;

struct Grown {
  Value value;
  // How far, in real numbers, rounding to steps and halves may have moved it.
  double slack = 0;
  // Nothing but moves lead here.
  bool exact = true;
  bool consumed = false;
};

class Grower {
 public:
  explicit Grower(Network& net) : net_(net) {}

  void Grow(unsigned layers, Ending ending) {
    static constexpr std::array kSteps = {
        &Grower::Filtered,     &Grower::Filtered,   &Grower::Filtered,   &Grower::Pooled,
        &Grower::Activated,    &Grower::Combined,   &Grower::Combined,   &Grower::Combined,
        &Grower::Reduced,      &Grower::Normalized, &Grower::Multiplied, &Grower::Transposed,
        &Grower::Flattened,    &Grower::Sliced,     &Grower::Padded,     &Grower::Concatenated,
        &Grower::Concatenated, &Grower::Resized,    &Grower::Converted,  &Grower::Indexed,
        &Grower::Tiled,        &Grower::Split,      &Grower::Stacked};
    const armnn::DataType type = OneOf({kF32, kF32, kF32, kF32, kU8, kS8, kF16});
    Keep({net_.Input(Info({OneOf({1U, 1U, 2U, 3U}), Between(2, 11), Between(2, 11), Channels()}, type))},
         "input");
    for (unsigned i = 0; i < layers; ++i) {
      // Mostly a chain, with a branch now and then.
      const size_t source = Chance(70) ? pool_.size() - 1 : Between(0, pool_.size() - 1);
      history_ += fmt::format(" {}->", source);
      pool_[source].consumed = true;
      const Grown x = pool_[source];
      (this->*(x.value.Info().GetNumElements() > 6000 ? &Grower::Sliced
                                                      : kSteps[Between(0, kSteps.size() - 1)]))(x);
    }
    for (size_t i = 0; i < pool_.size(); ++i) {
      if (pool_[i].consumed && !Chance(15)) continue;
      const std::string name = fmt::format("tensor {} of{}", i, history_);
      ending == Ending::kTensors ? Output(pool_[i], name) : OutputCancellation(pool_[i], name);
    }
  }

 private:
  unsigned Between(size_t low, size_t high) {
    return static_cast<unsigned>(low + net_.Random()() % (high - low + 1));
  }
  bool Chance(unsigned percent) { return Between(0, 99) < percent; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, choices.size() - 1)];
  }
  unsigned Channels() { return OneOf({1U, 3U, 4U, 5U, 8U, 12U, 16U, 19U}); }
  unsigned AxisOf(const Grown& x) { return Between(0, x.value.Shape().size() - 1); }
  Trial TrialOf(const Grown& x) { return {net_, x.value.Type()}; }

  void Keep(const Grown& grown, std::string_view what) {
    history_ += fmt::format("{}={}:{}[{}]", pool_.size(), what, armnn::GetDataTypeName(grown.value.Type()),
                            fmt::join(grown.value.Shape(), ","));
    pool_.push_back(grown);
  }
  void KeepMoved(const Grown& x, armnn::IConnectableLayer* layer) {
    Keep({net_.Add(layer, {x.value}), x.slack, x.exact}, armnn::GetLayerTypeAsCString(layer->GetType()));
  }
  void KeepComputed(Value value, double inherited_slack) {
    const armnn::TensorInfo& info = value.Info();
    const double own = info.IsQuantized() ? info.GetQuantizationScale() : value.Type() == kF16 ? 2e-3 : 0;
    Keep({value, inherited_slack + own, false},
         armnn::GetLayerTypeAsCString(value.slot->GetOwningIConnectableLayer().GetType()));
  }

  void Output(const Grown& x, std::string name) {
    const int steps = static_cast<int>(std::ceil(x.slack / x.value.Info().GetQuantizationScale() - 1e-6));
    net_.Output(x.value, std::move(name), x.exact ? kExact : Tolerance{1e-4, 4e-3, steps, x.slack});
  }

  // The extreme of a row is one of its elements, so the least distance to it is zero to the bit.
  void OutputCancellation(const Grown& x, std::string name) {
    const Value real =
        x.value.Info().IsQuantized() ? net_.Add(net_->AddDequantizeLayer(), {x.value}, Info({1})) : x.value;
    // Next to the readers, where fusion is likeliest.
    const Value scaled = net_.Activation(real, armnn::ActivationFunction::Linear, 1.3F, 0.7F);
    armnn::ReduceDescriptor d;
    d.m_KeepDims = true;
    d.m_vAxis = {AxisOf(x)};
    d.m_ReduceOperation = OneOf({armnn::ReduceOperation::Max, armnn::ReduceOperation::Min});
    const Value difference =
        net_.Binary(BinaryOperation::Sub, scaled, net_.Add(net_->AddReduceLayer(d), {scaled}));
    d.m_ReduceOperation = armnn::ReduceOperation::Min;
    const Value distance = net_.Activation(difference, armnn::ActivationFunction::Abs);
    net_.Expect(net_.Add(net_->AddReduceLayer(d), {distance}), {0}, std::move(name), kExact);
  }

  Value AsImage(const Grown& x) {
    Extents shape = x.value.Shape();
    if (shape.size() == 4) return x.value;
    shape.insert(shape.begin(), 4 - shape.size(), 1);
    return net_.Reshape(x.value, shape);
  }

  // A window that fits the image.
  Geometry WindowOn(Value image, bool dilates) {
    Geometry g = {.layout = Chance(80) ? kNhwc : kNchw};
    const bool pointwise = Chance(30);
    for (size_t axis = 0; axis < 2; ++axis) {
      g.size[axis] = pointwise ? 1 : Between(1, 4);
      g.stride[axis] = OneOf({1U, 1U, 1U, 2U, 3U});
      g.dilation[axis] = dilates && Chance(15) ? 2 : 1;
      const unsigned span = (g.size[axis] - 1) * g.dilation[axis] + 1;
      const unsigned extent = image.Shape()[axis + (g.layout == kNhwc ? 1 : 2)];
      g.pad[2 * axis] = Between(0, span / 2);
      g.pad[2 * axis + 1] =
          std::max(Between(0, span / 2) + extent + g.pad[2 * axis], span) - extent - g.pad[2 * axis];
    }
    return g;
  }

  void Filtered(const Grown& x) {
    Trial t = TrialOf(x);
    const Value image = AsImage(x);
    const unsigned kind = Between(0, 5);
    Geometry g = WindowOn(image, kind != 0);
    Filter filter = {Channels(), Chance(80), Chance(15)};
    if (kind == 0) {
      g.pad = {g.size[0] / 2, 0, 0, g.size[1] / 2};
      g.stride = {Between(1, 2), Between(1, 2)};
      return KeepComputed(ConvolveTransposed(t, image, g, filter), x.slack);
    }
    if (kind <= 2) {
      filter.channels = OneOf({1U, 1U, 2U});
      return KeepComputed(ConvolveDepthwise(t, image, g, filter), 2 * x.slack);
    }
    if (filter.channels > 1 && Chance(50)) filter.scale_axis = 0;
    KeepComputed(Convolve(t, image, g, filter), 2 * x.slack);
  }

  void Pooled(const Grown& x) {
    const Value image = AsImage(x);
    const auto d = PoolOf(OneOf({armnn::PoolingAlgorithm::Max, armnn::PoolingAlgorithm::Average}),
                          WindowOn(image, false));
    KeepComputed(net_.Add(net_->AddPooling2dLayer(d), {image}), x.slack);
  }

  void Activated(const Grown& x) {
    using enum armnn::ActivationFunction;
    const auto function = OneOf({ReLu, BoundedReLu, Sigmoid, TanH, LeakyReLu, HardSwish, Abs});
    KeepComputed(net_.Activation(x.value, function, 0.8F, -0.6F), 1.5 * x.slack);
  }

  // With an earlier tensor that broadcasts to it if there is one, often itself; else with a new one.
  void Combined(const Grown& x) {
    const Extents shape = x.value.Shape();
    std::vector<size_t> partners;
    for (size_t i = 0; i < pool_.size(); ++i) {
      const Extents other = pool_[i].value.Shape();
      const auto stretches = [](unsigned a, unsigned b) { return a == b || b == 1; };
      if (pool_[i].value.Type() == x.value.Type() &&
          std::equal(shape.begin(), shape.end(), other.begin(), other.end(), stretches)) {
        partners.push_back(i);
      }
    }
    Grown y = pool_[partners[Between(0, partners.size() - 1)]];
    if (Chance(partners.size() > 1 ? 20 : 80)) {
      Extents narrow = shape;
      for (unsigned& extent : narrow) extent = Chance(50) ? 1 : extent;
      y = {Chance(50) ? TrialOf(x).In(narrow) : TrialOf(x).Const(narrow)};
    }
    const auto operation =
        OneOf({BinaryOperation::Add, BinaryOperation::Sub, BinaryOperation::Mul, BinaryOperation::Maximum});
    const double slack = (x.slack + y.slack) * (operation == BinaryOperation::Mul ? 3 : 1);
    KeepComputed(
        Chance(50) ? net_.Binary(operation, x.value, y.value) : net_.Binary(operation, y.value, x.value),
        slack);
  }

  void Reduced(const Grown& x) {
    armnn::ReduceDescriptor d;
    d.m_ReduceOperation =
        OneOf({armnn::ReduceOperation::Mean, armnn::ReduceOperation::Max, armnn::ReduceOperation::Min});
    d.m_KeepDims = true;
    d.m_vAxis = {AxisOf(x)};
    if (const unsigned second = AxisOf(x); second != d.m_vAxis[0]) d.m_vAxis.push_back(second);
    const Value reduced = net_.Add(net_->AddReduceLayer(d), {x.value});
    KeepComputed(reduced, x.slack);
    if (Chance(60))
      KeepComputed(net_.Binary(BinaryOperation::Sub, x.value, reduced), x.slack + pool_.back().slack);
  }

  void Normalized(const Grown& x) {
    if (x.value.Info().IsQuantized() || Chance(60)) {
      armnn::SoftmaxDescriptor d;
      d.m_Axis = Chance(50) ? -1 : static_cast<int>(AxisOf(x));
      const armnn::TensorInfo like = x.value.Type() == kU8 ? Info({1}, kU8, 1.0F / 256) : x.value.Info();
      return KeepComputed(net_.Add(net_->AddSoftmaxLayer(d), {x.value}, like), x.slack);
    }
    armnn::InstanceNormalizationDescriptor d;
    d.m_DataLayout = OneOf({kNhwc, kNchw});
    d.m_Eps = 0.5F;
    KeepComputed(net_.Add(net_->AddInstanceNormalizationLayer(d), {AsImage(x)}), 3 * x.slack);
  }

  void Multiplied(const Grown& x) {
    Trial t = TrialOf(x);
    const unsigned depth = x.value.Shape().back();
    const unsigned columns = Channels();
    const bool transposed = Chance(50);
    Extents shape(x.value.Shape().size() - 2, 1);
    shape.insert(shape.end(), {transposed ? columns : depth, transposed ? depth : columns});
    const Data weights = t.Weights(shape, depth);
    const Value y = Chance(50) ? net_.Input(weights) : net_.Constant(weights);
    KeepComputed(net_.Add(net_->AddBatchMatMulLayer({false, transposed}), {x.value, y}, t.Result()),
                 2 * x.slack);
  }

  void Transposed(const Grown& x) {
    Extents order(x.value.Shape().size());
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = order.size(); i > 1; --i) std::swap(order[i - 1], order[Between(0, i - 1)]);
    KeepMoved(x, net_->AddTransposeLayer({{order.data(), static_cast<unsigned>(order.size())}}));
  }

  // Deals the prime factors out to new axes.
  void Flattened(const Grown& x) {
    Extents shape(Between(2, 4), 1);
    for (unsigned rest = x.value.Info().GetNumElements(), factor = 2; rest > 1;) {
      if (rest % factor != 0) {
        ++factor;
        continue;
      }
      shape[Between(0, shape.size() - 1)] *= factor;
      rest /= factor;
    }
    KeepMoved(x, net_->AddReshapeLayer({Info(shape).GetShape()}));
  }

  void Sliced(const Grown& x) {
    armnn::StridedSliceDescriptor d;
    for (const unsigned extent : x.value.Shape()) {
      const int stride = OneOf({1, 1, 1, 2, -1});
      const auto skipped = static_cast<int>(Between(0, extent / 3));
      d.m_Stride.push_back(stride);
      d.m_Begin.push_back(stride > 0 ? skipped : -1 - skipped);
      d.m_End.push_back(0);
    }
    d.m_EndMask = (1 << d.m_End.size()) - 1;
    KeepMoved(x, net_->AddStridedSliceLayer(d));
  }

  void Padded(const Grown& x) {
    armnn::PadDescriptor d;
    d.m_PaddingMode =
        OneOf({armnn::PaddingMode::Constant, armnn::PaddingMode::Constant, armnn::PaddingMode::Symmetric});
    // A value that the host does not fold into a following window.
    d.m_PadValue = 1;
    for (const unsigned extent : x.value.Shape()) {
      const unsigned widest = Chance(50) ? std::min(extent, 2U) : 0;
      d.m_PadList.push_back({Between(0, widest), Between(0, widest)});
    }
    KeepMoved(x, net_->AddPadLayer(d));
  }

  void Tiled(const Grown& x) {
    Extents multiples(x.value.Shape().size(), 1);
    multiples[AxisOf(x)] = Between(2, 3);
    KeepMoved(x, net_->AddTileLayer(armnn::TileDescriptor(multiples)));
  }

  void Split(const Grown& x) {
    const unsigned axis = AxisOf(x);
    std::array shapes = {x.value.Shape(), x.value.Shape()};
    if (shapes[0][axis] == 1) return Tiled(x);
    shapes[0][axis] = Between(1, shapes[0][axis] - 1);
    shapes[1][axis] -= shapes[0][axis];
    armnn::ViewsDescriptor views(2, shapes[0].size());
    views.SetViewOriginCoord(1, axis, shapes[0][axis]);
    for (unsigned view = 0; view < 2; ++view) {
      for (unsigned i = 0; i < shapes[view].size(); ++i) views.SetViewSize(view, i, shapes[view][i]);
    }
    const std::vector infos = {WithShape(x.value.Info(), shapes[0]), WithShape(x.value.Info(), shapes[1])};
    for (const Value part : net_.Connect(net_->AddSplitterLayer(views), {x.value}, infos)) {
      Keep({part, x.slack, x.exact}, "Splitter");
    }
  }

  // The result is reshaped to the input's rank, since some layers stop at four axes.
  void Stacked(const Grown& x) {
    Extents shape = x.value.Shape();
    const armnn::StackDescriptor d(Between(0, shape.size()), 2, x.value.Info().GetShape());
    Value other = x.value;
    if (Chance(70)) other = net_.Input(WithShape(x.value.Info(), shape));
    const Value stack = net_.Add(net_->AddStackLayer(d), {other, x.value});
    shape[AxisOf(x)] *= 2;
    Keep({net_.Reshape(stack, shape), x.slack, x.exact}, "Stack");
  }

  // With every earlier tensor that fits, up to three.
  void Concatenated(const Grown& x) {
    const unsigned axis = Chance(50) ? x.value.Shape().size() - 1 : AxisOf(x);
    Extents shape = x.value.Shape();
    std::vector<Value> parts = {x.value};
    Grown joined = x;
    for (Grown& y : pool_) {
      Extents other = y.value.Shape();
      if (other.size() != shape.size() || y.value.Type() != x.value.Type() || parts.size() == 3) continue;
      other[axis] = shape[axis];
      if (other != shape || (y.value.slot == x.value.slot && Chance(70))) continue;
      y.consumed = true;
      parts.push_back(y.value);
      joined.slack = std::max(joined.slack, y.slack);
      joined.exact = joined.exact && y.exact;
    }
    shape[axis] = Between(1, 5);
    if (parts.size() == 1) parts.insert(parts.begin(), TrialOf(x).In(shape));
    std::vector<armnn::TensorShape> shapes;
    for (const Value& part : parts) shapes.push_back(part.Info().GetShape());
    const auto views = armnn::CreateDescriptorForConcatenation(shapes.begin(), shapes.end(), axis);
    const Value value = net_.Add(net_->AddConcatLayer(views), parts, x.value.Info());
    joined.exact ? Keep({value}, "Concat") : KeepComputed(value, joined.slack);
  }

  void Resized(const Grown& x) {
    const auto method = OneOf({armnn::ResizeMethod::Bilinear, armnn::ResizeMethod::NearestNeighbor});
    const auto sampling = OneOf({Sampling::kPlain, Sampling::kAlignCorners, Sampling::kHalfPixel});
    const std::array size = {Between(1, 12), Between(1, 12)};
    KeepComputed(net_.Add(net_->AddResizeLayer(ResizeTo(size[0], size[1], method, sampling)), {AsImage(x)}),
                 x.slack);
  }

  void Converted(const Grown& x) {
    if (x.value.Info().IsQuantized())
      return KeepComputed(net_.Add(net_->AddDequantizeLayer(), {x.value}, Info({1})), x.slack);
    if (Chance(60))
      return KeepComputed(net_.Add(net_->AddQuantizeLayer(), {x.value}, Info({1}, OneOf({kU8, kS8}))),
                          x.slack);
    KeepComputed(net_.Add(net_->AddCastLayer(), {x.value}, Info({1}, x.value.Type() == kF32 ? kF16 : kF32)),
                 x.slack);
  }

  // By given indices, or by computed ones.
  void Indexed(const Grown& x) {
    const unsigned axis = AxisOf(x);
    const unsigned extent = x.value.Shape()[axis];
    const unsigned count = Between(1, 7);
    Value indices;
    if (Chance(50)) {
      indices = net_.Input(Info({count}, kS32), Interval{0, extent - 1.0});
    } else {
      indices = net_.Add(net_->AddArgMinMaxLayer({}), {net_.Input(Info({count, extent}))}, Info({1}, kS32));
      net_.Output(indices, "indices");
    }
    Keep({net_.Add(net_->AddGatherLayer(static_cast<int>(axis)), {x.value, indices}), x.slack, x.exact},
         "Gather");
  }

  Network& net_;
  std::vector<Grown> pool_;
  std::string history_;
};

}  // namespace

void GrowRandomGraph(Network& net, unsigned layers, Ending ending) { Grower(net).Grow(layers, ending); }

}  // namespace clfuse::test
