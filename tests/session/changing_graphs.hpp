#pragma once

#include <vector>

#include "session/lowered_partition.hpp"

// Float models whose shapes change, and what the interpreter makes of them.
namespace clfuse::test {

using Floats = std::vector<float>;

// Two images of four channels, which have the batch and the width in common.
InputSignature Images(int64_t batch, int64_t height, int64_t width, int64_t other_height);
// A chain of `steps` operators on those, the same for every shape.
PartitionLowering RandomModel(unsigned seed, int steps);

// New tokens and a cache, of 16 features each. The outputs are their attention and the grown cache.
InputSignature Tokens(int64_t tokens, int64_t cached);
LoweredPartition LowerDecoder(const InputSignature& signature);

// Small numbers without a pattern, for each input.
std::vector<Floats> InputsFor(const InputSignature& signature);
std::vector<Floats> Interpret(const ir::Graph& graph, const std::vector<Floats>& inputs);
bool AreClose(const std::vector<Floats>& got, const std::vector<Floats>& expected);

}  // namespace clfuse::test
