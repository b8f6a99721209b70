#pragma once

#include <armnn/INetwork.hpp>
#include <string_view>

#include "tools/networks/architectures.hpp"

namespace clfuse::tools {

// DescribeNetwork, in Arm NN's layers.
armnn::INetworkPtr BuildNetwork(std::string_view name, unsigned batch);

}  // namespace clfuse::tools
