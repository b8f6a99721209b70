cmake_minimum_required(VERSION 3.25)
project(clfuse VERSION 0.1.0 DESCRIPTION "A fusing OpenCL backend for Arm NN" LANGUAGES CXX)

option(CLFUSE_WERROR "Treat compiler warnings as errors" OFF)
set(CLFUSE_SANITIZE "" CACHE STRING "The sanitizers to build with, as -fsanitize takes them")
option(CLFUSE_PORTABLE "Build for scripts/bundle: the system's loader, and libraries from lib/" OFF)
option(CLFUSE_BUILD_TOOLS "Build the clfuse command and the examples" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(CLFUSE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} CLFUSE_BUILD_TOOLS OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(toolchain)
include(dependencies)
include(targets)

# Lowest first: a folder may use only those before it.
foreach(folder support compiler runtime tuning memory layer_support workloads backend)
  add_subdirectory(${folder})
endforeach()
if(CLFUSE_BUILD_TOOLS)
  add_subdirectory(tools)
  add_subdirectory(examples)
endif()

if(CLFUSE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(install)
if(PROJECT_IS_TOP_LEVEL AND CLFUSE_BUILD_TOOLS)
  include(debian_package)
endif()
