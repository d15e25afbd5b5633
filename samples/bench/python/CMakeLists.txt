# The C++ build of the kernel whose speed compare.py sets beside that of its Python build.
mathdx_add_program(mathdx-python-bench MODULE TUNED EXCLUDE_FROM_ALL ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES}
                   SOURCES linear.cu)
