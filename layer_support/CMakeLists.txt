clfuse_library(layer_support clfuse_compiler ArmNN::ArmNN)
