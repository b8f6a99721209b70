find_library(STB_LIBRARY stb REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)

# The time of an inference is spent in the plugin, and optimizing this much JSON and CLI11 code is slow.
add_compile_options(-O0)

file(GLOB sources CONFIGURE_DEPENDS session.cpp target.cpp commands/*.cpp data/*.cpp models/*.cpp output/*.cpp)
add_library(clfuse_tools STATIC ${sources})
target_link_libraries(clfuse_tools PUBLIC clfuse_memory clfuse_networks ArmNN::TfLiteParser ArmNN::Serializer
                      nlohmann_json::nlohmann_json ${STB_LIBRARY} ${EXIF_LIBRARY})
set_target_properties(clfuse_tools PROPERTIES UNITY_BUILD ON)  # most of these files parse the same large headers
clfuse_embed(clfuse_tools clfuse::tools output/page.css)
if(NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  # It loops over every element of a tensor.
  set_source_files_properties(data/tensor.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()

add_executable(clfuse main.cpp)
target_link_libraries(clfuse PRIVATE third_party::cli11)
target_compile_definitions(clfuse PRIVATE CLFUSE_VERSION="${PROJECT_VERSION}")
add_executable(find_face demo/find_face.cpp)

# Both find the plugin in backends/, beside themselves.
foreach(program clfuse find_face)
  target_link_libraries(${program} PRIVATE clfuse_tools)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(${program} clfuse_plugin clfuse_beside_plugin clfuse_preload)
endforeach()
