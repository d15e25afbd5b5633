# mathdx-sim: the launcher, the simulator, and the libraries that stand in for CUDA and for NVSHMEM.

function(mathdx_simulator_settings target)
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 15)
  # Registers are read as whatever type an instruction names, and arithmetic must round as written.
  target_compile_options(${target} PUBLIC -fno-strict-aliasing -ffp-contract=off -fno-math-errno)
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(mathdx-sim-support STATIC ${support_sources})
mathdx_simulator_settings(mathdx-sim-support)

file(GLOB core_sources CONFIGURE_DEPENDS ptx/*.cpp machine/*.cpp checks/*.cpp isa/*.cpp)
add_library(mathdx-sim-core STATIC ${core_sources})
mathdx_simulator_settings(mathdx-sim-core)
target_link_libraries(mathdx-sim-core PUBLIC mathdx-sim-support ${CMAKE_DL_LIBS} PRIVATE mathdx-libelf mathdx-lz4 mathdx-zstd)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(mathdx-sim-core PRIVATE -mavx2 -mfma -mbmi -mpopcnt)
endif()

add_executable(mathdx-sim launcher/command_line.cpp launcher/main.cpp launcher/signals.cpp launcher/supervisor.cpp
                          launcher/verdict.cpp)
mathdx_command_line(mathdx-sim launcher/command_line.cpp)
target_link_libraries(mathdx-sim PRIVATE mathdx-sim-support)
set_target_properties(mathdx-sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${MATHDX_BIN_DIR} UNITY_BUILD ON)

# These libraries have a folder to themselves, because it goes in the program's LD_LIBRARY_PATH.
function(mathdx_simulator_library target file)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${target} PRIVATE -O1)
  target_link_options(${target} PRIVATE LINKER:-z,defs LINKER:-z,nodelete ${MATHDX_INHERIT_SEARCH_PATH})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${MATHDX_LIB_DIR}/mathdx/simulator)
  add_dependencies(mathdx-sim ${target})
endfunction()

include(api/exports/functions.cmake)

file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp nvshmem/*.cpp)
mathdx_simulator_library(mathdx-sim-runtime libmathdx-sim.so ${api_sources})
target_include_directories(mathdx-sim-runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(mathdx-sim-runtime PRIVATE mathdx-sim-core)
set_target_properties(mathdx-sim-runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# It declares every function with one type, so it must not see CUDA's headers.
set_source_files_properties(api/dispatch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
file(CONFIGURE OUTPUT simulator.map CONTENT "{ global: mathdx_sim_enter; local: *; };")
target_link_options(mathdx-sim-runtime PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/simulator.map)
# The system's C++ library, once loaded, would take the place of a newer one that the program brings.
target_link_options(mathdx-sim-runtime PRIVATE -static-libstdc++)

function(mathdx_stand_in target file runtime_version)
  mathdx_simulator_library(${target} ${file} api/exports/exports.cpp)
  target_compile_definitions(${target} PRIVATE MATHDX_RUNTIME_VERSION=${runtime_version})
  target_compile_options(${target} PRIVATE -O0)
  target_link_options(${target} PRIVATE -nostdlib++)
  target_link_libraries(${target} PRIVATE mathdx-sim-runtime)
  # The version that the real library gives its symbols.
  if(ARGN)
    file(CONFIGURE OUTPUT ${file}.map CONTENT "${ARGN} { global: cuda*; __cuda*; nvshmem*; local: *; };")
    target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${file}.map)
  endif()
endfunction()
set(version_12 12090)
set(version_13 13000)
math(EXPR version_${CUDAToolkit_VERSION_MAJOR} "1000 * ${CUDAToolkit_VERSION_MAJOR} + 10 * ${CUDAToolkit_VERSION_MINOR}")
mathdx_stand_in(mathdx-sim-cuda-12 libcudart.so.12 ${version_12} libcudart.so.12)
mathdx_stand_in(mathdx-sim-cuda-13 libcudart.so.13 ${version_13} libcudart.so.13)
mathdx_stand_in(mathdx-sim-driver libcuda.so.1 0)
mathdx_stand_in(mathdx-sim-nvshmem libnvshmem_host.so.3 ${version_13} NVSHMEM)
target_compile_definitions(mathdx-sim-nvshmem PRIVATE MATHDX_NVSHMEM)

# Every process of a run loads this one, so it does without the C++ library.
mathdx_simulator_library(mathdx-sim-follower libmathdx-sim-follower.so
                         launcher/follow_exec.cpp launcher/follow_loader.cpp support/run.cpp)
target_compile_options(mathdx-sim-follower PRIVATE -fno-exceptions)
target_link_options(mathdx-sim-follower PRIVATE -nostdlib++)
target_link_libraries(mathdx-sim-follower PRIVATE ${CMAKE_DL_LIBS})
