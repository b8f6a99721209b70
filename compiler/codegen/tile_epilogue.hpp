#pragma once

#include <string>

#include "compiler/codegen/kernel_writer.hpp"
#include "compiler/codegen/skeleton.hpp"
#include "compiler/schedule/schedule.hpp"

namespace clfuse {

// Where a tile's result lies, but for its column.
struct ResultPlace {
  ir::Expr batch;
  ir::Expr row;
  // A statement that `row` needs before it, if any.
  std::string find_row;
};

// Sets the blanks of tile.cl that turn sums into the stage's stores, and read their other operands.
void SetTileEpilogue(const Stage& stage, const TileSchedule& tile, const ResultPlace& place,
                     KernelWriter& writer, Blanks& blanks);

}  // namespace clfuse
