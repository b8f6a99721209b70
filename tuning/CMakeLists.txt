clfuse_library(tuning clfuse_runtime)
