file(GLOB sources CONFIGURE_DEPENDS *.cu)
mathdx_add_program(mathdx-attention-bench MODULE TUNED EXCLUDE_FROM_ALL ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES}
                   SOURCES ${sources})
