add_library(attention_harness STATIC attention_case.cpp)
target_link_libraries(attention_harness PUBLIC test_support mathdx-host)

file(GLOB sources CONFIGURE_DEPENDS *_test.cu)
mathdx_add_program(attention-tests SOURCES ${sources} OPTIONS -Xarch_host -O0 LIBRARIES attention_harness)
mathdx_add_device_test(attention-tests SIM_OPTIONS --sms 4 SLOW)

# sm_80 has no fp8 instruction.
mathdx_add_program(fp8-attention-tests ARCHITECTURES sm_89 sm_90a SOURCES forward_fp8.cu OPTIONS -Xarch_host -O0
                   LIBRARIES attention_harness)
mathdx_add_device_test(fp8-attention-tests ARCHITECTURES sm_89 sm_90a SIM_OPTIONS --sms 4 SLOW)
