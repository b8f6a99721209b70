# A project of its own, which needs clfuse installed.
cmake_minimum_required(VERSION 3.25)
project(classify LANGUAGES CXX)

find_package(clfuse REQUIRED)
add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE clfuse::clfuse ArmNN::TfLiteParser)
