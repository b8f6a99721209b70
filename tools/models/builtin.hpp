#pragma once

#include <armnn/INetwork.hpp>
#include <string_view>

#include "tools/networks/architectures.hpp"

namespace clfuse::tools {

// What marks a model argument as the name of a built-in network.
inline constexpr std::string_view kBuiltinPrefix = "builtin:";

// DescribeNetwork, in Arm NN's layers.
armnn::INetworkPtr BuildNetwork(std::string_view name, unsigned batch);

}  // namespace clfuse::tools
