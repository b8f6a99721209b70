# The board report. It needs no host framework.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
add_library(clfuse_board STATIC ${sources})
target_link_libraries(clfuse_board PUBLIC clfuse_networks clfuse_ops clfuse_session nlohmann_json::nlohmann_json)
target_compile_definitions(clfuse_board PRIVATE CLFUSE_VERSION="${PROJECT_VERSION}")
clfuse_embed(clfuse_board clfuse::board peaks.cl)
target_compile_options(clfuse_board PRIVATE -O0)  # its time is spent in the engine
set_target_properties(clfuse_board PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(clfuse-board main.cpp)
target_link_libraries(clfuse-board PRIVATE clfuse_board)
set_target_properties(clfuse-board PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
