# Builds the project's own CUDA programs and registers them as tests.

# mathdx_add_program(<target> SOURCES <file>... [ARCHITECTURES <sm>...] [OPTIONS <flag>...] [LIBRARIES <library>...]
#                    [NO_PLUGIN] [TUNED] [OBJECT | MODULE] [EXCLUDE_FROM_ALL])
#
# OPTIONS apply to the .cu sources; the others are plain C++. NO_PLUGIN builds ordinary CUDA, TUNED refuses spills and
# serialised WGMMA, OBJECT makes an object library, and MODULE a library to load at run time.
function(mathdx_add_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_PLUGIN;TUNED;OBJECT;MODULE;EXCLUDE_FROM_ALL" ""
                        "SOURCES;ARCHITECTURES;OPTIONS;LIBRARIES")
  if(NOT arg_ARCHITECTURES)
    set(arg_ARCHITECTURES sm_80 sm_90a)
  endif()
  if(arg_OBJECT)
    add_library(${target} OBJECT ${arg_SOURCES})
  elseif(arg_MODULE)
    add_library(${target} MODULE ${arg_SOURCES})
  else()
    add_executable(${target} ${arg_SOURCES})
  endif()
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ${arg_EXCLUDE_FROM_ALL})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES} CUDA::cudart)

  list(TRANSFORM arg_ARCHITECTURES PREPEND --cuda-gpu-arch=)
  set(flags -xcuda ${arg_ARCHITECTURES} ${MATHDX_CUDA_FLAGS} ${MATHDX_SIMULATOR_FLAGS} -UNDEBUG)
  set(inputs)
  if(NOT arg_NO_PLUGIN)
    list(APPEND flags -fplugin=${MATHDX_PLUGIN} -fplugin-arg-mathdx-backtrace)
    list(APPEND inputs ${MATHDX_LIB_DIR}/mathdx/plugin.so ${MATHDX_PRIMITIVES})
    add_dependencies(${target} mathdx-clang-plugin mathdx-primitives)
    target_link_libraries(${target} PRIVATE mathdx-headers mathdx-host)
  endif()
  if(arg_TUNED)
    list(APPEND flags --ptxas-path=${PROJECT_BINARY_DIR}/checked-ptxas)
    list(APPEND inputs ${PROJECT_BINARY_DIR}/checked-ptxas)
  endif()
  if(MATHDX_CCACHE_ENVIRONMENT AND inputs)
    list(JOIN inputs : extra_files)
    set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER
                 env ${MATHDX_CCACHE_ENVIRONMENT} CCACHE_EXTRAFILES=${extra_files} ${MATHDX_CCACHE})
  endif()

  if(NOT arg_NO_PLUGIN)
    list(APPEND inputs ${MATHDX_PLUGIN})
  endif()
  # Compiling CUDA as C++ spares CMake's CUDA language, which recognises this Clang and toolkit only from 4.x on.
  list(FILTER arg_SOURCES INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${arg_SOURCES} PROPERTIES LANGUAGE CXX OBJECT_DEPENDS "${inputs}")
  list(APPEND flags ${arg_OPTIONS})
  set_property(TARGET ${target} PROPERTY MATHDX_CUDA_OPTIONS ${flags})
  # Looked up through the target, so that two programs may build one source differently.
  set_source_files_properties(${arg_SOURCES} PROPERTIES COMPILE_OPTIONS $<TARGET_PROPERTY:MATHDX_CUDA_OPTIONS>)
endfunction()

configure_file(${CMAKE_CURRENT_LIST_DIR}/checked-ptxas.sh ${PROJECT_BINARY_DIR}/checked-ptxas @ONLY)

add_custom_target(slow-programs)

# mathdx_add_device_test(<target> [NAME <name>] [ARCHITECTURES <sm>...] [SIM_OPTIONS <flag>...] [ARGS <argument>...]
#                        [TIMEOUT <seconds>] [SLOW])
#
# Adds the test <name>.<sm> for each architecture. It runs on the GPU if that is of this architecture, and otherwise in
# the simulator. SLOW labels it so, and leaves building it to the target slow-programs.
function(mathdx_add_device_test target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SLOW" "NAME;TIMEOUT" "ARCHITECTURES;SIM_OPTIONS;ARGS")
  if(NOT arg_NAME)
    set(arg_NAME ${target})
  endif()
  if(NOT arg_ARCHITECTURES)
    set(arg_ARCHITECTURES sm_80 sm_90a)
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 300)
  endif()
  set(labels device)
  if(arg_SLOW)
    list(APPEND labels slow)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(slow-programs ${target})
  endif()
  foreach(sm IN LISTS arg_ARCHITECTURES)
    add_test(NAME ${arg_NAME}.${sm}
             COMMAND ${PROJECT_SOURCE_DIR}/cmake/on-device.sh $<TARGET_FILE:mathdx-sim> ${sm} ${arg_SIM_OPTIONS}
                     -- $<TARGET_FILE:${target}> ${arg_ARGS})
    set_tests_properties(${arg_NAME}.${sm} PROPERTIES LABELS "${labels}" TIMEOUT ${arg_TIMEOUT})
  endforeach()
endfunction()
