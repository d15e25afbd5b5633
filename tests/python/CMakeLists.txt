# pytest, once for each file or folder so that they run side by side, and once more for all that is marked slow.

function(mathdx_add_pytest name labels)
  add_test(NAME python.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${PROJECT_SOURCE_DIR}/cmake/on-device.sh $<TARGET_FILE:mathdx-sim> sm_90a
                   -- ${MATHDX_PYTHON} -s -m pytest --quiet ${ARGN})
  set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python MATHDX_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)
  set_tests_properties(python.${name} PROPERTIES LABELS "${labels}" TIMEOUT 900 ENVIRONMENT "${environment}"
                                                 ENVIRONMENT_MODIFICATION CUDAToolkit_ROOT=unset:)
endfunction()

file(GLOB_RECURSE parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM parts REPLACE "/.*" "")
list(REMOVE_DUPLICATES parts)
foreach(part IN LISTS parts)
  string(REGEX REPLACE "^test_|\\.py$" "" name ${part})
  mathdx_add_pytest(${name} "python;device" -m "not slow" ${part})
endforeach()
mathdx_add_pytest(slow "python;slow" -m slow .)
