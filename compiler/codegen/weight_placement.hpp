#pragma once

#include "compiler/codegen/placement.hpp"

namespace clfuse {

// PlaceInBlocks for constants and what is prepared from them. Equal contents get one place. A large tensor
// gets a block of its own, so that any plan which needs it can share it. What only the prepare phase needs
// lies in blocks that each of its jobs uses anew.
void PlaceWeights(const Buffers& buffers, const BufferUses& uses, const DeviceProfile& device, Plan& plan,
                  Placement& placement);

}  // namespace clfuse
