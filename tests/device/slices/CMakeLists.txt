# f64 products from i8 slices.
mathdx_add_program(slices-tests SOURCES kernels.cu tile_kernels.cu accuracy_test.cpp launch_test.cpp sliced_case.cpp tile_test.cpp
                   OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path TUNED LIBRARIES guest_support)
mathdx_add_device_test(slices-tests ARCHITECTURES sm_86 sm_90a SIM_OPTIONS --sms 4)
