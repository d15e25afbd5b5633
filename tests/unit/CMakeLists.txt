# Host tests of conversions, layouts, plans, schedules, traits and checks. None needs a GPU or the simulator.

mathdx_add_program(unit-tests SOURCES conversion_test.cpp divisor_test.cpp fft_plan_test.cpp layout_test.cpp
                           overlap_test.cpp placement_test.cpp plan_test.cpp schedule_test.cpp solve_plan_test.cpp
                           traits_test.cu view_checks_test.cpp
                   ARCHITECTURES sm_90a LIBRARIES test_support)
target_compile_options(unit-tests PRIVATE -O1)
add_test(NAME unit COMMAND unit-tests)
