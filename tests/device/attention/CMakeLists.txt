add_library(attention_harness STATIC attention_case.cpp)
target_link_libraries(attention_harness PUBLIC test_support mathdx-host)

# The tiles for sm_90a spill a little elsewhere, and so do the gradients of a head of 256.
set(options OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-spill)
file(GLOB sources CONFIGURE_DEPENDS *_test.cu)
mathdx_add_program(attention-tests SOURCES ${sources} ${options}
                   LIBRARIES attention_harness guest_support)
mathdx_add_device_test(attention-tests SIM_OPTIONS --sms 4 SLOW)

# sm_80 has no fp8 instruction.
mathdx_add_program(fp8-attention-tests ARCHITECTURES sm_89 sm_90a SOURCES forward_fp8.cu ${options}
                   LIBRARIES attention_harness)
mathdx_add_device_test(fp8-attention-tests ARCHITECTURES sm_89 sm_90a SIM_OPTIONS --sms 4 SLOW)

# A GPU with more shared memory than sm_86 runs this program's PTX.
mathdx_add_program(small-target-attention-tests ARCHITECTURES sm_86 SOURCES small_target.cu ${options}
                   LIBRARIES attention_harness)
mathdx_add_device_test(small-target-attention-tests ARCHITECTURES sm_86 sm_90a SIM_OPTIONS --sms 4 SLOW)
