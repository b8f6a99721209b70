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

struct Radix {
  int64_t extent;
  int64_t column_weight;
  int64_t term_weight;
};

int64_t ExtentOf(const Digit& digit) { return digit.variable->range.max + 1; }

// From the innermost, with neighbours that count along together as one.
std::vector<Radix> RadicesOf(const std::vector<Digit>& layout) {
  std::vector<Radix> radices;
  for (auto digit = layout.rbegin(); digit != layout.rend(); ++digit) {
    if (ExtentOf(*digit) == 1) continue;
    Radix* inner = radices.empty() ? nullptr : &radices.back();
    if (inner != nullptr && digit->column_weight == inner->column_weight * inner->extent &&
        digit->term_weight == inner->term_weight * inner->extent) {
      inner->extent *= ExtentOf(*digit);
    } else {
      radices.push_back({ExtentOf(*digit), digit->column_weight, digit->term_weight});
    }
  }
  return radices;
}

// `position` held below `count`. Whole vectors stay whole.
Expr KeptBelow(const Expr& position, int64_t count) {
  const ir::Linear sum = ir::Linear::Of(position);
  const Expr lane = sum.terms.empty() ? 0 : sum.terms.back().atom;
  const int64_t width = DependsOn(lane, ir::kLaneVariable) ? lane->range.max + 1 : 1;
  if (width == 1 || count % width != 0) return Min(position, count - 1);
  return Min(FloorDiv(position, width), count / width - 1) * width + lane;
}

}  // namespace

Expr Packer::Rhs(const Expr& operand, const MatrixView& view, const Expr& batch,
                 const std::vector<Digit>& layout) {
  Expr column = 0;
  Expr term = 0;
  for (const Digit& digit : layout) {
    column = column + digit.variable * digit.column_weight;
    term = term + digit.variable * digit.term_weight;
  }
  ir::Rewriter packer([&](const Expr& expr) {
    return expr->op == ir::Op::kLoad && buffers_[TensorOf(expr)].IsFixed() ? Pack(expr, view, batch, layout)
                                                                           : std::nullopt;
  });
  return Substitute(packer(operand),
                    view.Bind(batch, 0, KeptBelow(column, view.Columns()), KeptBelow(term, view.Depth())));
}

std::optional<Expr> Packer::Pack(const Expr& load, const MatrixView& view, const Expr& batch,
                                 const std::vector<Digit>& layout) {
  if (IsPacked(buffers_[TensorOf(load)].type)) return std::nullopt;
  const Expr column = ir::Variable(kStepVariable, view.Columns());
  const Expr term = ir::Variable(kStepVariable + 1, view.Depth());
  const Expr matrix = ir::Variable(kStepVariable + 2, view.Batches());
  const ir::Linear address =
      ir::Linear::Of(Substitute(buffers_.AddressOf(load), view.Bind(matrix, 0, column, term)));
  const bool batched = address.WeightOf(matrix) != 0;
  if (address.terms.size() != (batched ? 3 : 2) || address.WeightOf(column) == 0 ||
      address.WeightOf(term) == 0)
    return std::nullopt;

  Buffer packed{.shape = {batched ? view.Batches() : 1},
                .type = buffers_[TensorOf(load)].type,
                .kind = Buffer::Kind::kPrepared};
  ir::Index index{batch};
  for (const Digit& digit : layout) {
    packed.shape.push_back(ExtentOf(digit));
    index.push_back(digit.variable);
  }
  const int64_t places = ir::ElementCount(packed.shape);
  if (places > ir::kMaxElements || packed.Bytes() > device_.max_allocation_bytes) return std::nullopt;
  const int id = buffers_.Add(std::move(packed));

  const bool on_cpu = device_.Row().runs_groups_serially;
  const int repeats = on_cpu ? 4096 : 1;
  KernelWriter& writer =
      kernels_.emplace_back(buffers_, device_, on_cpu ? 1 : std::min(device_.max_group_size, 64));
  const auto argument = [&](int64_t value) { return writer.Argument(static_cast<uint32_t>(value)); };
  Blanks blanks;
  blanks.Set("REPEATS", repeats).Set("GROUP_SIZE", writer.GroupSize()).Set("PLACES", argument(places));
  blanks.Set("COLUMNS", argument(view.Columns())).Set("TERMS", argument(view.Depth()));
  blanks.Set("START", argument(address.constant)).Set("COLUMN_STRIDE", argument(address.WeightOf(column)));
  blanks.Set("TERM_STRIDE", argument(address.WeightOf(term)));
  blanks.Set("BATCH_STRIDE", argument(address.WeightOf(matrix)));
  blanks.Set("SOURCE", writer.PointInto(TensorOf(load), false).name);
  blanks.Set("PACKED", writer.PointInto(id, true).name);

  // Spare digits of one value let more layouts share a kernel.
  std::vector<Radix> radices = RadicesOf(layout);
  radices.resize(std::max<size_t>(radices.size(), on_cpu ? 3 : 10), {1, 0, 0});
  std::string digits;
  for (const Radix& radix : radices) {
    const std::array arguments{argument(radix.extent), argument(radix.column_weight),
                               argument(radix.term_weight)};
    digits += fmt::format("DIGIT({}, {}, {})\n", arguments[0], arguments[1], arguments[2]);
  }
  writer.AddPart({blanks.Set("digits", digits).Fill(kernels::kPack),
                  CeilDiv(places, int64_t{repeats} * writer.GroupSize())});
  return buffers_.Handle(id)(index);
}

}  // namespace clfuse
