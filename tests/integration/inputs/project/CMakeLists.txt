# A user's project. It finds an installed mathdx-clang, or fetches it from REPOSITORY.
cmake_minimum_required(VERSION 3.25)
project(app CUDA)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(mathdx-clang GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${REVISION})
  FetchContent_MakeAvailable(mathdx-clang)
else()
  find_package(mathdx-clang 0.1 REQUIRED)
endif()

add_executable(app linear.cu)
target_link_libraries(app PRIVATE mathdx-clang::mathdx)
mathdx_lower(app)
