add_library(pipeline_harness STATIC gemm_case.cpp)
target_link_libraries(pipeline_harness PUBLIC test_support mathdx-host)

file(GLOB sources CONFIGURE_DEPENDS *_test.cu)
mathdx_add_program(pipeline-tests SOURCES ${sources} triangle_order_test.cpp ../forms/ways.cpp
                   OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path LIBRARIES pipeline_harness)
target_include_directories(pipeline-tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
mathdx_add_device_test(pipeline-tests SIM_OPTIONS --sms 4 TIMEOUT 600)
