mathdx_add_program(bench-harness-test NO_PLUGIN ARCHITECTURES sm_90a SOURCES harness_test.cu
                   OPTIONS -Xarch_host -O0 LIBRARIES bench-harness GTest::gtest_main)
target_include_directories(bench-harness-test PRIVATE ${PROJECT_SOURCE_DIR}/samples)
mathdx_add_device_test(bench-harness-test ARCHITECTURES sm_90a SIM_OPTIONS --sms 1)
