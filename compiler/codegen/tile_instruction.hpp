#pragma once

#include <string_view>
#include <vector>

#include "compiler/codegen/packing.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/schedule/schedule.hpp"

namespace clfuse {

// How a tile multiplies, whichever path its operands take: one of kernels/multiply_*.cl, and its fragments.
struct TileInstruction {
  // An operand as the instruction takes it.
  struct Operand {
    ir::Expr value;
    ir::DataType type = ir::DataType::kF32;
  };

  std::string_view skeleton;
  Operand lhs;
  Operand rhs;
  // The elements of a right fragment.
  int b_width = 1;

  // Also sets the blanks that only its own skeleton has, and the fragments' types.
  static TileInstruction Of(const ir::Contraction& product, const TileSchedule& tile, KernelWriter& writer,
                            Blanks& blanks);
};

// Where the elements of a right fragment lie in one step of a tile.
struct FragmentAxes {
  // For the skeleton's `d` and `v`.
  std::vector<PackedAxis> reads;
  // For `b_lane`, and within the fragment.
  std::vector<PackedAxis> lanes;

  static FragmentAxes Of(const TileSchedule& tile, const ir::Expr& d, const ir::Expr& v,
                         const ir::Expr& b_lane);
};

}  // namespace clfuse
