mathdx_add_program(mathdx-solve-bench MODULE TUNED EXCLUDE_FROM_ALL ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES}
                   SOURCES ours.cu)
