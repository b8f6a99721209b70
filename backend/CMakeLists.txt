clfuse_library(backend clfuse_workloads clfuse_layer_support)

# clfuse_plugin(TARGET ID FOLDER): the dynamic backend FOLDER/ClFuse_ID_backend.so, which answers to ID.
function(clfuse_plugin target id folder)
  clfuse_module(${target} ${folder}/ClFuse_${id}_backend.so entry_points.cpp clfuse_backend
                GetBackendId GetVersion BackendFactory)
  target_compile_definitions(${target} PRIVATE CLFUSE_BACKEND_ID="${id}")
  # Arm NN searches one folder for backends, so the fallback must be there too.
  if(ArmNN_CPUREF)
    file(CREATE_LINK ${ArmNN_CPUREF} ${folder}/Arm_CpuRef_backend.so SYMBOLIC)
  endif()
endfunction()

# Each has a folder to itself, since Arm NN starts every plugin that it finds.
clfuse_plugin(clfuse_plugin GpuAcc ${CLFUSE_PLUGIN_DIR})
clfuse_plugin(clfuse_beside_plugin ClFuse ${CLFUSE_BESIDE_DIR})
clfuse_module(clfuse_preload ${PROJECT_BINARY_DIR}/libclfuse_gpuacc_preload.so preload_entry_points.cpp clfuse_backend)

# What an application links: the public headers, Arm NN, and the plugins' folders as macros.
add_library(clfuse_api INTERFACE)
add_library(clfuse::clfuse ALIAS clfuse_api)
target_include_directories(clfuse_api INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(clfuse_api INTERFACE ArmNN::ArmNN)
target_compile_features(clfuse_api INTERFACE cxx_std_17)
target_compile_definitions(clfuse_api INTERFACE
  CLFUSE_PLUGIN_DIR="${CLFUSE_PLUGIN_DIR}" CLFUSE_BESIDE_DIR="${CLFUSE_BESIDE_DIR}")
add_dependencies(clfuse_api clfuse_plugin clfuse_beside_plugin)
