if(NOT CLFUSE_PORTABLE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME install COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/work
                                -DHOSTS=$<AND:$<BOOL:${CLFUSE_BUILD_ONNXRUNTIME}>,$<BOOL:${CLFUSE_BUILD_LITERT}>>
                                -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake)
  add_test(NAME optional_hosts COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DARMNN=${ArmNN_PREFIX}
                                       -DWORK=${CMAKE_CURRENT_BINARY_DIR}/hosts -P ${CMAKE_CURRENT_SOURCE_DIR}/hosts_test.cmake)
endif()
