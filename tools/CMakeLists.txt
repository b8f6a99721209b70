# The time of an inference is spent in the plugin, and optimizing this much JSON and CLI11 code is slow.
add_compile_options(-O0)

# Tensors and pictures, whose loops run over every element.
file(GLOB sources CONFIGURE_DEPENDS data/*.cpp)
add_library(clfuse_tools_data STATIC ${sources})
target_link_libraries(clfuse_tools_data PUBLIC clfuse_support third_party::stb)
set_target_properties(clfuse_tools_data PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(data/stb.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT CMAKE_BUILD_TYPE STREQUAL Debug AND NOT CLFUSE_SANITIZE)
  target_compile_options(clfuse_tools_data PRIVATE -O1)
endif()

file(GLOB sources CONFIGURE_DEPENDS commands/*.cpp hosts/*.cpp hosts/python/*.cpp output/*.cpp)
add_library(clfuse_tools STATIC ${sources})
target_link_libraries(clfuse_tools PUBLIC clfuse_tools_data clfuse_memory clfuse_networks nlohmann_json::nlohmann_json)
set_target_properties(clfuse_tools PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)  # all parse the same large headers
clfuse_embed(clfuse_tools clfuse::tools output/page.css)
clfuse_embed(clfuse_tools clfuse::tools output/schedule_key.html)
clfuse_embed(clfuse_tools clfuse::tools::python hosts/python/*.py)

file(GLOB sources CONFIGURE_DEPENDS hosts/armnn/*.cpp)
if(CLFUSE_BUILD_ARMNN)
  list(FILTER sources EXCLUDE REGEX "absent\\.cpp$")
  target_sources(clfuse_tools PRIVATE ${sources})
  target_link_libraries(clfuse_tools PUBLIC ArmNN::TfLiteParser ArmNN::Serializer)
else()
  target_sources(clfuse_tools PRIVATE hosts/armnn/absent.cpp)
endif()

add_executable(clfuse main.cpp)
target_link_libraries(clfuse PRIVATE third_party::cli11)
target_compile_definitions(clfuse PRIVATE CLFUSE_VERSION="${PROJECT_VERSION}")
add_executable(find_face demo/find_face.cpp)

# Both find the plugins beside themselves, and there too the Python environment that scripts/setup makes.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/.deps/venv ${PROJECT_BINARY_DIR}/venv SYMBOLIC)
foreach(program clfuse find_face)
  target_link_libraries(${program} PRIVATE clfuse_tools)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  foreach(plugin plugin beside_plugin preload onnxruntime_provider litert_delegate)
    if(TARGET clfuse_${plugin})
      add_dependencies(${program} clfuse_${plugin})
    endif()
  endforeach()
endforeach()
