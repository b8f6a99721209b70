#pragma once

#include "tests/harness/network.hpp"

namespace clfuse::test {

// What a graph's outputs are: its tensors, or what is left of each once it has cancelled itself, which is
// zero.
enum class Ending : uint8_t { kTensors, kCancellations };

// Grows a graph of about `layers` layers from the network's seed, with branches, shared tensors, outputs that
// are also consumed, odd sizes and mixed types. Each output's tolerance follows from the layers before it:
// data that is only moved is exact, and each quantized layer adds one step. Its name tells how it is
// computed.
void GrowRandomGraph(Network& net, unsigned layers, Ending ending = Ending::kTensors);

}  // namespace clfuse::test
