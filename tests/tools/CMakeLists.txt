clfuse_test(tools)
target_compile_definitions(tools_tests PRIVATE CLFUSE_COMMAND="${CLFUSE_RUN_DIR}/clfuse")
set_target_properties(tools_tests PROPERTIES UNITY_BUILD ON)
add_dependencies(tools_tests clfuse)
