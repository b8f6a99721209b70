clfuse_library(memory clfuse_runtime)
