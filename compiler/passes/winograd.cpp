#include "compiler/passes/winograd.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/passes/cost.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

using ir::Expr;

// A tile of 2x2 results is made of 4x4 products.
constexpr int64_t kTileProducts = 16;
// With fewer channels the transforms take as long as the products, so it is not worth timing.
constexpr int64_t kFewestChannels = 16;

ir::Index SpreadImage(const ir::Index& d) { return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]}; }

ir::Index SpreadWeights(const ir::Index& g) {
  return {g[0], (g[0] + g[2] + g[1]) * 0.5F, (g[0] + g[2] - g[1]) * 0.5F, g[2]};
}

// Applies `spread` along the rows and then the columns of a square of elements. The result is row by row.
ir::Index SpreadSquare(int size, const std::function<Expr(int y, int x)>& element,
                       ir::Index (*spread)(const ir::Index&)) {
  std::array<ir::Index, 4> columns;
  for (int y = 0; y < size; ++y) {
    ir::Index row;
    for (int x = 0; x < size; ++x) row.push_back(element(y, x));
    row = spread(row);
    for (size_t x = 0; x < columns.size(); ++x) columns.at(x).push_back(row[x]);
  }
  for (ir::Index& column : columns) column = spread(column);
  ir::Index square;
  for (size_t y = 0; y < columns.size(); ++y) {
    for (const ir::Index& column : columns) square.push_back(column[y]);
  }
  return square;
}

// The left operand by the row and column of the padded image, in place of the result's, if it depends on a
// tap only through those.
std::optional<Expr> PaddedImage(const Stage& stage, const Expr& lhs) {
  const ir::Index at = ir::Variables(stage.shape);
  const ir::Index tap = ir::Variables(stage.Extents(), 4);
  Expr image = Substitute(lhs, {at[0], ir::Variable(1, stage.shape[1] + 2),
                                ir::Variable(2, stage.shape[2] + 2), 0, 0, 0, tap[2]});
  if (!Same(Substitute(image, {at[0], at[1] + tap[0], at[2] + tap[1]}), lhs)) return std::nullopt;
  return image;
}

class WinogradForm {
 public:
  static std::optional<WinogradForm> Of(const Stage& stage, const Buffers& buffers) {
    const auto* product = std::get_if<ir::Contraction>(&stage.core);
    if (product == nullptr || product->lhs->type != ir::ValueType::kFloat || stage.prepares)
      return std::nullopt;
    const ir::Shape& extents = product->extents;
    if (stage.scan >= 0 || stage.shape.size() != 4 || extents.size() != 3) return std::nullopt;
    if (extents[0] != 3 || extents[1] != 3 || std::min(extents[2], stage.shape[3]) < kFewestChannels)
      return std::nullopt;

    const auto is_fixed = [&](const Expr& load) { return buffers[TensorOf(load)].IsFixed(); };
    const auto moves_weights = [&](int axis) { return DependsOn(product->rhs, axis); };
    if (!std::ranges::all_of(ir::LoadsOf({product->rhs}), is_fixed) ||
        std::ranges::any_of(std::array{0, 1, 2}, moves_weights)) {
      return std::nullopt;
    }
    const std::optional<Expr> image = PaddedImage(stage, product->lhs);
    if (!image || kTileProducts * NodeCount({*image}) > kMaxStageNodes) return std::nullopt;
    const std::vector<Expr> loads = ir::LoadsOf({*image});
    if (loads.empty()) return std::nullopt;
    return WinogradForm({stage.shape, extents[2], buffers[TensorOf(loads.back())].type}, *image,
                        product->rhs);
  }

  const WindowProduct& Product() const { return product_; }

  bool Fits(const DeviceProfile& device) const {
    const auto limit = std::min<int64_t>(ir::kMaxElements - 1,
                                         static_cast<int64_t>(device.max_allocation_bytes / sizeof(float)));
    return std::ranges::all_of(
        std::array{TileShape(product_.input_channels), TileShape(product_.shape[3]), WeightShape()},
        [&](const ir::Shape& shape) { return ir::ElementCount(shape) <= limit; });
  }

  // Adds the stages that come before `stage`, and turns it into the last.
  void Apply(Stage& stage, std::vector<Stage>& stages, Buffers& buffers) const {
    const auto add = [&](ir::Shape shape, Buffer::Kind kind) {
      return buffers.Handle(buffers.Add({.shape = std::move(shape), .kind = kind}));
    };
    const ir::Tensor weights = add(WeightShape(), Buffer::Kind::kPrepared);
    const ir::Tensor tiles = add(TileShape(product_.input_channels), Buffer::Kind::kAuxiliary);
    const ir::Tensor sums = add(TileShape(product_.shape[3]), Buffer::Kind::kAuxiliary);
    for (Stage step : {TransformWeights(weights), TransformImage(tiles), Multiply(tiles, weights, sums)}) {
      step.layers = stage.layers;
      stages.push_back(std::move(step));
    }
    stage.core = {};
    stage.stores[0].value = Gather(sums);
  }

 private:
  WinogradForm(WindowProduct product, Expr image, Expr weights)
      : product_(std::move(product)), image_(std::move(image)), weights_(std::move(weights)) {}

  ir::Shape WeightShape() const { return {kTileProducts, product_.shape[3], product_.input_channels}; }

  ir::Shape TileShape(int64_t channels) const {
    const ir::Shape& shape = product_.shape;
    return {kTileProducts, shape[0], CeilDiv(shape[1], 2), CeilDiv(shape[2], 2), channels};
  }

  // A map that fills one place of each plane of `planes` with `values(at)`.
  static Stage StorePlanes(const ir::Tensor& planes,
                           const std::function<ir::Index(const ir::Index& at)>& values) {
    Stage stage{.shape = {planes.shape.begin() + 1, planes.shape.end()}};
    const ir::Index at = ir::Variables(stage.shape);
    for (const Expr& value : values(at)) {
      ir::Index index = at;
      index.insert(index.begin(), stage.stores.size());
      stage.stores.push_back({planes.id, index, value});
    }
    return stage;
  }

  Stage TransformWeights(const ir::Tensor& planes) const {
    Stage stage = StorePlanes(planes, [&](const ir::Index& at) {
      const auto weight = [&](int y, int x) { return Substitute(weights_, {0, 0, 0, at[0], y, x, at[1]}); };
      return SpreadSquare(3, weight, SpreadWeights);
    });
    stage.prepares = true;
    return stage;
  }

  // The last tile of an odd axis overhangs. What it reads there reaches only the result that is not stored.
  Stage TransformImage(const ir::Tensor& planes) const {
    return StorePlanes(planes, [&](const ir::Index& at) {
      const auto pixel = [&](int y, int x) {
        const Expr row = Min(at[1] * 2 + y, product_.shape[1] + 1);
        const Expr column = Min(at[2] * 2 + x, product_.shape[2] + 1);
        return Substitute(image_, {at[0], row, column, 0, 0, 0, at[3]});
      };
      return SpreadSquare(4, pixel, SpreadImage);
    });
  }

  Stage Multiply(const ir::Tensor& tiles, const ir::Tensor& weights, const ir::Tensor& sums) const {
    const ir::Index at = ir::Variables(sums.shape);
    const Expr channel = ir::Variable(static_cast<int>(at.size()), product_.input_channels);
    return {.shape = sums.shape,
            .core = ir::Contraction{{product_.input_channels},
                                    tiles({at[0], at[1], at[2], at[3], channel}),
                                    weights({at[0], at[4], channel})},
            .stores = {{sums.id, at, ir::Placeholder(ir::ValueType::kFloat)}}};
  }

  // Along each axis, a tile's first result is m0 + m1 + m2, and its second m1 - m2 - m3.
  Expr Gather(const ir::Tensor& sums) const {
    const ir::Index at = ir::Variables(product_.shape);
    const auto along = [](const Expr& position, const std::function<Expr(const Expr&)>& m) {
      const Expr first = FloorMod(position, 2);
      return MultiplyAdd(ToFloat(1 - first * 2), m(first + 1) + m(first + 2), m(first));
    };
    return along(at[1], [&](const Expr& y) {
      return along(at[2], [&](const Expr& x) {
        return sums({y * 4 + x, at[0], FloorDiv(at[1], 2), FloorDiv(at[2], 2), at[3]});
      });
    });
  }

  WindowProduct product_;
  Expr image_;
  Expr weights_;
};

}  // namespace

bool WinogradPays(const WindowProduct& product, const DeviceProfile& device) {
  // With fewer pixels, reading the larger weights takes what the products save.
  constexpr int64_t kFewestPixels = 16;
  return device.Row().winograd_pays && ir::ElementCount(product.shape) / product.shape[3] >= kFewestPixels;
}

void ApplyWinograd(std::vector<Stage>& stages, Buffers& buffers, const DeviceProfile& device,
                   const std::function<bool(const WindowProduct&)>& wanted) {
  for (Stage& stage : std::exchange(stages, {})) {
    const std::optional<WinogradForm> form = WinogradForm::Of(stage, buffers);
    if (form && form->Fits(device) && wanted(form->Product())) form->Apply(stage, stages, buffers);
    stages.push_back(std::move(stage));
  }
}

}  // namespace clfuse
