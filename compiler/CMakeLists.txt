clfuse_library(compiler clfuse_support)
clfuse_embed(clfuse_compiler clfuse::kernels kernels/*.cl)
