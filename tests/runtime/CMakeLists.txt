clfuse_test(runtime)
target_compile_definitions(runtime_tests PRIVATE CLFUSE_TEST_LIBMALI="${CLFUSE_RUN_DIR}/tests/driver/board/libmali.so")
if(CMAKE_CROSSCOMPILING)
  return()
endif()
add_dependencies(runtime_tests clfuse_test_libmali)

# A process settles on one OpenCL library, so each of these has its own.
foreach(case no_driver no_gpu cpu_wanted named)
  add_test(NAME runtime.library.${case} COMMAND runtime_tests --no-skip --test-case=${case}:*)
  set_tests_properties(runtime.library.${case} PROPERTIES PASS_REGULAR_EXPRESSION "cases: +1 \\| +1 passed")
endforeach()
