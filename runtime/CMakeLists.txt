clfuse_library(runtime clfuse_compiler third_party::opencl third_party::flatbuffers
               nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
clfuse_schemas(clfuse_runtime *.fbs)
