# Configures SOURCE under WORK without Arm NN, and as a part of another project, and sees what each would build.
function(targets_of source)
  file(REMOVE_RECURSE ${WORK})
  execute_process(COMMAND ${CMAKE_COMMAND} -G Ninja -S ${source} -B ${WORK} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${WORK} --target help OUTPUT_VARIABLE targets
                  COMMAND_ERROR_IS_FATAL ANY)
  set(targets "${targets}" PARENT_SCOPE)
endfunction()

function(expect present absent)
  if(NOT targets MATCHES "${present}")
    message(FATAL_ERROR "There is no target ${present}")
  elseif(targets MATCHES "${absent}")
    message(FATAL_ERROR "There is a target ${CMAKE_MATCH_0}")
  endif()
endfunction()

# The other hosts are off only because they may fetch headers. scripts/lint sees that no include needs Arm NN.
targets_of(${SOURCE} -DCMAKE_DISABLE_FIND_PACKAGE_ArmNN=ON -DCLFUSE_BUILD_ONNXRUNTIME=OFF -DCLFUSE_BUILD_LITERT=OFF)
expect(session_tests "clfuse_(plugin|harness|memory_armnn)")
expect(clfuse_tools camera_faces)

targets_of(${CMAKE_CURRENT_LIST_DIR}/application -DURL=unused -DTAG=unused -DFETCHCONTENT_SOURCE_DIR_CLFUSE=${SOURCE}
           -DArmNN_ROOT=${ARMNN})
expect(clfuse_plugin "clfuse_(onnxruntime|litert|tools|test_main)")
