#include "compiler/schedule/narrow_operands.hpp"

#include <algorithm>

#include "compiler/ir/linear.hpp"
#include "compiler/schedule/access.hpp"
#include "compiler/schedule/matrix_view.hpp"

namespace clfuse {

std::optional<ByteOperand> ByteOperand::Of(const ir::Expr& operand) {
  if (operand->type != ir::ValueType::kInt) return std::nullopt;
  if (operand->op == ir::Op::kSelect && IntegerValue(operand->operands[2]) == 0) {
    std::optional<ByteOperand> padded = Of(operand->operands[1]);
    if (padded) padded->byte = Select(operand->operands[0], padded->byte, padded->zero_point);
    return padded;
  }

  const ir::Linear sum = ir::Linear::Of(operand);
  std::optional<ir::Expr> byte;
  int64_t zero_point = -sum.constant;
  for (const auto& [weight, atom] : sum.terms) {
    if (atom->op == ir::Op::kParameter) {
      zero_point -= weight * atom->number;
    } else if (weight == 1 && !byte) {
      byte = atom;
    } else {
      return std::nullopt;
    }
  }
  if (!byte) return std::nullopt;
  const int64_t least = std::min((*byte)->range.min, zero_point);
  const int64_t most = std::max((*byte)->range.max, zero_point);
  const bool is_signed = least >= INT8_MIN && most <= INT8_MAX;
  if (!is_signed && (least < 0 || most > UINT8_MAX)) return std::nullopt;
  return ByteOperand{*byte, zero_point == 0 ? 0 : ir::Parameter(static_cast<int32_t>(zero_point)),
                     is_signed ? ir::DataType::kS8 : ir::DataType::kU8};
}

int DecodedTerms(const Stage& stage, const Buffers& buffers, int limit) {
  const ir::Expr& rhs = std::get<ir::Contraction>(stage.core).rhs;
  const auto is_code = [&](const ir::Expr& load) {
    return load->type == ir::ValueType::kInt && buffers[TensorOf(load)].IsFixed();
  };
  if (rhs->type != ir::ValueType::kFloat || std::ranges::none_of(ir::LoadsOf({rhs}), is_code)) return 0;
  const MatrixView view(stage);
  for (int width = WidestVector(view.InnerK(), limit); width >= 4; width /= 2) {
    const ir::Index values = view.Bind(
        ir::Variable(kStepVariable + 1, view.Batches()), 0, ir::Variable(kStepVariable + 2, view.N()),
        ir::Variable(kStepVariable + 3, view.K() / width) * width + Lane(width));
    if (Vectorizes({rhs}, values, buffers, width)) return width;
  }
  return 0;
}

}  // namespace clfuse
