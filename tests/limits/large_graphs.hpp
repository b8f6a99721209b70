#pragma once

#include "tests/harness/network.hpp"

// Networks of any size, in the forms that strain a compiler. Their tensors are small.
namespace clfuse::test {

// Residual blocks of four layers: two convolutions, a rectifier and a sum.
Network ResidualBlocks(unsigned layers);
// Activations, and sums with the input, in a seeded order.
Network ElementwiseChain(unsigned layers);
// Layers that only move data: a pad and the slice that undoes it, in turn.
Network MovementChain(unsigned layers);
// One concatenation of as many inputs of the network.
Network WideConcat(unsigned inputs);
// A recurrence as converters unroll it: a Splitter, a cell of three layers for each step, and a Stack.
Network UnrolledRecurrence(unsigned steps);

}  // namespace clfuse::test
