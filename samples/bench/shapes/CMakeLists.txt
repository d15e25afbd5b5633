mathdx_add_program(shapes-harness OBJECT NO_PLUGIN EXCLUDE_FROM_ALL SOURCES arena.cu main.cpp options.cpp sweep.cpp
                   LIBRARIES mathdx-headers mathdx-gemm)
mathdx_command_line(shapes-harness options.cpp)
add_library(shapes-files OBJECT shape_set.cpp sweep_file.cpp)
target_link_libraries(shapes-files PUBLIC mathdx-host)

mathdx_add_program(mathdx-shapes-bench TUNED ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES}
                   SOURCES row_major_a.cu col_major_a.cu eight_bit.cu
                   LIBRARIES shapes-harness shapes-files bench-harness mathdx-gemm)
mathdx_add_device_test(mathdx-shapes-bench ARCHITECTURES ${MATHDX_BENCH_ARCHITECTURES} SIM_OPTIONS --sms 2 ARGS --smoke
                       SLOW)

add_executable(mathdx-fit-estimate fit.cpp)
target_link_libraries(mathdx-fit-estimate PRIVATE shapes-files)
