# Nothing of ONNX Runtime is linked: it hands the provider its API when it loads it.
find_path(OnnxRuntime_INCLUDE_DIR onnxruntime_ep_c_api.h HINTS ${PROJECT_SOURCE_DIR}/.deps/onnxruntime
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(NOT OnnxRuntime_INCLUDE_DIR)
  message(WARNING "There are no headers of ONNX Runtime 1.24 or later, so its provider is left out. "
                  "Run scripts/setup, or set OnnxRuntime_INCLUDE_DIR, or say -DCLFUSE_BUILD_ONNXRUNTIME=OFF.")
  set(CLFUSE_BUILD_ONNXRUNTIME OFF PARENT_SCOPE)
  return()
endif()

clfuse_library(onnxruntime clfuse_session clfuse_ops)
target_include_directories(clfuse_onnxruntime SYSTEM PUBLIC ${OnnxRuntime_INCLUDE_DIR})
target_compile_definitions(clfuse_onnxruntime PRIVATE CLFUSE_VERSION="${PROJECT_VERSION}")
clfuse_module(clfuse_onnxruntime_provider ${PROJECT_BINARY_DIR}/libonnxruntime_ep_clfuse.so entry_points.cpp
              clfuse_onnxruntime CreateEpFactories ReleaseEpFactory)
