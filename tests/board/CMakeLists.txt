clfuse_test(board)
if(TARGET clfuse-board)
  clfuse_test_on_llvmpipe(board clfuse-board -o ${CMAKE_CURRENT_BINARY_DIR}/llvmpipe.json check/product/half-fast memory)
endif()
