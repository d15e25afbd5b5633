# Queues with an attribute of their own, and what else a kernel with its own loop needs.
# sm_89 stands for sm_80, and has fp8 besides.
file(GLOB sources CONFIGURE_DEPENDS *_test.cu)
mathdx_add_program(queue-tests SOURCES requests.cpp ../views/model.cpp ${sources}
                   ARCHITECTURES sm_89 sm_90a OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path
                   LIBRARIES pipeline_harness)
mathdx_add_device_test(queue-tests SLOW ARCHITECTURES sm_89 sm_90a SIM_OPTIONS --sms 4)
