# mathdx-sim: the launcher, and the library that stands in for the CUDA runtime.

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
target_link_libraries(mathdx-sim-core PUBLIC mathdx-sim-support ${CMAKE_DL_LIBS})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(mathdx-sim-core PRIVATE -mavx2 -mfma -mbmi -mpopcnt)
endif()

# Every function of the toolkit's runtime is defined, so that one that is not simulated can say so.
find_file(MATHDX_RUNTIME_HEADER cuda_runtime_api.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(READ ${MATHDX_RUNTIME_HEADER} header)
string(REGEX MATCHALL "CUDARTAPI cuda[A-Za-z0-9_]+" functions "${header}")
list(TRANSFORM functions REPLACE "CUDARTAPI (.*)" "MATHDX_RUNTIME_FUNCTION(\\1)\n")
list(REMOVE_DUPLICATES functions)
string(JOIN "" functions ${functions})
file(CONFIGURE OUTPUT runtime_functions.inc CONTENT "${functions}")
# All work is done before a call returns, so per-thread default streams are the same functions.
string(REGEX MATCHALL "__CUDART_API_PT(DS|SZ)\\(cuda[A-Za-z0-9_]+" aliases "${header}")
list(TRANSFORM aliases REPLACE "__CUDART_API_PTDS\\((.*)" "\\1_ptds=\\1,\n")
list(TRANSFORM aliases REPLACE "__CUDART_API_PTSZ\\((.*)" "\\1_ptsz=\\1,\n")
string(JOIN "" aliases ${aliases} "__cudaLaunchKernel_ptsz=__cudaLaunchKernel,\n")
string(REGEX REPLACE "=([^,]*)," " = \\1;" aliases "${aliases}")
file(CONFIGURE OUTPUT aliases.ld CONTENT "${aliases}")

file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp)
add_library(mathdx-sim-runtime SHARED ${api_sources})
target_include_directories(mathdx-sim-runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(mathdx-sim-runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(mathdx-sim-runtime PRIVATE mathdx-sim-core)
target_compile_options(mathdx-sim-runtime PRIVATE -O1)
set_target_properties(mathdx-sim-runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Its definitions have no parameters, so it must not see the runtime's header.
set_source_files_properties(api/unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# With the runtime's own name inside, the loader does not look for the real one.
target_link_options(mathdx-sim-runtime PRIVATE LINKER:-soname,libcudart.so.13 LINKER:-z,defs
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map
                    ${CMAKE_CURRENT_BINARY_DIR}/aliases.ld)
set_target_properties(mathdx-sim-runtime PROPERTIES OUTPUT_NAME mathdx-sim NO_SONAME ON
                      LIBRARY_OUTPUT_DIRECTORY ${MATHDX_LIB_DIR}/mathdx)

add_executable(mathdx-sim launcher/main.cpp launcher/linkage.cpp)
target_link_libraries(mathdx-sim PRIVATE mathdx-sim-support)
set_target_properties(mathdx-sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${MATHDX_BIN_DIR})
add_dependencies(mathdx-sim mathdx-sim-runtime)
