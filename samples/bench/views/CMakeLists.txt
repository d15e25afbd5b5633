set(MATHDX_BENCH_VIEWS * CACHE STRING "The files of samples/bench/views that are built, as patterns without .cu")
list(TRANSFORM MATHDX_BENCH_VIEWS APPEND .cu OUTPUT_VARIABLE patterns)
file(GLOB families CONFIGURE_DEPENDS ${patterns})
mathdx_add_program(mathdx-views-bench MODULE TUNED EXCLUDE_FROM_ALL ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES}
                   SOURCES ${families})
