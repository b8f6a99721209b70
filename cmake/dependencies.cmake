# Third-party libraries. scripts/setup installs them all.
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

clfuse_find_headers(cli11 CLI/CLI.hpp)
clfuse_find_headers(doctest doctest/doctest.h)
clfuse_find_headers(flatbuffers flatbuffers/flatbuffers.h)
clfuse_find_headers(opencl CL/opencl.hpp)  # libOpenCL is opened at run time, never linked
clfuse_find_headers(xxhash xxhash.h)
find_program(FLATC flatc REQUIRED)

# Arm NN's backend headers include some that it does not install; host_abi/ stands in for them.
target_include_directories(ArmNN::ArmNN INTERFACE ${PROJECT_SOURCE_DIR}/host_abi)
