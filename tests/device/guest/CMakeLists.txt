# How `launch` shares memory, graphs and multiprocessors with the rest of a program.
mathdx_add_program(guest-tests SOURCES kernels.cu graph_test.cpp multiprocessor_test.cpp workspace_test.cpp
                   OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path LIBRARIES guest_support pipeline_harness)
mathdx_add_device_test(guest-tests ARCHITECTURES sm_86 sm_90a SIM_OPTIONS --sms 6)

mathdx_add_program(tune-tests SOURCES tune_test.cu OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path
                   LIBRARIES guest_support pipeline_harness)
mathdx_add_device_test(tune-tests ARCHITECTURES sm_86 sm_90a SIM_OPTIONS --sms 6)
