#pragma once

#include <armnn/INetwork.hpp>
#include <random>
#include <string>

namespace clfuse::test {

// Gives one field of the layer's descriptor, or of the info of one of its tensors, an extreme or senseless
// value, as a damaged model file would. Returns what it did.
std::string Corrupt(armnn::IConnectableLayer& layer, std::mt19937& random);

}  // namespace clfuse::test
