# Compiles and links every ```cpp block of the README and docs/; an error points at the page's line.
# A block is the body of a function, apart from its #include lines. context.hpp declares what it may take for granted.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT blocks.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=blocks.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
  DEPENDS ${pages} extract.cmake VERBATIM)

# Only the test builds it, so that a slip in a page does not stop the build.
add_executable(docs_blocks EXCLUDE_FROM_ALL blocks.cpp)
target_link_libraries(docs_blocks PRIVATE clfuse::clfuse ArmNN::TfLiteParser)
target_compile_options(docs_blocks PRIVATE -Wno-unused)
add_test(NAME docs COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target docs_blocks)
set_tests_properties(docs PROPERTIES FIXTURES_SETUP docs_blocks)
add_test(NAME docs.readme COMMAND docs_blocks)
set_tests_properties(docs.readme PROPERTIES
  FIXTURES_REQUIRED docs_blocks ENVIRONMENT CLFUSE_LOG_LEVEL=info PASS_REGULAR_EXPRESSION "loaded 1 layers as 1 launches")

# scripts/list-operators writes the page with this.
if(CLFUSE_BUILD_ONNXRUNTIME AND CLFUSE_BUILD_LITERT)
  add_executable(list_operators list_operators.cpp)
  target_link_libraries(list_operators PRIVATE clfuse_onnxruntime clfuse_litert clfuse_layer_support)
  add_test(NAME docs.operators COMMAND sh -c [["$0" | diff "$1" - || ! echo "Run scripts/list-operators"]]
                                       $<TARGET_FILE:list_operators> ${PROJECT_SOURCE_DIR}/docs/operators.md)
endif()
