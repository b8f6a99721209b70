clfuse_library(litert clfuse_session clfuse_ops third_party::flatbuffers)
# FlexBuffers would otherwise need its library, to parse numbers in strings, which no option of ours has.
target_compile_definitions(clfuse_litert PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
clfuse_module(clfuse_litert_delegate ${PROJECT_BINARY_DIR}/libclfuse_delegate.so entry_points.cpp clfuse_litert
              tflite_plugin_create_delegate tflite_plugin_destroy_delegate)
