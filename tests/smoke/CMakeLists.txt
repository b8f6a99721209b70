# Without the test driver, so that it runs on any OpenCL driver and under an emulator.
add_executable(smoke_tests smoke_test.cpp)
set_target_properties(smoke_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(smoke_tests PRIVATE clfuse_harness)
add_dependencies(smoke_tests clfuse_plugin)
add_test(NAME smoke COMMAND smoke_tests)
