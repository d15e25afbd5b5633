# Finds Clang's and LLVM's development files, Boost and the CUDA toolkit.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "mathdx-clang is built by Clang 22, but the C++ compiler is ${CMAKE_CXX_COMPILER_ID} "
                      "${CMAKE_CXX_COMPILER_VERSION}. Configure a new build folder with -DCMAKE_CXX_COMPILER=clang++-22.")
endif()

# The plugin must match the compiler that loads it, so everything comes from that compiler's own prefix.
file(REAL_PATH ${CMAKE_CXX_COMPILER} llvm_root)
cmake_path(GET llvm_root PARENT_PATH MATHDX_LLVM_BIN)
cmake_path(GET MATHDX_LLVM_BIN PARENT_PATH llvm_root)
find_path(MATHDX_LLVM_INCLUDE clang/Frontend/FrontendPluginRegistry.h PATHS ${llvm_root}/include NO_DEFAULT_PATH)
find_library(MATHDX_LLVM_LIBRARY NAMES LLVM-22 LLVM PATHS ${llvm_root}/lib NO_DEFAULT_PATH)
find_library(MATHDX_CLANG_LIBRARY NAMES clang-cpp clang-cpp22 PATHS ${llvm_root}/lib NO_DEFAULT_PATH)
if(NOT MATHDX_LLVM_INCLUDE OR NOT MATHDX_CLANG_LIBRARY OR NOT MATHDX_LLVM_LIBRARY)
  message(FATAL_ERROR "Clang 22's development files are not in ${llvm_root}. "
                      "Install libclang-22-dev, libclang-cpp22-dev and llvm-22-dev.")
endif()

add_library(mathdx-llvm-headers INTERFACE)
target_include_directories(mathdx-llvm-headers SYSTEM INTERFACE ${MATHDX_LLVM_INCLUDE})
add_library(mathdx-llvm INTERFACE)
target_link_libraries(mathdx-llvm INTERFACE mathdx-llvm-headers ${MATHDX_LLVM_LIBRARY})

find_path(MATHDX_BOOST_INCLUDE boost/pfr/core.hpp)
if(NOT MATHDX_BOOST_INCLUDE)
  message(FATAL_ERROR "Boost.PFR was not found. Install Boost 1.81 or later, or set MATHDX_BOOST_INCLUDE.")
endif()

include(cuda_toolkit)
mathdx_find_cuda_toolkit()
if(MATHDX_FAULT)
  message(FATAL_ERROR "${MATHDX_FAULT}")
endif()

add_library(mathdx-headers INTERFACE)
target_include_directories(mathdx-headers INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(mathdx-headers SYSTEM INTERFACE ${MATHDX_BOOST_INCLUDE})
