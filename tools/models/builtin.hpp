#pragma once

#include <armnn/INetwork.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace clfuse::tools {

// What marks a model argument as the name of a built-in network.
inline constexpr std::string_view kBuiltinPrefix = "builtin:";

std::vector<std::string> BuiltinNames();

// A well-known architecture for 224x224 pictures and 1000 classes, with seeded, untrained weights.
// "random0" to "random999", which BuiltinNames leaves out, are stacks of layers of random sizes.
armnn::INetworkPtr BuildNetwork(std::string_view name, unsigned batch);

}  // namespace clfuse::tools
