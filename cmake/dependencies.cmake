# Third-party libraries. scripts/setup installs them all.
set(ArmNN_HINT ${PROJECT_SOURCE_DIR}/.deps/host/usr)
find_package(ArmNN REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)

# Defines the target third_party::NAME for a library of which only headers are used.
function(clfuse_find_headers name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(third_party::${name} INTERFACE IMPORTED)
  target_include_directories(third_party::${name} INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

clfuse_find_headers(flatbuffers flatbuffers/flatbuffers.h)
clfuse_find_headers(opencl CL/opencl.hpp)  # libOpenCL is opened at run time, never linked
clfuse_find_headers(xxhash xxhash.h)
find_program(FLATC flatc REQUIRED)
if(CLFUSE_BUILD_TOOLS)
  find_package(ArmNN REQUIRED COMPONENTS TfLiteParser Serializer)
  clfuse_find_headers(cli11 CLI/CLI.hpp)
endif()
if(CLFUSE_BUILD_TESTS)
  clfuse_find_headers(doctest doctest/doctest.h)
endif()

# Arm NN's backend headers include some that it does not install; host_abi/ stands in for them.
target_include_directories(ArmNN::ArmNN INTERFACE ${PROJECT_SOURCE_DIR}/host_abi)
