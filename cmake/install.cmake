# What cmake --install puts under a prefix. LIBDIR/clfuse is laid out like the build folder, so the command finds
# the plugins the same way in both, and nothing installed names the prefix.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CLFUSE_INSTALL_DIR ${CMAKE_INSTALL_LIBDIR}/clfuse)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME clfuse)

# clfuse_install_link(LINK TARGET [ARG...]): a relative symbolic link. Both paths start at the prefix.
function(clfuse_install_link link target)
  cmake_path(GET link PARENT_PATH folder)
  cmake_path(RELATIVE_PATH target BASE_DIRECTORY ${folder})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links/${folder})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/links/${link} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/links/${link} DESTINATION ${folder} ${ARGN})
endfunction()

function(clfuse_install_binary target folder)
  if(CLFUSE_BUILD_ARMNN AND NOT CLFUSE_PORTABLE AND NOT ArmNN_PREFIX STREQUAL /usr)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH ${ArmNN_LIBRARY_DIR})
  endif()
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

# Installs the library of a host, if it is built. A project that fetches this one gets what find_package would
# give it: the library's path in the variable named like `module`, and as a macro of clfuse::HOST.
function(clfuse_install_host host module)
  if(NOT TARGET ${module})
    return()
  endif()
  install(TARGETS ${module} DESTINATION ${CLFUSE_INSTALL_DIR})
  string(TOUPPER ${module} variable)
  get_target_property(name ${module} OUTPUT_NAME)
  set(${variable} ${PROJECT_BINARY_DIR}/${name}.so CACHE INTERNAL "The library for ${host}")
  add_library(${module}_path INTERFACE)
  add_library(clfuse::${host} ALIAS ${module}_path)
  target_compile_definitions(${module}_path INTERFACE ${variable}="${${variable}}")
  add_dependencies(${module}_path ${module})
endfunction()

install(DIRECTORY docs/ TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
clfuse_install_host(onnxruntime clfuse_onnxruntime_provider)
clfuse_install_host(litert clfuse_litert_delegate)
if(TARGET clfuse-board)
  install(TARGETS clfuse-board OPTIONAL)
endif()
if(CLFUSE_BUILD_TOOLS)
  clfuse_install_binary(clfuse ${CLFUSE_INSTALL_DIR})
  clfuse_install_link(${CMAKE_INSTALL_BINDIR}/clfuse ${CLFUSE_INSTALL_DIR}/clfuse)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/clfuse)
set(generated ${PROJECT_BINARY_DIR}/package/clfuse-config)
# Any prefix works. Naming /usr makes the file also work when it is found through the link /lib.
configure_package_config_file(cmake/clfuse-config.cmake.in ${generated}.cmake
  INSTALL_PREFIX /usr INSTALL_DESTINATION ${package_dir} PATH_VARS CLFUSE_INSTALL_DIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(${generated}-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${generated}.cmake ${generated}-version.cmake cmake/FindArmNN.cmake DESTINATION ${package_dir})

if(NOT CLFUSE_BUILD_ARMNN)
  return()
endif()

cmake_path(IS_PREFIX PROJECT_SOURCE_DIR ${ArmNN_PREFIX} armnn_is_in_checkout)
if(armnn_is_in_checkout)
  install(CODE "message(WARNING [[This installation needs the Arm NN in ${ArmNN_PREFIX}. \
To do without the checkout, see \"Debian 12\" in docs/install.md.]])")
endif()

clfuse_install_binary(clfuse_plugin ${CLFUSE_INSTALL_DIR}/backends)
clfuse_install_binary(clfuse_beside_plugin ${CLFUSE_INSTALL_DIR}/beside)
clfuse_install_binary(clfuse_preload ${CLFUSE_INSTALL_DIR})
if(ArmNN_CPUREF)
  foreach(folder backends beside)
    install(FILES ${PROJECT_BINARY_DIR}/${folder}/Arm_CpuRef_backend.so DESTINATION ${CLFUSE_INSTALL_DIR}/${folder})
  endforeach()
endif()

install(DIRECTORY include/clfuse TYPE INCLUDE)
