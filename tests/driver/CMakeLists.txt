# The OpenCL test driver, and the folder that leads the ICD loader to it. See test_driver.hpp.
set(folder ${CLFUSE_RUN_DIR}/tests/driver)
add_library(clfuse_test_driver SHARED buffers.cpp c_interface.cpp device.cpp icd.cpp imports.cpp state.cpp)
target_link_libraries(clfuse_test_driver PRIVATE third_party::opencl ${CMAKE_DL_LIBS})
target_compile_definitions(clfuse_test_driver PRIVATE
  CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_1_APIS CLFUSE_BUILDING_TEST_DRIVER
  CLFUSE_TEST_DRIVER_VENDORS="${folder}/vendors")
target_link_options(clfuse_test_driver PRIVATE LINKER:-z,nodelete)
file(GENERATE OUTPUT vendors/test_driver.icd CONTENT "${folder}/$<TARGET_FILE_NAME:clfuse_test_driver>\n")

if(CMAKE_CROSSCOMPILING)  # there is no loader to link
  return()
endif()
add_library(clfuse_test_libmali SHARED libmali.cpp)
# Not beside the test driver, where every test would find it.
set_target_properties(clfuse_test_libmali PROPERTIES OUTPUT_NAME mali LIBRARY_OUTPUT_DIRECTORY board)
target_compile_definitions(clfuse_test_libmali PRIVATE
  CLFUSE_TEST_DRIVER_PATH="${folder}/$<TARGET_FILE_NAME:clfuse_test_driver>")
target_link_libraries(clfuse_test_libmali PRIVATE -Wl,--no-as-needed -l:libOpenCL.so.1 ${CMAKE_DL_LIBS})
