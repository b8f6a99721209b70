# How a folder becomes a target.

# In the cache, so that a project that fetches this one sees what find_package(clfuse) would give it.
set(CLFUSE_PLUGIN_DIR ${PROJECT_BINARY_DIR}/backends CACHE INTERNAL "The folder of the GpuAcc plugin")
set(CLFUSE_BESIDE_DIR ${PROJECT_BINARY_DIR}/beside CACHE INTERNAL "The folder of the ClFuse plugin")
set(CLFUSE_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CLFUSE_GENERATED_DIR})
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${CLFUSE_GENERATED_DIR})

# Sets `result` to the sources in `folder` and below it.
function(clfuse_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# clfuse_library(NAME LIBRARY...): the current folder as the static library clfuse_NAME.
function(clfuse_library name)
  clfuse_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  list(FILTER sources EXCLUDE REGEX "/entry_points\\.cpp$")  # see clfuse_plugin
  add_library(clfuse_${name} STATIC ${sources})
  target_link_libraries(clfuse_${name} PUBLIC ${ARGN})
endfunction()

# clfuse_embed(TARGET NAMESPACE PATTERN): for each matching file, such as compiler/kernels/row_pass.cl, makes the
# header "compiler/kernels/row_pass.cl.hpp", which holds the file's text as NAMESPACE::kRowPass.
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

# clfuse_schemas(TARGET PATTERN): for each matching FlatBuffers schema, such as runtime/cache.fbs, makes the header
# "runtime/cache_generated.h".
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

# clfuse_plugin(TARGET ID FOLDER): the Arm NN dynamic backend FOLDER/ClFuse_ID_backend.so, which answers to ID.
function(clfuse_plugin target id folder)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_library(${target} MODULE entry_points.cpp)
  target_compile_definitions(${target} PRIVATE CLFUSE_BACKEND_ID="${id}")
  target_link_libraries(${target} PRIVATE clfuse_backend)
  # Without nodelete, an optimized network or an exception that outlives the Arm NN runtime points at unmapped code.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports},-z,nodelete,-z,defs)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ClFuse_${id}_backend LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${exports})

  # Arm NN searches one folder for backends, so the fallback must be there too.
  file(MAKE_DIRECTORY ${folder})
  if(ArmNN_CPUREF)
    file(CREATE_LINK ${ArmNN_CPUREF} ${folder}/Arm_CpuRef_backend.so SYMBOLIC)
  endif()
endfunction()
