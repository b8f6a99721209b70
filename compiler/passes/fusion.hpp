#pragma once

#include <vector>

#include "compiler/device_profile.hpp"
#include "compiler/passes/stage.hpp"

namespace clfuse {

// These passes leave stores that nothing reads, and stages without stores: RemoveDeadStores follows each.

// Moves each map that reads its latest producer element for element into that producer's stores. This makes
// epilogues, and lets the parts of a concatenation be written in place. Nothing is computed twice.
void FuseIntoProducers(std::vector<Stage>& stages, const Buffers& buffers, const DeviceProfile& device);

// Moves each map into the loads of all its readers, where computing it again for each is cheaper than a
// launch and a trip through memory.
void FuseIntoConsumers(std::vector<Stage>& stages, const Buffers& buffers, const DeviceProfile& device);

// On a GPU, the maps that fill a small concatenation become one, which its readers can take in.
void MergeSmallParts(std::vector<Stage>& stages, const Buffers& buffers, const DeviceProfile& device);

}  // namespace clfuse
