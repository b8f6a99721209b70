# Third-party libraries. scripts/setup installs them all. A folder of hosts/ finds what only it needs.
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
if(CLFUSE_BUILD_TESTS)
  clfuse_find_headers(doctest doctest/doctest.h)
  set(CLFUSE_PYTHON ${PROJECT_SOURCE_DIR}/.deps/venv/bin/python CACHE FILEPATH "A Python with tests/requirements.txt")
endif()

if(CLFUSE_BUILD_ARMNN)
  set(ArmNN_HINT ${PROJECT_SOURCE_DIR}/.deps/host/usr)
  if(PROJECT_IS_TOP_LEVEL)
    find_package(ArmNN)
  else()
    find_package(ArmNN REQUIRED)  # the project that fetches this one counts on clfuse::clfuse
  endif()
  if(ArmNN_FOUND)
    # Arm NN's backend headers include some that it does not install; host_abi/ stands in for them.
    target_include_directories(ArmNN::ArmNN INTERFACE ${PROJECT_SOURCE_DIR}/host_abi)
  else()
    message(WARNING "There is no Arm NN 23.08, so its backend, the clfuse command and their tests are left out. "
                    "Run scripts/setup, or set ArmNN_ROOT, or say -DCLFUSE_BUILD_ARMNN=OFF.")
    set(CLFUSE_BUILD_ARMNN OFF)
  endif()
endif()

# The command and the examples are Arm NN applications.
if(NOT CLFUSE_BUILD_ARMNN)
  set(CLFUSE_BUILD_TOOLS OFF)
endif()
if(CLFUSE_BUILD_TOOLS)
  find_package(ArmNN REQUIRED COMPONENTS TfLiteParser Serializer)
  clfuse_find_headers(cli11 CLI/CLI.hpp)
endif()
