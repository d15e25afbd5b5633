# Tests that run kernels. The same binaries serve the simulator and a GPU.

add_library(product_harness STATIC harness/product_case.cpp)
target_link_libraries(product_harness PUBLIC test_support)

# sm_80 has no fp8 instruction, of which the plugin would warn.
mathdx_add_program(tile-tests
                   SOURCES accumulator_test.cu bodyless_test.cu chain_test.cu conversion_test.cu copy_test.cu
                           execute_test.cu functor_test.cu launch_test.cu precision_test.cu shared_memory_test.cu
                           threads_test.cu vector_test.cu
                   OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path TUNED LIBRARIES product_harness)
mathdx_add_device_test(tile-tests)

mathdx_add_program(unoptimised-tests SOURCES unoptimised_test.cu OPTIONS -O0 -g LIBRARIES product_harness)
mathdx_add_device_test(unoptimised-tests)

add_subdirectory(sweep)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/pipeline/CMakeLists.txt)
  add_subdirectory(pipeline)
endif()
