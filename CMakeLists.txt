cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++)
endif()
project(mathdx-clang VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A Clang plugin and runtime for matrix products inside CUDA kernels")

option(MATHDX_BUILD_TESTS "Build the tests, the samples and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(MATHDX_WERROR "Treat warnings, and spills in tuned kernels, as errors" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(dependencies)
include(settings)
include(cuda_program)

foreach(part IN ITEMS plugin runtime/primitives runtime/host runtime/simulator)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
include(package)

if(MATHDX_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(samples)
endif()
