# Python has no sanitizer runtime, and is of the build machine.
if(CLFUSE_SANITIZE OR CLFUSE_PORTABLE OR CMAKE_CROSSCOMPILING)
  return()
endif()

# The tests load the delegate into the real wheel, in two halves which CTest can run side by side.
foreach(half IN ITEMS operators models)
  add_test(NAME litert_${half} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${CLFUSE_PYTHON} -B -m pytest -q -p no:cacheprovider ${half})
  set_property(TEST litert_${half} PROPERTY ENVIRONMENT
    CLFUSE_TEST_DELEGATE=$<TARGET_FILE:clfuse_litert_delegate>
    CLFUSE_TEST_DRIVER=$<TARGET_FILE:clfuse_test_driver>)
endforeach()

# Only Debian unstable has the host's headers. If scripts/setup got them, the build checks our declarations.
find_path(TFLITE_INCLUDE_DIR tensorflow/lite/core/c/builtin_op_data.h HINTS ${PROJECT_SOURCE_DIR}/.deps/tflite/usr/include)
if(TFLITE_INCLUDE_DIR)
  add_library(litert_layout_check OBJECT layout_check.cpp)
  target_include_directories(litert_layout_check SYSTEM PRIVATE ${TFLITE_INCLUDE_DIR})
endif()
