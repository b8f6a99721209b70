# Each folder tests/NAME is the doctest program NAME_tests. A folder with its own CMakeLists.txt describes itself.

# Tests spend their time in the libraries, so optimizing them would only slow the build.
add_compile_options(-O0)

# Where the tests find the build's products. A bundle moves, so its tests are started from its top folder.
set(CLFUSE_RUN_DIR $<IF:$<BOOL:${CLFUSE_PORTABLE}>,/proc/self/cwd,${PROJECT_BINARY_DIR}>)

add_library(clfuse_test_main STATIC main.cpp)
target_link_libraries(clfuse_test_main PUBLIC third_party::doctest)
target_compile_definitions(clfuse_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# The folders whose tests go through Arm NN and the plugin. They share harness/, and find the plugin in CLFUSE_PLUGIN_DIR.
set(armnn_folders backend camera docs examples faults install layer_support limits memory smoke tools)
if(CLFUSE_BUILD_ARMNN)
  clfuse_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/harness)
  add_library(clfuse_harness STATIC ${sources})
  target_link_libraries(clfuse_harness PUBLIC clfuse_test_main clfuse_support ArmNN::ArmNN nlohmann_json::nlohmann_json)
  target_compile_definitions(clfuse_harness PUBLIC CLFUSE_PLUGIN_DIR="${CLFUSE_RUN_DIR}/backends")
endif()

# clfuse_test(NAME [LIBRARY...]): tests/NAME as a program that links the source folder of the same name, if any.
function(clfuse_test name)
  clfuse_sources(sources ${PROJECT_SOURCE_DIR}/tests/${name})
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name}_tests PRIVATE clfuse_test_main clfuse_test_driver
                        $<TARGET_NAME_IF_EXISTS:clfuse_${name}> ${ARGN})
  if(name IN_LIST armnn_folders)
    target_link_libraries(${name}_tests PRIVATE clfuse_harness)
    add_dependencies(${name}_tests clfuse_plugin)
  endif()
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

# clfuse_test_on_llvmpipe(NAME TARGET [ARGUMENT...]): runs a program on Mesa's CPU driver, which has the half arithmetic
# and the subgroup shuffles that PoCL lacks.
function(clfuse_test_on_llvmpipe name target)
  if(CLFUSE_SANITIZE OR CLFUSE_PORTABLE OR CMAKE_CROSSCOMPILING)
    return()
  endif()
  add_test(NAME ${name}.llvmpipe COMMAND ${PROJECT_SOURCE_DIR}/scripts/offline-gpu llvmpipe $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name}.llvmpipe PROPERTIES
    ENVIRONMENT CLFUSE_REQUIRE_FEATURES_IN_TESTS=1 SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()

file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM names harness)
if(NOT CLFUSE_BUILD_ARMNN)
  list(REMOVE_ITEM names ${armnn_folders})
endif()
if(NOT CLFUSE_BUILD_ONNXRUNTIME)
  list(REMOVE_ITEM names onnxruntime)
endif()
if(NOT CLFUSE_BUILD_LITERT)
  list(REMOVE_ITEM names litert)
endif()
foreach(name IN LISTS names)
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${name})
    file(GLOB own_rules CONFIGURE_DEPENDS ${name}/CMakeLists.txt)
    if(own_rules)
      add_subdirectory(${name})
    else()
      clfuse_test(${name})
    endif()
  endif()
endforeach()
