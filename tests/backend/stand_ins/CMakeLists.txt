# Libraries that make Arm NN 23.08 look like another build of it.
add_library(built_in_gpu_acc MODULE built_in_gpu_acc.cpp)
target_link_libraries(built_in_gpu_acc PRIVATE ArmNN::ArmNN)
add_library(other_abi MODULE other_abi.cpp)
target_include_directories(other_abi SYSTEM PRIVATE ${ArmNN_INCLUDE_DIR})
