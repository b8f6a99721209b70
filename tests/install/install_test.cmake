# Installs BUILD under WORK, moves the prefix, and then uses the command and the CMake package from there.
function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect_plugins_in_prefix)
  string(FIND "${output}" "${prefix}/" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "The plugin did not come from ${prefix}")
  endif()
endfunction()

set(prefix "${WORK}/moved prefix")
file(REMOVE_RECURSE ${WORK})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/prefix)
file(RENAME ${WORK}/prefix ${prefix})

file(GLOB_RECURSE preload ${prefix}/*/libclfuse_gpuacc_preload.so)
if(NOT preload)
  message(FATAL_ERROR "The library for LD_PRELOAD is not in ${prefix}")
endif()

# The other hosts' libraries are found without Arm NN.
if(HOSTS)
  run(${CMAKE_COMMAND} -G Ninja -S ${CMAKE_CURRENT_LIST_DIR}/other_hosts -B ${WORK}/other_hosts
      -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_DISABLE_FIND_PACKAGE_ArmNN=ON)
  run(${CMAKE_COMMAND} --build ${WORK}/other_hosts)
  run(${WORK}/other_hosts/other_hosts)
  expect_plugins_in_prefix()
endif()

run(${prefix}/bin/clfuse devices)
expect_plugins_in_prefix()

run(${CMAKE_COMMAND} -G Ninja -S ${CMAKE_CURRENT_LIST_DIR}/application -B ${WORK}/build -DCMAKE_PREFIX_PATH=${prefix})
run(${CMAKE_COMMAND} --build ${WORK}/build)
run(${WORK}/build/application)
expect_plugins_in_prefix()
