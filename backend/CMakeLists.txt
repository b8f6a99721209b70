clfuse_library(backend clfuse_workloads clfuse_layer_support)

# Each has a folder to itself, since Arm NN starts every plugin that it finds.
clfuse_plugin(clfuse_plugin GpuAcc ${CLFUSE_PLUGIN_DIR})
clfuse_plugin(clfuse_beside_plugin ClFuse ${CLFUSE_BESIDE_DIR})

# What an application links: the public headers, Arm NN, and the plugins' folders as macros.
add_library(clfuse_api INTERFACE)
add_library(clfuse::clfuse ALIAS clfuse_api)
target_include_directories(clfuse_api INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(clfuse_api INTERFACE ArmNN::ArmNN)
target_compile_features(clfuse_api INTERFACE cxx_std_17)
target_compile_definitions(clfuse_api INTERFACE
  CLFUSE_PLUGIN_DIR="${CLFUSE_PLUGIN_DIR}" CLFUSE_BESIDE_DIR="${CLFUSE_BESIDE_DIR}")
add_dependencies(clfuse_api clfuse_plugin clfuse_beside_plugin)
