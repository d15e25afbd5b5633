# Pipelines with no tile, in every way that a launch could choose.
mathdx_add_program(forms-tests
                   SOURCES ways.cpp epilogue_test.cu grouped_test.cu invariance_test.cu launch_test.cu product_test.cu
                           stream_order_test.cu
                   OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path LIBRARIES guest_support pipeline_harness)
target_include_directories(forms-tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
mathdx_add_device_test(forms-tests SIM_OPTIONS --sms 8 TIMEOUT 600 SLOW)
