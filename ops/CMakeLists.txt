clfuse_library(ops clfuse_compiler)
