clfuse_library(layer_support clfuse_ops ArmNN::ArmNN)
