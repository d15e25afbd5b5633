# Finds the CUDA toolkit and the flags that Clang needs for it. The project and its installed package share this file.

# Sets MATHDX_CUDA_ROOT and MATHDX_CUDA_FLAGS and defines the CUDA:: targets, or says what is wrong in MATHDX_FAULT.
macro(mathdx_find_cuda_toolkit)
  find_package(CUDAToolkit QUIET)
  if(NOT CUDAToolkit_FOUND)
    set(MATHDX_FAULT "mathdx-clang needs the CUDA 13 toolkit and found none. Set CUDAToolkit_ROOT to its folder.")
  elseif(NOT CUDAToolkit_VERSION_MAJOR EQUAL 13)
    string(CONCAT MATHDX_FAULT "mathdx-clang needs the CUDA 13 toolkit, but found ${CUDAToolkit_VERSION} in "
                  "${CUDAToolkit_BIN_DIR}. Configure a new build folder with CUDAToolkit_ROOT set to CUDA 13.")
  else()
    cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH MATHDX_CUDA_ROOT)
    set(MATHDX_CUDA_FLAGS --cuda-path=${MATHDX_CUDA_ROOT} -Wno-unknown-cuda-version
                          -isystem${MATHDX_CUDA_ROOT}/include/cccl)
  endif()
endmacro()

# The simulator reads a program's embedded PTX.
set(MATHDX_SIMULATOR_FLAGS --cuda-include-ptx=all -Xcuda-fatbinary --compress=false)
