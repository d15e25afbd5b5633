# The harness is plain CUDA, so that the reference owes nothing to the code that it judges.
mathdx_add_program(bench-harness OBJECT NO_PLUGIN SOURCES harness/problem.cu harness/reference.cu harness/measure.cpp)
if(NOT MATHDX_CUBLAS)
  # That is enough for the demo in the simulator.
  target_sources(bench-harness PRIVATE harness/no_baselines.cpp)
  return()
endif()
target_sources(bench-harness PRIVATE harness/baselines.cpp)
target_link_libraries(bench-harness PUBLIC cublaslt-product CUDA::cublas)

set(MATHDX_BENCH_ARCHITECTURES sm_90a CACHE STRING "The architectures that the benchmark is built for")
set(MATHDX_BENCH_ROWS * CACHE STRING "The files of samples/bench/rows that are built, as patterns without .cu")
list(TRANSFORM MATHDX_BENCH_ROWS REPLACE "(.+)" "rows/\\1.cu" OUTPUT_VARIABLE patterns)
file(GLOB rows CONFIGURE_DEPENDS ${patterns})
mathdx_add_program(bench-main OBJECT NO_PLUGIN EXCLUDE_FROM_ALL SOURCES main.cpp options.cpp)
mathdx_command_line(bench-main options.cpp)
mathdx_add_program(mathdx-bench TUNED ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES} SOURCES ${rows}
                   LIBRARIES bench-main bench-harness)
mathdx_add_device_test(mathdx-bench ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES} SIM_OPTIONS --sms 2 ARGS --smoke
                       SLOW)

add_subdirectory(attention)
add_subdirectory(fft)
add_subdirectory(outputs)
add_subdirectory(python)
add_subdirectory(shapes)
add_subdirectory(small)
add_subdirectory(solve)
add_subdirectory(training)
add_subdirectory(views)

# The samples' rows again, through `mathdx lower` and nvcc.
set(MATHDX_BENCH_NVCC ${MATHDX_CUDA_ROOT}/bin/nvcc CACHE FILEPATH "The nvcc that builds mathdx-bench-nvcc")
set(objects)
foreach(row IN ITEMS epilogues gated grouped mlp ozaki scaled_fp8 tiny_batches)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/rows/${row}.cu)
  set(folders -I${PROJECT_BINARY_DIR}/include -I${PROJECT_SOURCE_DIR}/runtime -I${MATHDX_BOOST_INCLUDE})
  list(REMOVE_ITEM folders -I/usr/include)
  add_custom_command(OUTPUT nvcc-${row}.o DEPFILE nvcc-${row}.d DEPENDS mathdx-tool mathdx-primitives-header
                     COMMAND mathdx-tool lower ${source} -o nvcc-${row}.cu -- --cuda-gpu-arch=sm_90a ${folders}
                     COMMAND ${MATHDX_BENCH_NVCC} -std=c++20 --expt-relaxed-constexpr -O3 -Xptxas=--warn-on-spills
                             -gencode arch=compute_90a,code=sm_90a ${folders} -I${CMAKE_CURRENT_SOURCE_DIR}/rows
                             -MD -MF nvcc-${row}.d -c nvcc-${row}.cu -o nvcc-${row}.o
                     VERBATIM)
  list(APPEND objects ${CMAKE_CURRENT_BINARY_DIR}/nvcc-${row}.o)
endforeach()
mathdx_add_program(mathdx-bench-nvcc EXCLUDE_FROM_ALL SOURCES ${objects} LIBRARIES bench-main bench-harness)
