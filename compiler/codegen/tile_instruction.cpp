#include "compiler/codegen/tile_instruction.hpp"

#include <fmt/format.h>

#include <array>

#include "compiler/codegen/emitter.hpp"
#include "compiler/codegen/warpgroup_product.hpp"
#include "compiler/kernels/multiply_dot.cl.hpp"
#include "compiler/kernels/multiply_fma.cl.hpp"
#include "compiler/kernels/multiply_half.cl.hpp"
#include "compiler/kernels/multiply_inner.cl.hpp"
#include "compiler/kernels/multiply_mma.cl.hpp"
#include "compiler/kernels/multiply_wgmma.cl.hpp"
#include "compiler/schedule/narrow_operands.hpp"

namespace clfuse {
namespace {

// In the order of DotProduct.
constexpr std::array kAddDot{
    "",
    "sum += as_char4(a).x * as_char4(b).x + as_char4(a).y * as_char4(b).y + as_char4(a).z * as_char4(b).z + "
    "as_char4(a).w * as_char4(b).w",
    "sum += dot(as_char4(a), as_char4(b))", "sum += arm_dot(as_char4(a), as_char4(b))",
    R"(asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b)))"};

TileInstruction FmaInstruction(const ir::Contraction& product, const TileSchedule& tile,
                               const KernelWriter& writer, Blanks& blanks) {
  const ir::ValueType type = product.lhs->type;
  const char* const for_floats = writer.Device().has_fma ? "fma" : "mad";
  blanks.Set("MULTIPLY_ADD", type == ir::ValueType::kFloat ? for_floats : "INTEGER_MULTIPLY_ADD");
  blanks.Set("A", TypeName(type, tile.BReads())).Set("B", TypeName(type, tile.width_n));
  return {
      kernels::kMultiplyFma, {product.lhs, StorageOf(type)}, {product.rhs, StorageOf(type)}, tile.width_n};
}

TileInstruction HalfInstruction(const ir::Contraction& product, const TileSchedule& tile,
                                KernelWriter& writer, Blanks& blanks) {
  writer.Need(&UsedFeatures::half);
  blanks.Set("MULTIPLY_ADD", writer.Device().has_fma ? "fma" : "mad");
  blanks.Set("A", "half" + Suffix(tile.width_k)).Set("B", "half" + Suffix(tile.width_n));
  return {kernels::kMultiplyHalf,
          {product.lhs, ir::DataType::kF16},
          {product.rhs, ir::DataType::kF16},
          tile.width_n};
}

TileInstruction InnerInstruction(const ir::Contraction& product, const TileSchedule& tile,
                                 const KernelWriter& writer, Blanks& blanks) {
  const bool by_lanes = writer.Device().Row().runs_groups_serially;
  const std::string_view multiply_add = writer.Device().has_fma ? "fma" : "mad";
  std::string add_terms;
  std::vector<std::string> lanes;
  for (int term = 0; term < tile.width_k; ++term) {
    add_terms += fmt::format("products[r][v][d] = {0}(left[r].s{1:x}, b.s{1:x}, products[r][v][d]);\n",
                             multiply_add, term);
    lanes.push_back(fmt::format("products[r][v][d].s{:x}", term));
  }
  blanks.Set("BY_LANES", by_lanes ? 1 : 0)
      .Set("MULTIPLY_ADD", std::string(multiply_add))
      .Set("add_terms", add_terms);
  blanks.Set("COLUMN_SUM", by_lanes ? fmt::format("{}", fmt::join(lanes, " + ")) : "products[r][v][d]");
  blanks.Set("A", "float" + Suffix(tile.width_k)).Set("B", "float" + Suffix(tile.width_k));
  return {kernels::kMultiplyInner, {product.lhs}, {product.rhs}, tile.width_k};
}

TileInstruction DotInstruction(const ir::Contraction& product, const TileSchedule& tile, KernelWriter& writer,
                               Blanks& blanks) {
  const ByteOperand lhs = ByteOperand::Of(product.lhs).value();
  const ByteOperand rhs = ByteOperand::Of(product.rhs).value();
  const auto signs = [](const ByteOperand& operand) {
    return operand.type == ir::DataType::kU8 ? "0x80808080u" : "0u";
  };
  const auto zero = [](const ByteOperand& operand) {
    return operand.zero_point - (operand.type == ir::DataType::kU8 ? 128 : 0);
  };
  writer.Need(&UsedFeatures::dot_product);
  blanks.Set("A", "uint" + Suffix(tile.BReads())).Set("B", "uint4");
  blanks.Set("A_SIGNS", signs(lhs)).Set("B_SIGNS", signs(rhs));
  blanks.Set("B_HAS_ZERO_POINT", IntegerValue(zero(rhs)) == 0 ? 0 : 1);
  blanks.Set("read_zero_points",
             Emitter(writer, 1).Define("a_zero", zero(lhs)).Define("b_zero", zero(rhs)).Text());
  blanks.Set("ADD_DOT", kAddDot.at(static_cast<size_t>(writer.Device().dot_product)));
  return {kernels::kMultiplyDot, {lhs.byte, lhs.type}, {rhs.byte, rhs.type}, 16};
}

TileInstruction MmaInstruction(const ir::Contraction& product, const TileSchedule& tile, KernelWriter& writer,
                               Blanks& blanks) {
  writer.Need(&UsedFeatures::matrix_instructions);
  // A fragment is sixteen bytes.
  const bool halves = tile.width_k == 8;
  const ir::DataType type = halves ? ir::DataType::kF16 : ir::DataType::kF32;
  blanks.Set("MMA", halves ? "MMA_F16" : "MMA_TF32");
  blanks.Set("IS_TF32", halves ? 0 : 1).Set("A", "uint4").Set("B", "uint4");
  return {kernels::kMultiplyMma, {product.lhs, type}, {product.rhs, type}, tile.width_k};
}

TileInstruction WgmmaInstruction(const ir::Contraction& product, const TileSchedule& tile,
                                 KernelWriter& writer, Blanks& blanks) {
  writer.Need(&UsedFeatures::warpgroups);
  blanks.Set("add_product", WarpgroupProduct{tile.TileN(), "products[0]", "products[1]"}.Text());
  return {kernels::kMultiplyWgmma,
          {product.lhs, ir::DataType::kF16},
          {product.rhs, ir::DataType::kF16},
          tile.width_k};
}

}  // namespace

TileInstruction TileInstruction::Of(const ir::Contraction& product, const TileSchedule& tile,
                                    KernelWriter& writer, Blanks& blanks) {
  if (tile.instruction == Instruction::kDot) return DotInstruction(product, tile, writer, blanks);
  if (tile.instruction == Instruction::kHalf) return HalfInstruction(product, tile, writer, blanks);
  if (tile.instruction == Instruction::kInner) return InnerInstruction(product, tile, writer, blanks);
  if (tile.instruction == Instruction::kWgmma) return WgmmaInstruction(product, tile, writer, blanks);
  return tile.instruction == Instruction::kMma ? MmaInstruction(product, tile, writer, blanks)
                                               : FmaInstruction(product, tile, writer, blanks);
}

FragmentAxes FragmentAxes::Of(const TileSchedule& tile, const ir::Expr& d, const ir::Expr& v,
                              const ir::Expr& b_lane) {
  const PackedAxis vector{v, int64_t{tile.items_n} * tile.width_n, 0};
  if (tile.instruction == Instruction::kDot) {
    return {{{d, 0, 4}, vector},
            {{b_lane, 4, 0}, {FloorDiv(Lane(16), 4), 1, 0}, {FloorMod(Lane(16), 4), 0, 1}}};
  }
  if (tile.instruction == Instruction::kInner)
    return {{{d, 1, 0}, vector}, {{b_lane, tile.width_n, 0}, {Lane(tile.width_k), 0, 1}}};
  if (tile.instruction == Instruction::kMma) {
    // A subgroup covers sixteen columns with two instructions, of which each work-item gets two sums.
    const ir::Index lane = Unflatten(b_lane, {tile.items_n / 4, 4, 2, 4});
    return {{{d, 2, 0}, vector},
            {{lane[0], 16, 0},
             {lane[1], 4, 0},
             {lane[2], 1, 0},
             {lane[3], 0, tile.width_k},
             {Lane(tile.width_k), 0, 1}}};
  }
  return {{{d, 0, 1}, vector}, {{b_lane, tile.width_n, 0}, {Lane(tile.width_n), 1, 0}}};
}

}  // namespace clfuse
