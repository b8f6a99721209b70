#pragma once

#include "tools/networks/backbones.hpp"

namespace clfuse::tools {

// The backbone for 299x299 pictures, without the auxiliary classifier.
Features InceptionV3(NetworkBuilder& net, Features x);

}  // namespace clfuse::tools
