# The Python tests load the delegate into the real wheel. They reach the test driver through this library.
add_library(litert_driver_control MODULE driver_control.cpp)
target_link_libraries(litert_driver_control PRIVATE clfuse_test_driver third_party::opencl)

# Two halves, which CTest can run side by side.
foreach(half IN ITEMS operators models)
  add_test(NAME litert_${half} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${CLFUSE_PYTHON} -B -m pytest -q -p no:cacheprovider ${half})
  set_property(TEST litert_${half} PROPERTY ENVIRONMENT
    CLFUSE_TEST_DELEGATE=$<TARGET_FILE:clfuse_litert_delegate>
    CLFUSE_TEST_DRIVER_CONTROL=$<TARGET_FILE:litert_driver_control>)
endforeach()

# Only Debian unstable has the host's headers. If scripts/setup got them, the build checks our declarations.
find_path(TFLITE_INCLUDE_DIR tensorflow/lite/core/c/builtin_op_data.h HINTS ${PROJECT_SOURCE_DIR}/.deps/tflite/usr/include)
if(TFLITE_INCLUDE_DIR)
  add_library(litert_layout_check OBJECT layout_check.cpp)
  target_include_directories(litert_layout_check SYSTEM PRIVATE ${TFLITE_INCLUDE_DIR})
endif()
