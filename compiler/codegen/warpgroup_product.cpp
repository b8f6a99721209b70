#include "compiler/codegen/warpgroup_product.hpp"

#include <fmt/format.h>

#include <vector>

namespace clfuse {

std::string WarpgroupProduct::Text() const {
  std::vector<std::string> registers;
  std::vector<std::string> sums;
  const int count = columns / 2;
  for (int i = 0; i < count; ++i) {
    registers.push_back(fmt::format("%{}", i));
    sums.push_back(fmt::format(R"("+f"({}[{}]))", i % 4 < 2 ? upper : lower, i / 4 * 2 + i % 2));
  }
  // After the operands: keep the sums, negate neither operand, and whether each in memory is transposed.
  const std::string operands = left_in_registers
                                   ? fmt::format("{{%{}, %{}, %{}, %{}}}, %{}, 1, 1, 1", count + 1, count + 2,
                                                 count + 3, count + 4, count)
                                   : fmt::format("%{}, %{}, 1, 1, 1, 0", count + 1, count);
  return fmt::format(
      R"(asm volatile(ON_SM_90A "wgmma.mma_async.sync.aligned.m64n{}k16.f32.f16.f16 {{{}}}, {}, {:d};" : {} : "l"(right), {});)"
      "\n",
      columns, fmt::join(registers, ", "), operands, right_is_transposed, fmt::join(sums, ", "),
      left_in_registers ? R"("r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]))" : R"("l"(left))");
}

}  // namespace clfuse
