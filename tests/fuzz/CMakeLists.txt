# libFuzzer programs for the readers of stored files. They need Clang, and are built only by name.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

function(clfuse_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${ARGN})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz_${name} PRIVATE -O1 -g ${sanitizers})
  target_link_options(fuzz_${name} PRIVATE ${sanitizers})
  target_link_libraries(fuzz_${name} PRIVATE fmt::fmt third_party::flatbuffers third_party::xxhash)
endfunction()

clfuse_fuzzer(tuning_file tuning/tuning_file.cpp support/text.cpp)
clfuse_fuzzer(program_file runtime/program_file.cpp support/hash.cpp)
add_dependencies(fuzz_program_file clfuse_runtime)  # for the schema's header
