#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/networks/network.hpp"

namespace clfuse::tools {

// Well-known architectures for pictures of 1000 classes.
std::vector<std::string> ClassifierNames();
// The stacks of blocks of well-known transformers, without their embeddings: rows of tokens in and out.
std::vector<std::string> EncoderNames();
std::vector<std::string> BuiltinNames();

// With seeded, untrained weights. "random0" to "random999", which BuiltinNames leaves out, are stacks of
// layers of random sizes.
LayerList DescribeNetwork(std::string_view name, unsigned batch);

}  // namespace clfuse::tools
