#include "compiler/codegen/packing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/codegen/skeleton.hpp"
#include "compiler/ir/linear.hpp"
#include "compiler/kernels/pack.cl.hpp"
#include "support/arithmetic.hpp"

namespace clfuse {
namespace {

using ir::Expr;

// An axis, and how far a step of it moves along two others.
struct Strided {
  int64_t extent = 1;
  int64_t first = 0;
  int64_t second = 0;
};

int64_t ExtentOf(const PackedAxis& axis) { return axis.variable->range.max + 1; }

// From the innermost, with neighbours that count along together as one.
std::vector<Strided> Merged(const std::vector<Strided>& axes) {
  std::vector<Strided> merged;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->extent == 1) continue;
    Strided* inner = merged.empty() ? nullptr : &merged.back();
    if (inner != nullptr && axis->first == inner->first * inner->extent &&
        axis->second == inner->second * inner->extent) {
      inner->extent *= axis->extent;
    } else {
      merged.push_back(*axis);
    }
  }
  return merged;
}

// How `address` moves along the stage's axes of one role. Empty if it does not.
std::vector<Strided> SourceAxes(const ir::Linear& address, const MatrixView::Axes& axes) {
  std::vector<Strided> strided;
  for (size_t i = 0; i < axes.variables.size(); ++i) {
    strided.push_back({axes.extents[i],
                       address.WeightOf(ir::Variable(static_cast<int>(axes.variables[i]), axes.extents[i]))});
  }
  if (std::ranges::all_of(strided, [](const Strided& axis) { return axis.first == 0; })) return {};
  return Merged(strided);
}

// `position` held below `count`. Whole vectors stay whole.
Expr KeptBelow(const Expr& position, int64_t count) {
  const ir::Linear sum = ir::Linear::Of(position);
  const Expr lane = sum.terms.empty() ? 0 : sum.terms.back().atom;
  const int64_t width = DependsOn(lane, ir::kLaneVariable) ? lane->range.max + 1 : 1;
  if (width == 1 || count % width != 0) return Min(position, count - 1);
  return Min(FloorDiv(position, width), count / width - 1) * width + lane;
}

std::string ArgumentFor(KernelWriter& writer, int64_t value) {
  return writer.Argument(static_cast<uint32_t>(value));
}

// Spare axes of one element let more layouts share a kernel.
std::string PackedAxesText(const std::vector<PackedAxis>& layout, size_t least_axes, KernelWriter& writer) {
  std::vector<Strided> axes;
  for (const PackedAxis& axis : layout) axes.push_back({ExtentOf(axis), axis.n_stride, axis.k_stride});
  axes = Merged(axes);
  axes.resize(std::max(axes.size(), least_axes));
  std::string text;
  for (const Strided& axis : axes) {
    const std::array arguments{ArgumentFor(writer, axis.extent), ArgumentFor(writer, axis.first),
                               ArgumentFor(writer, axis.second)};
    text += fmt::format("PACKED_AXIS({}, {}, {})\n", arguments[0], arguments[1], arguments[2]);
  }
  return text;
}

std::string SourceAxesText(std::string_view position, std::vector<Strided> axes, KernelWriter& writer) {
  if (axes.empty()) axes.emplace_back();
  std::string text;
  for (size_t i = 0; i + 1 < axes.size(); ++i) {
    const std::array arguments{ArgumentFor(writer, axes[i].extent), ArgumentFor(writer, axes[i].first)};
    text += fmt::format("SOURCE_AXIS({}, {}, {})\n", position, arguments[0], arguments[1]);
  }
  return text + fmt::format("source += {} * {};\n", position, ArgumentFor(writer, axes.back().first));
}

}  // namespace

Expr RhsInPlace(const Expr& operand, const MatrixView& view, const Expr& batch,
                const std::vector<PackedAxis>& layout) {
  Expr n = 0;
  Expr k = 0;
  for (const PackedAxis& axis : layout) {
    n = n + axis.variable * axis.n_stride;
    k = k + axis.variable * axis.k_stride;
  }
  return Substitute(operand, view.Bind(batch, 0, KeptBelow(n, view.N()), KeptBelow(k, view.K())));
}

Expr Packer::Rhs(const Expr& operand, const MatrixView& view, const Expr& batch,
                 const std::vector<PackedAxis>& layout) {
  ir::Rewriter packer([&](const Expr& expr) {
    return expr->op == ir::Op::kLoad && buffers_[TensorOf(expr)].IsFixed() ? Pack(expr, view, batch, layout)
                                                                           : std::nullopt;
  });
  return RhsInPlace(packer(operand), view, batch, layout);
}

std::optional<Expr> Packer::Pack(const Expr& load, const MatrixView& view, const Expr& batch,
                                 const std::vector<PackedAxis>& layout) {
  const ir::Linear address = ir::Linear::Of(buffers_.AddressOf(load));
  const auto is_variable = [](const ir::Linear::Term& term) { return term.atom->op == ir::Op::kVariable; };
  if (IsPacked(buffers_[TensorOf(load)].type) || !std::ranges::all_of(address.terms, is_variable))
    return std::nullopt;
  const std::vector<Strided> batches = SourceAxes(address, view.AxesOf(MatrixView::kBatch));
  const std::vector<Strided> columns = SourceAxes(address, view.AxesOf(MatrixView::kN));
  const std::vector<Strided> terms = SourceAxes(address, view.AxesOf(MatrixView::kK));
  const auto stands_still = [](const Strided& axis) { return axis.first == 0; };
  // A copy of what is broadcast would be larger than the source.
  if (columns.empty() || terms.empty() || std::ranges::any_of(batches, stands_still) ||
      std::ranges::any_of(columns, stands_still) || std::ranges::any_of(terms, stands_still)) {
    return std::nullopt;
  }

  Buffer packed{.shape = {batches.empty() ? 1 : view.Batches()},
                .type = buffers_[TensorOf(load)].type,
                .kind = Buffer::Kind::kPrepared};
  ir::Index index{batch};
  for (const PackedAxis& axis : layout) {
    packed.shape.push_back(ExtentOf(axis));
    index.push_back(axis.variable);
  }
  const int64_t places = ir::ElementCount(packed.shape);
  if (places > ir::kMaxElements || packed.Bytes() > device_.max_allocation_bytes) return std::nullopt;
  const int id = buffers_.Add(std::move(packed));

  const bool serial = device_.Row().runs_groups_serially;
  const int repeats = serial ? 4096 : 1;
  KernelWriter& writer =
      kernels_.emplace_back(buffers_, device_, serial ? 1 : std::min(device_.max_group_size, 64));
  Blanks blanks;
  blanks.Set("REPEATS", repeats)
      .Set("GROUP_SIZE", writer.GroupSize())
      .Set("PLACES", ArgumentFor(writer, places));
  blanks.Set("N", ArgumentFor(writer, view.N())).Set("K", ArgumentFor(writer, view.K()));
  blanks.Set("START", ArgumentFor(writer, address.constant));
  blanks.Set("SOURCE", writer.PointInto(TensorOf(load), false).name);
  const auto [window_start, window_length] = writer.WindowOf(TensorOf(load));
  blanks.Set("WINDOW_START", window_start).Set("WINDOW_LENGTH", window_length);
  blanks.Set("PACKED", writer.PointInto(id, true).name);
  blanks.Set("packed_axes", PackedAxesText(layout, serial ? 3 : 10, writer));
  std::string source_axes = SourceAxesText("matrix", batches, writer);
  source_axes += SourceAxesText("n", columns, writer);
  source_axes += SourceAxesText("k", terms, writer);
  writer.AddPart({blanks.Set("source_axes", source_axes).Fill(kernels::kPack),
                  CeilDiv(places, int64_t{repeats} * writer.GroupSize())});
  return buffers_.Handle(id)(index);
}

}  // namespace clfuse
