# Outputs that lie in shards, flags that epilogues set, and ordered sums.
file(GLOB sources CONFIGURE_DEPENDS *_test.cu)
mathdx_add_program(outputs-tests SOURCES ../forms/ways.cpp ${sources}
                   OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path LIBRARIES guest_support pipeline_harness)
target_include_directories(outputs-tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
mathdx_add_device_test(outputs-tests SIM_OPTIONS --sms 8)

# With several GPUs the simulator runs streams at once, and checks what a flag orders between them.
add_test(NAME outputs-tests.streams COMMAND mathdx-sim --gpus 2 --arch sm_90a --sms 8 $<TARGET_FILE:outputs-tests>
                                            --gtest_filter=flags.*)

mathdx_add_program(output-traps SOURCES traps.cu ARCHITECTURES sm_90a OPTIONS -Xarch_host -O0)
function(add_output_trap mistake expected)
  add_test(NAME trap.${mistake} COMMAND mathdx-sim --arch sm_90a $<TARGET_FILE:output-traps> ${mistake})
  set_tests_properties(trap.${mistake} PROPERTIES PASS_REGULAR_EXPRESSION "trapped: ${expected}")
endfunction()
add_output_trap(few-flags "add to flags needs one column with a flag for each range")
add_output_trap(empty-range "add to flags needs .* of at least one row")
add_output_trap(sums-by-hand "an ordered view must .* come from launch")
add_output_trap(terms "an element of an ordered view got more than")
add_output_trap(terms-that-wrap "an element of an ordered view got more than")
