cmake_minimum_required(VERSION 3.25)
project(other_hosts LANGUAGES CXX)

find_package(clfuse REQUIRED COMPONENTS onnxruntime litert)
add_executable(other_hosts other_hosts.cpp)
target_link_libraries(other_hosts PRIVATE clfuse::onnxruntime clfuse::litert ${CMAKE_DL_LIBS})
