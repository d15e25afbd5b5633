mathdx_add_program(small-harness OBJECT NO_PLUGIN EXCLUDE_FROM_ALL SOURCES batch.cu main.cpp)

# A few cases, which are quick to build.
mathdx_add_program(small-bench-test ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES} SOURCES ours.cu no_peer.cpp
                   OPTIONS -DSMALL_CASES=0x1901080 LIBRARIES small-harness bench-harness)
mathdx_add_device_test(small-bench-test ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES} SIM_OPTIONS --sms 2 ARGS --smoke
                       SLOW)

set(MATHDX_CUBLASDX_ROOT "" CACHE PATH "The folder nvidia/mathdx of NVIDIA's wheel, for mathdx-small-bench's peer")
set(MATHDX_SMALL_SEED 1 CACHE STRING "Draws half of mathdx-small-bench's products")
set(peer no_peer.cpp)
if(MATHDX_CUBLASDX_ROOT)
  set(peer ${CMAKE_CURRENT_BINARY_DIR}/peer.o)
  add_custom_command(OUTPUT ${peer} DEPENDS peer.cu cases.hpp
                     COMMAND ${MATHDX_CUDA_ROOT}/bin/nvcc -std=c++20 --expt-relaxed-constexpr -O3 -w -arch=sm_90
                             -I${MATHDX_CUBLASDX_ROOT}/include -I${MATHDX_CUBLASDX_ROOT}/external/cutlass/include
                             -DSMALL_SEED=${MATHDX_SMALL_SEED} -c ${CMAKE_CURRENT_SOURCE_DIR}/peer.cu -o ${peer}
                     VERBATIM)
endif()
mathdx_add_program(mathdx-small-bench EXCLUDE_FROM_ALL ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES}
                   SOURCES ours.cu ${peer} LIBRARIES small-harness bench-harness)
target_compile_definitions(small-harness PUBLIC SMALL_SEED=${MATHDX_SMALL_SEED})
