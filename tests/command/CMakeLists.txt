# The command in the stock wheels of ONNX Runtime and LiteRT. tests/tools has its cases that need only Arm NN.
if(NOT CLFUSE_BUILD_ONNXRUNTIME OR NOT CLFUSE_BUILD_LITERT OR CLFUSE_SANITIZE OR CLFUSE_PORTABLE OR CMAKE_CROSSCOMPILING)
  return()
endif()
add_test(NAME command COMMAND ${CLFUSE_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST command PROPERTY ENVIRONMENT
  CLFUSE_TEST_BUILD_DIR=${PROJECT_BINARY_DIR} CLFUSE_PYTHON=${CLFUSE_PYTHON} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/litert)
