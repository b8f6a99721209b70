# Third-party libraries. scripts/setup installs them all. A folder of hosts/ finds what only it needs.
find_package(Threads REQUIRED)

# Defines the target third_party::NAME for a library of which only headers are used.
function(clfuse_find_headers name header)
  find_path(${name}_INCLUDE_DIR ${header})
  if(NOT ${name}_INCLUDE_DIR)
    message(FATAL_ERROR "The header ${header} is missing. Install the packages that scripts/setup names, or run it.")
  endif()
  add_library(third_party::${name} INTERFACE IMPORTED)
  target_include_directories(third_party::${name} INTERFACE ${${name}_INCLUDE_DIR})
endfunction()

if(CLFUSE_WHEEL)
  # Debian has these two only as shared libraries, and they also work from their headers alone.
  clfuse_find_headers(fmt fmt/core.h)
  clfuse_find_headers(spdlog spdlog/logger.h)
  target_compile_definitions(third_party::fmt INTERFACE FMT_HEADER_ONLY)
  add_library(fmt::fmt ALIAS third_party::fmt)
  add_library(spdlog::spdlog ALIAS third_party::spdlog)
  add_link_options(LINKER:--gc-sections)
  add_compile_options(-ffunction-sections -fdata-sections)

  find_path(OnnxRuntime_INCLUDE_DIR onnxruntime_ep_c_api.h HINTS ${PROJECT_SOURCE_DIR}/.deps/onnxruntime)
  if(NOT OnnxRuntime_INCLUDE_DIR)
    execute_process(COMMAND ${Python_EXECUTABLE} scripts/fetch_onnxruntime_headers.py .deps/onnxruntime
                    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
  endif()
else()
  find_package(fmt REQUIRED)
  find_package(spdlog REQUIRED)
endif()
find_package(nlohmann_json REQUIRED)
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
    message(WARNING "There is no Arm NN 23.08, so its backend, its examples and their tests are left out. "
                    "Run scripts/setup, or set ArmNN_ROOT, or say -DCLFUSE_BUILD_ARMNN=OFF.")
    set(CLFUSE_BUILD_ARMNN OFF)
  endif()
endif()

if(CLFUSE_BUILD_TOOLS)
  clfuse_find_headers(cli11 CLI/CLI.hpp)
  clfuse_find_headers(stb stb/stb_image.h)
  if(CLFUSE_BUILD_ARMNN)
    set(CMAKE_REQUIRE_FIND_PACKAGE_ArmNN ON)
    find_package(ArmNN COMPONENTS TfLiteParser Serializer)
  endif()
endif()
