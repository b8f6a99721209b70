// Well-known classifiers, from the picture to the features that their last layer reads.
#pragma once

#include "tools/networks/network.hpp"

namespace clfuse::tools {

using Features = NetworkBuilder::Value;

Features MobileNetV1(NetworkBuilder& net, Features x);
Features MobileNetV2(NetworkBuilder& net, Features x);
Features MobileNetV3Large(NetworkBuilder& net, Features x);
Features EfficientNetB0(NetworkBuilder& net, Features x);
Features ResNet50(NetworkBuilder& net, Features x);

}  // namespace clfuse::tools
