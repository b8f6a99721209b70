# A project that uses clfuse: the installed one, or with -DURL=... -DTAG=... one fetched with git.
cmake_minimum_required(VERSION 3.25)
project(application LANGUAGES CXX)

if(URL)
  include(FetchContent)
  FetchContent_Declare(clfuse GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
  FetchContent_MakeAvailable(clfuse)
else()
  find_package(clfuse 0.1 REQUIRED)
endif()

add_executable(application application.cpp)
target_link_libraries(application PRIVATE clfuse::clfuse)
