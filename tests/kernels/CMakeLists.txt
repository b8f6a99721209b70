# Compiled graphs against the interpreter. Without the test driver, so that they run on any device.
clfuse_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(kernels_tests ${sources})
set_target_properties(kernels_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(kernels_tests PRIVATE clfuse_test_main clfuse_session)
add_test(NAME kernels COMMAND kernels_tests)

clfuse_test_on_llvmpipe(kernels kernels_tests "--test-case=*half arithmetic*,*shuffle*")
