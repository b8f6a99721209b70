cmake_minimum_required(VERSION 3.25)
project(clfuse VERSION 0.1.0 DESCRIPTION "A fusing OpenCL backend for Arm NN" LANGUAGES CXX)

option(CLFUSE_WERROR "Treat compiler warnings as errors" OFF)
option(CLFUSE_PORTABLE "Build for scripts/bundle: the system's loader, and libraries from lib/" OFF)
option(CLFUSE_BUILD_TESTS "Build the tests" ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(toolchain)
include(dependencies)
include(targets)

# Lowest first: a folder may use only those before it.
foreach(folder support compiler runtime tuning memory layer_support workloads backend tools examples)
  file(GLOB rules CONFIGURE_DEPENDS ${folder}/CMakeLists.txt)
  if(rules)
    add_subdirectory(${folder})
  endif()
endforeach()

if(CLFUSE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
