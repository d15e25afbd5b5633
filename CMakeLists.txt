cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/subproject.cmake)
  return()
endif()

if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++)
endif()
project(mathdx-clang VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A Clang plugin and runtime for matrix products inside CUDA kernels")

option(MATHDX_BUILD_TESTS "Build the tests, the samples and the benchmark" ON)
option(MATHDX_WERROR "Treat warnings, and spills in tuned kernels, as errors" ${MATHDX_BUILD_TESTS})

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(dependencies)
include(settings)
include(cuda_program)

set(parts plugin runtime/primitives runtime/host runtime/simulator)
foreach(part IN LISTS parts)
  add_subdirectory(${part})
endforeach()
add_custom_target(mathdx-compiler)
add_dependencies(mathdx-compiler mathdx-clang-plugin mathdx-primitives mathdx-host)
add_custom_target(mathdx-clang)
add_dependencies(mathdx-clang mathdx-compiler mathdx-sim)
include(package)

if(MATHDX_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(samples)
endif()
