# Finds Arm NN 23.08: under ArmNN_ROOT, else where scripts/setup unpacks it, else on the system.
#
#   ArmNN::ArmNN, ArmNN::TfLiteParser, ArmNN::Serializer   the libraries
#   ArmNN_CPUREF                        the CpuRef plugin
#   ArmNN_LOADER                        the loader that an unpacked Arm NN brings; false for an installed one
include(FindPackageHandleStandardArgs)

set(unpacked ${PROJECT_SOURCE_DIR}/.deps/host/usr)
find_path(ArmNN_INCLUDE_DIR armnn/Version.hpp HINTS ${unpacked}/include)
if(NOT ArmNN_INCLUDE_DIR)
  message(FATAL_ERROR "Arm NN was not found. Run scripts/setup, or set ArmNN_ROOT to the prefix of Arm NN 23.08.")
endif()

file(STRINGS ${ArmNN_INCLUDE_DIR}/armnn/Version.hpp abi REGEX "define ARMNN_MAJOR_VERSION ")
string(REGEX MATCH "[0-9]+" abi "${abi}")
if(NOT abi EQUAL 33)
  set(found ${ArmNN_INCLUDE_DIR})
  unset(ArmNN_INCLUDE_DIR CACHE)
  message(FATAL_ERROR "clfuse needs Arm NN 23.08 (ABI 33), but the Arm NN in ${found} has ABI ${abi}. "
                      "Run scripts/setup, or set ArmNN_ROOT to the prefix of Arm NN 23.08.")
endif()

# The libraries must come from the same prefix as the headers.
cmake_path(GET ArmNN_INCLUDE_DIR PARENT_PATH prefix)
find_library(ArmNN_LIBRARY armnn PATHS ${prefix} ${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE} ${prefix}/lib
             NO_DEFAULT_PATH)
cmake_path(GET ArmNN_LIBRARY PARENT_PATH ArmNN_LIBRARY_DIR)
foreach(part TfLiteParser Serializer)
  find_library(ArmNN_${part}_LIBRARY armnn${part} PATHS ${ArmNN_LIBRARY_DIR} NO_DEFAULT_PATH)
endforeach()
find_file(ArmNN_CPUREF Arm_CpuRef_backend.so PATHS ${ArmNN_LIBRARY_DIR}/armnn33 NO_DEFAULT_PATH)
find_package_handle_standard_args(ArmNN
  REQUIRED_VARS ArmNN_LIBRARY ArmNN_TfLiteParser_LIBRARY ArmNN_Serializer_LIBRARY ArmNN_CPUREF
  REASON_FAILURE_MESSAGE "Part of Arm NN is missing. Run scripts/setup.")

add_library(ArmNN::ArmNN SHARED IMPORTED)
set_target_properties(ArmNN::ArmNN PROPERTIES IMPORTED_LOCATION ${ArmNN_LIBRARY})
target_include_directories(ArmNN::ArmNN INTERFACE ${ArmNN_INCLUDE_DIR} ${ArmNN_INCLUDE_DIR}/armnn/profiling)
foreach(part TfLiteParser Serializer)
  add_library(ArmNN::${part} SHARED IMPORTED)
  set_target_properties(ArmNN::${part} PROPERTIES IMPORTED_LOCATION ${ArmNN_${part}_LIBRARY})
  target_link_libraries(ArmNN::${part} INTERFACE ArmNN::ArmNN)
endforeach()

# An Arm NN unpacked from a newer distribution brings its own C library, and runs only under that loader.
if(NOT prefix STREQUAL /usr)
  file(GLOB ArmNN_LOADER ${ArmNN_LIBRARY_DIR}/ld-linux*.so.*)
endif()
if(ArmNN_LOADER)
  target_link_options(ArmNN::ArmNN INTERFACE LINKER:--allow-shlib-undefined,--disable-new-dtags)
  if(NOT CLFUSE_PORTABLE)
    target_link_options(ArmNN::ArmNN INTERFACE
      $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:--dynamic-linker=${ArmNN_LOADER}>)
  endif()
endif()
