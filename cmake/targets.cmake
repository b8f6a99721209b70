# How a folder becomes a target.

# In the cache, so that a project that fetches this one sees what find_package(clfuse) would give it.
set(CLFUSE_PLUGIN_DIR ${PROJECT_BINARY_DIR}/backends CACHE INTERNAL "The folder of the GpuAcc plugin")
set(CLFUSE_BESIDE_DIR ${PROJECT_BINARY_DIR}/beside CACHE INTERNAL "The folder of the ClFuse plugin")
set(CLFUSE_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CLFUSE_GENERATED_DIR})
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${CLFUSE_GENERATED_DIR})

# Sets `result` to the sources in `folder` and below it, except in subfolders that have their own CMakeLists.txt.
function(clfuse_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB nested ${folder}/*/CMakeLists.txt)
  foreach(rules IN LISTS nested)
    cmake_path(GET rules PARENT_PATH subfolder)
    file(GLOB_RECURSE theirs ${subfolder}/*.cpp)
    list(REMOVE_ITEM sources ${theirs})
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# clfuse_library(NAME LIBRARY...): the current folder as the static library clfuse_NAME.
function(clfuse_library name)
  clfuse_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  list(FILTER sources EXCLUDE REGEX "entry_points\\.cpp$")  # see clfuse_module
  add_library(clfuse_${name} STATIC ${sources})
  target_link_libraries(clfuse_${name} PUBLIC ${ARGN})
endfunction()

# clfuse_embed(TARGET NAMESPACE PATTERN): for each matching file, such as compiler/kernels/prelude.cl, makes the
# header "compiler/kernels/prelude.cl.hpp", which holds the file's text as NAMESPACE::kPrelude.
function(clfuse_embed target namespace pattern)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${pattern})
  foreach(file IN LISTS files)
    set(header ${CLFUSE_GENERATED_DIR}/${file}.hpp)
    add_custom_command(OUTPUT ${header}
      COMMAND ${CMAKE_COMMAND} -DINPUT=${PROJECT_SOURCE_DIR}/${file} -DOUTPUT=${header} -DNAMESPACE=${namespace}
              -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
      DEPENDS ${PROJECT_SOURCE_DIR}/${file} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
      COMMENT "Embedding ${file}" VERBATIM)
    target_sources(${target} PRIVATE ${header})
  endforeach()
endfunction()

# clfuse_schemas(TARGET PATTERN): for each matching FlatBuffers schema, such as runtime/program_file.fbs, makes the
# header "runtime/program_file_generated.h".
function(clfuse_schemas target pattern)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${pattern})
  foreach(file IN LISTS files)
    string(REGEX REPLACE "\\.fbs$" _generated.h header ${CLFUSE_GENERATED_DIR}/${file})
    cmake_path(GET header PARENT_PATH folder)
    add_custom_command(OUTPUT ${header}
      COMMAND ${FLATC} --cpp --scoped-enums -o ${folder} ${PROJECT_SOURCE_DIR}/${file}
      DEPENDS ${PROJECT_SOURCE_DIR}/${file}
      COMMENT "Compiling ${file}" VERBATIM)
    target_sources(${target} PRIVATE ${header})
  endforeach()
endfunction()

# clfuse_module(TARGET FILE SOURCE LIBRARY [SYMBOL...]): the shared library FILE, which a host opens. It is SOURCE, whose
# name ends in entry_points.cpp, linked with LIBRARY. It exports only the symbols, which SOURCE must make visible.
function(clfuse_module target file source library)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  if(ARGN)
    set(exports "global: ${ARGN};")  # a list is parted by semicolons, as a version script is
  endif()
  file(CONFIGURE OUTPUT ${script} CONTENT "{ @exports@ local: *; };\n" @ONLY)

  add_library(${target} MODULE ${source})
  target_link_libraries(${target} PRIVATE ${library})
  # Without nodelete, an object or an exception that outlives the host's handle points at unmapped code.
  target_link_options(${target} PRIVATE LINKER:--version-script=${script},-z,nodelete,-z,defs)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file STEM name)
  file(MAKE_DIRECTORY ${folder})
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${script})
endfunction()
