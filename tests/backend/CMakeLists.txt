add_subdirectory(stand_ins)
clfuse_test(backend)
target_compile_definitions(backend_tests PRIVATE CLFUSE_PRELOAD_LIBRARY="${CLFUSE_RUN_DIR}/libclfuse_gpuacc_preload.so"
                           CLFUSE_STAND_INS_DIR="${CLFUSE_RUN_DIR}/tests/backend/stand_ins")
target_link_libraries(backend_tests PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(backend_tests clfuse_beside_plugin clfuse_preload built_in_gpu_acc other_abi)
