clfuse_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(layer_support_tests ${sources})
set_target_properties(layer_support_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(layer_support_tests PRIVATE clfuse_harness clfuse_layer_support clfuse_runtime)
add_dependencies(layer_support_tests clfuse_plugin)
clfuse_embed(layer_support_tests clfuse::docs ${PROJECT_SOURCE_DIR}/docs/armnn.md)

# One test for each doctest suite, so that they run side by side; the last takes whatever the list lacks.
set(suites convolution elementwise families faults movement random recurrent reduction winograd)
foreach(suite IN LISTS suites)
  add_test(NAME layers.${suite} COMMAND layer_support_tests --test-suite=${suite})
endforeach()
list(JOIN suites , listed)
add_test(NAME layers.other COMMAND layer_support_tests --test-suite-exclude=${listed},oclgrind)

find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
add_test(NAME layers.oclgrind COMMAND layer_support_tests --test-suite=oclgrind)
if(OCLGRIND_ICD)
  file(CONFIGURE OUTPUT vendors/oclgrind.icd CONTENT "${OCLGRIND_ICD}\n")
  set_tests_properties(layers.oclgrind PROPERTIES
    ENVIRONMENT "OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/vendors;CLFUSE_DEVICE=oclgrind;OCLGRIND_DATA_RACES=1;OCLGRIND_BUILD_OPTIONS=-cl-opt-disable"
    FAIL_REGULAR_EXPRESSION "Invalid (read|write)|data race|divergence|unaligned|OCLGRIND FATAL")
else()
  set_tests_properties(layers.oclgrind PROPERTIES DISABLED ON)
endif()
