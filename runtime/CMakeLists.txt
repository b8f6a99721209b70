clfuse_library(runtime clfuse_compiler third_party::opencl third_party::flatbuffers ${CMAKE_DL_LIBS})
clfuse_schemas(clfuse_runtime *.fbs)
