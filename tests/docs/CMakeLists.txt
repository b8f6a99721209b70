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
