# The .deb that cpack builds: the installation, and a link in the folder that Debian's Arm NN searches by default.
if(NOT ArmNN_PREFIX STREQUAL /usr)
  return()  # its dependencies could name no package for this Arm NN
endif()

clfuse_install_link(lib/${CMAKE_LIBRARY_ARCHITECTURE}/armnn33/ClFuse_GpuAcc_backend.so
                    ${CLFUSE_INSTALL_DIR}/backends/ClFuse_GpuAcc_backend.so COMPONENT default_backend EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL clfuse default_backend)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The clfuse authors")
set(CPACK_PACKAGE_DESCRIPTION "clfuse compiles a neural network into a few fused OpenCL kernels. It replaces the
GpuAcc backend of Arm NN 23.08, whose applications use it without a change,
and has an execution provider for ONNX Runtime and a delegate for LiteRT.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are opened at run time, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarmnn-cpuref-backend33, ocl-icd-libopencl1 | libopencl1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd, libarmnn-dev, python3, python3-pyarmnn")
set(CPACK_DEBIAN_PACKAGE_CONFLICTS libarmnn-gpuacc-backend33)
include(CPack)
