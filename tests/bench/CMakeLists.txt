# The harness is plain CUDA, so that the reference owes nothing to the code that it judges.
mathdx_add_program(bench-harness OBJECT NO_PLUGIN LIBRARIES CUDA::cublas CUDA::cublasLt
                   SOURCES harness/problem.cu harness/reference.cu harness/peers.cpp harness/timing.cpp
                           harness/measure.cpp)
set(harness bench-harness CUDA::cublas CUDA::cublasLt)

mathdx_add_program(bench-harness-test NO_PLUGIN ARCHITECTURES sm_90a SOURCES harness_test.cu
                   OPTIONS -Xarch_host -O0 LIBRARIES ${harness} GTest::gtest_main)
mathdx_add_device_test(bench-harness-test ARCHITECTURES sm_90a SIM_OPTIONS --sms 1)

mathdx_add_program(mathdx-demo SOURCES demo.cu LIBRARIES ${harness})
mathdx_add_device_test(mathdx-demo ARCHITECTURES sm_90a)

set(MATHDX_BENCH_ARCHITECTURES sm_90a CACHE STRING "The architectures that the benchmark is built for")
set(MATHDX_BENCH_ROWS * CACHE STRING "The files of tests/bench/rows that are built, as patterns without .cu")
list(TRANSFORM MATHDX_BENCH_ROWS REPLACE "(.+)" "rows/\\1.cu" OUTPUT_VARIABLE patterns)
file(GLOB rows CONFIGURE_DEPENDS ${patterns})
mathdx_add_program(bench-main OBJECT NO_PLUGIN SOURCES main.cpp)
mathdx_add_program(mathdx-bench TUNED ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES} SOURCES ${rows}
                   LIBRARIES bench-main ${harness})
mathdx_add_device_test(mathdx-bench ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES} SIM_OPTIONS --sms 2 ARGS --smoke)
