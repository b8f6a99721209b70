clfuse_library(memory_armnn clfuse_memory ArmNN::ArmNN)
