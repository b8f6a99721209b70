# The target `fuzz` builds and runs libFuzzer programs for the readers of stored files. They need Clang, whichever
# compiler builds the rest.
find_program(CLFUSE_CLANG clang++)
if(NOT CLFUSE_CLANG)
  return()
endif()

add_custom_target(fuzz)

function(clfuse_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_custom_target(fuzz_${name}
    COMMAND ${CLFUSE_CLANG} -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
            -I${PROJECT_SOURCE_DIR} -I${CLFUSE_GENERATED_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp ${ARGN} -lfmt
            -o ${name}
    COMMAND ./${name} -seed=1 -runs=600000 -max_len=512 -verbosity=0 -print_final_stats=1
    DEPENDS clfuse_runtime  # for the schema's header
    VERBATIM USES_TERMINAL)
  add_dependencies(fuzz fuzz_${name})
endfunction()

clfuse_fuzzer(program_file runtime/program_file.cpp support/hash.cpp)
clfuse_fuzzer(tuning_file tuning/tuning_file.cpp support/text.cpp)
