# Seeded whole kernels that mix the language's features. README.md says how to run them and how to add a feature.

set(MATHDX_WIDE_KERNELS 0 CACHE STRING "How many more generated kernels the target wide-kernels builds, for a GPU")
set(MATHDX_WIDE_KERNELS_SEED 1001 CACHE STRING "The first of their seeds")

add_library(kernel_harness STATIC harness/kernel_case.cpp harness/main.cpp harness/tiling.cpp harness/values.cpp
                                  harness/views.cpp)
target_link_libraries(kernel_harness PUBLIC test_support)

file(GLOB_RECURSE generator CONFIGURE_DEPENDS generator/*.py)
set(python ${Python3_EXECUTABLE} -B)
# A correct kernel must draw no warning, but it may well miss the tensor cores.
set(options -Xarch_host -O0 -Werror -fplugin-arg-mathdx-no-slow-path)

# An object library with the kernels for `sm` among the seeds, in a file for every `span` of them.
function(add_kernel_files target sm first last span)
  set(sources)
  foreach(from RANGE ${first} ${last} ${span})
    math(EXPR to "${from} + ${span} - 1")
    if(to GREATER last)
      set(to ${last})
    endif()
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}_${from}_${to}.cu)
    add_custom_command(OUTPUT ${source} DEPENDS generate.py drop_refused.py ${generator}
                       COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${sm} ${from} ${to} ${source})
    list(APPEND sources ${source})
  endforeach()
  mathdx_add_program(${target} OBJECT EXCLUDE_FROM_ALL SOURCES ${sources} ARCHITECTURES ${sm}
                     OPTIONS ${options} ${ARGN} LIBRARIES kernel_harness)
  get_property(cache TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
  list(PREPEND cache ${python} ${CMAKE_CURRENT_SOURCE_DIR}/drop_refused.py)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF CXX_COMPILER_LAUNCHER "${cache}")
endfunction()

# One program for both architectures, so that refusals are counted over all. An sm_90 device runs sm_80's PTX.
function(add_kernels target first last)
  add_kernel_files(${target}-sm_90a sm_90a ${first} ${last} 16 ${ARGN})
  add_kernel_files(${target}-sm_80 sm_80 ${first} ${last} 64)
  add_executable(${target})
  target_link_libraries(${target} PRIVATE ${target}-sm_90a ${target}-sm_80)
endfunction()

add_kernels(kernel-tests 1 64)
mathdx_add_device_test(kernel-tests ARCHITECTURES sm_90a SIM_OPTIONS --seed 1 --timeout 60 SLOW)

if(MATHDX_WIDE_KERNELS GREATER 0)
  math(EXPR last "${MATHDX_WIDE_KERNELS_SEED} + ${MATHDX_WIDE_KERNELS} - 1")
  # Only the simulator needs sm_90a's PTX, which is most of the program's size.
  add_kernels(wide-kernels ${MATHDX_WIDE_KERNELS_SEED} ${last} --no-cuda-include-ptx=sm_90a)
  set_target_properties(wide-kernels PROPERTIES EXCLUDE_FROM_ALL ON)
  target_link_options(wide-kernels PRIVATE -s)
endif()

# The script run-seeds, and a target for what it needs.
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -O3 -Wall -Wextra -gline-tables-only -fplugin=${MATHDX_PLUGIN}
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests ${MATHDX_CUDA_FLAGS} ${MATHDX_SIMULATOR_FLAGS}
            ${options})
set(link kernel_harness test_support mathdx-host GTest::gtest CUDA::cudart)
list(TRANSFORM link PREPEND "$<TARGET_FILE:")
list(TRANSFORM link APPEND ">")
list(JOIN compile "\" \"" compile)
list(JOIN link "\" \"" link)
file(GENERATE OUTPUT run-seeds CONTENT "#!/bin/sh
exec '${Python3_EXECUTABLE}' -B '${CMAKE_CURRENT_SOURCE_DIR}/run_seeds.py' --simulator '$<TARGET_FILE:mathdx-sim>' \\
  --folder '${CMAKE_CURRENT_BINARY_DIR}/seeds' --compile '\"${compile}\"' --link '\"${link}\"' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
add_custom_target(kernel-tools DEPENDS kernel_harness mathdx-host mathdx-clang-plugin mathdx-primitives mathdx-sim)
