# Each example checks its own result.
foreach(name custom_allocator frame_ring)
  add_test(NAME example_${name} COMMAND ${name} ${CLFUSE_PLUGIN_DIR})
endforeach()
