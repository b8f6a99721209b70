# Ordinary Arm NN applications. They use the public headers and link nothing of ours.
foreach(name custom_allocator frame_ring)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ArmNN::ArmNN)
  add_dependencies(${name} clfuse_plugin)
endforeach()

add_executable(classify classify/classify.cpp)
target_link_libraries(classify PRIVATE clfuse::clfuse ArmNN::TfLiteParser)

add_executable(camera_faces camera/camera_faces.cpp)
target_link_libraries(camera_faces PRIVATE clfuse::clfuse ArmNN::TfLiteParser)
