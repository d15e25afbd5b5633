# Every sample of SAMPLES, built as a user of nvcc would.
cmake_minimum_required(VERSION 3.25)
project(samples CUDA)
find_package(mathdx-clang REQUIRED)

file(GLOB sources ${SAMPLES}/*.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(sample-${name} ${source})
  target_link_libraries(sample-${name} PRIVATE mathdx-clang::mathdx)
  # 20208 is about long double, which only a reference on the host uses.
  target_compile_options(sample-${name} PRIVATE -Werror=all-warnings -diag-suppress=20208)
  mathdx_lower(sample-${name})
endforeach()
