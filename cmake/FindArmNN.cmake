# Finds Arm NN 23.08: under ArmNN_ROOT, else under ArmNN_HINT, else on the system.
#
#   ArmNN::ArmNN                             the library
#   ArmNN::TfLiteParser, ArmNN::Serializer   the components of those names, where they are installed
#   ArmNN_PREFIX, ArmNN_LIBRARY_DIR          where it is
#   ArmNN_CPUREF                             the CpuRef plugin; false for an Arm NN that has CpuRef built in
#   ArmNN_LOADER                             the loader that an unpacked Arm NN brings; false for an installed one
include(FindPackageHandleStandardArgs)

set(armnn_advice "Install libarmnn-dev, run clfuse's scripts/setup, or set ArmNN_ROOT to the prefix of Arm NN 23.08.")
find_path(ArmNN_INCLUDE_DIR armnn/Version.hpp HINTS ${ArmNN_HINT}/include)
if(ArmNN_INCLUDE_DIR)
  file(STRINGS ${ArmNN_INCLUDE_DIR}/armnn/Version.hpp armnn_abi REGEX "define ARMNN_MAJOR_VERSION ")
  string(REGEX MATCH "[0-9]+" armnn_abi "${armnn_abi}")
  if(NOT armnn_abi EQUAL 33)
    string(PREPEND armnn_advice
           "clfuse needs Arm NN 23.08 (ABI 33), but the Arm NN in ${ArmNN_INCLUDE_DIR} has ABI ${armnn_abi}. ")
    unset(ArmNN_INCLUDE_DIR CACHE)
  endif()
endif()

# The libraries must come from the same prefix as the headers.
if(ArmNN_INCLUDE_DIR)
  cmake_path(GET ArmNN_INCLUDE_DIR PARENT_PATH ArmNN_PREFIX)
  find_library(ArmNN_LIBRARY armnn PATHS ${ArmNN_PREFIX} PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib
               NO_DEFAULT_PATH)
  cmake_path(GET ArmNN_LIBRARY PARENT_PATH ArmNN_LIBRARY_DIR)
  find_file(ArmNN_CPUREF Arm_CpuRef_backend.so PATHS ${ArmNN_LIBRARY_DIR}/armnn33 NO_DEFAULT_PATH)
  foreach(part TfLiteParser Serializer)
    find_library(ArmNN_${part}_LIBRARY armnn${part} PATHS ${ArmNN_LIBRARY_DIR} NO_DEFAULT_PATH)
    if(ArmNN_${part}_LIBRARY)
      set(ArmNN_${part}_FOUND TRUE)
    endif()
  endforeach()
endif()
find_package_handle_standard_args(ArmNN REQUIRED_VARS ArmNN_LIBRARY ArmNN_INCLUDE_DIR HANDLE_COMPONENTS
                                  REASON_FAILURE_MESSAGE "${armnn_advice}")
if(NOT ArmNN_FOUND OR TARGET ArmNN::ArmNN)
  return()
endif()

add_library(ArmNN::ArmNN SHARED IMPORTED GLOBAL)
set_target_properties(ArmNN::ArmNN PROPERTIES IMPORTED_LOCATION ${ArmNN_LIBRARY})
target_include_directories(ArmNN::ArmNN INTERFACE ${ArmNN_INCLUDE_DIR} ${ArmNN_INCLUDE_DIR}/armnn/profiling)
foreach(part TfLiteParser Serializer)
  if(ArmNN_${part}_FOUND)
    add_library(ArmNN::${part} SHARED IMPORTED GLOBAL)
    set_target_properties(ArmNN::${part} PROPERTIES IMPORTED_LOCATION ${ArmNN_${part}_LIBRARY})
    target_link_libraries(ArmNN::${part} INTERFACE ArmNN::ArmNN)
  endif()
endforeach()

# An Arm NN unpacked from a newer distribution brings its own C library, and runs only under that loader.
if(NOT ArmNN_PREFIX STREQUAL /usr)
  file(GLOB ArmNN_LOADER ${ArmNN_LIBRARY_DIR}/ld-linux*.so.*)
endif()
if(ArmNN_LOADER)
  target_link_options(ArmNN::ArmNN INTERFACE LINKER:--allow-shlib-undefined,--disable-new-dtags)
  if(NOT CLFUSE_PORTABLE)
    target_link_options(ArmNN::ArmNN INTERFACE
      $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:--dynamic-linker=${ArmNN_LOADER}>)
  endif()
endif()
