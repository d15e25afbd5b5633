# f64 products from i8 slices.
mathdx_add_program(slices-tests SOURCES kernels.cu tile_kernels.cu accuracy_test.cpp launch_test.cpp sliced_case.cpp tile_test.cpp
                   OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path TUNED LIBRARIES guest_support)
mathdx_add_device_test(slices-tests ARCHITECTURES sm_86 sm_90a SIM_OPTIONS --sms 4 SLOW)

# A program of its own, or the linker could take its inline functions from the other's objects.
mathdx_add_program(fast-math-tests SOURCES fast_math_test.cu sliced_case.cpp ARCHITECTURES sm_90a
                   OPTIONS -Xarch_host -O0 -Xarch_device -ffast-math LIBRARIES guest_support)
mathdx_add_device_test(fast-math-tests ARCHITECTURES sm_90a SIM_OPTIONS --sms 4)
