# The provider in the stock wheel, through pytest. Python has no sanitizer runtime and is of the build machine.
if(CLFUSE_SANITIZE OR CLFUSE_PORTABLE OR CMAKE_CROSSCOMPILING)
  return()
endif()
add_test(NAME onnxruntime
         COMMAND ${PROJECT_SOURCE_DIR}/.deps/venv/bin/python -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(onnxruntime PROPERTIES ENVIRONMENT CLFUSE_TEST_BUILD_DIR=${PROJECT_BINARY_DIR})
