# What goes into the wheel, beside python/clfuse. pyproject.toml sets CLFUSE_WHEEL.
install(TARGETS clfuse clfuse_onnxruntime_provider clfuse_litert_delegate DESTINATION clfuse COMPONENT wheel)

# The notices of the libraries that are compiled into these, as Debian has them.
foreach(package libcli11-dev libflatbuffers-dev libfmt-dev libspdlog-dev libstb-dev libxxhash-dev nlohmann-json3-dev
                opencl-c-headers opencl-clhpp-headers)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION clfuse/notices RENAME ${package} COMPONENT wheel OPTIONAL)
endforeach()
