# Every .cu file here is a program that checks its own result.

file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  mathdx_add_program(sample-${name} SOURCES ${source})
  mathdx_add_device_test(sample-${name})
endforeach()

add_subdirectory(bench)
add_subdirectory(demo)
