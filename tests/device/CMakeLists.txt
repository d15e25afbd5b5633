# Tests that run kernels. The same binaries serve the simulator and a GPU.

add_library(product_harness STATIC harness/product_case.cpp)
target_link_libraries(product_harness PUBLIC test_support)

# sm_80 has no fp8 instruction, of which the plugin would warn.
set(tile_options OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path TUNED LIBRARIES product_harness)
mathdx_add_program(tile-tests
                   SOURCES accumulator_test.cu bodyless_test.cu chain_test.cu conversion_test.cu copy_test.cu
                           execute_test.cu functor_test.cu groups_test.cu launch_test.cu porting_test.cu
                           register_tensor_test.cu shared_memory_test.cu slice_test.cu sub_tile_test.cu threads_test.cu
                           triangle_test.cu vector_test.cu harness/checks_test.cpp
                   ${tile_options})
mathdx_add_device_test(tile-tests)

mathdx_add_program(type-tests SOURCES complex_product_test.cu complex_test.cu packed_test.cu precision_test.cu
                   ${tile_options})
mathdx_add_device_test(type-tests SLOW)

mathdx_add_program(unoptimised-tests SOURCES unoptimised_test.cu OPTIONS -O0 -g LIBRARIES product_harness)
mathdx_add_device_test(unoptimised-tests SLOW)

mathdx_add_program(sample-extremes SOURCES samples_test.cu OPTIONS -Xarch_host -O0 LIBRARIES test_support)
mathdx_add_device_test(sample-extremes SLOW)

# Only the simulator names a trap's cause.
mathdx_add_program(traps SOURCES traps.cu ARCHITECTURES sm_80 sm_90a)
function(add_trap_test mistake expected)
  add_test(NAME trap.${mistake} COMMAND $<TARGET_FILE:mathdx-sim> $<TARGET_FILE:traps> ${mistake})
  set_tests_properties(trap.${mistake} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()
add_trap_test(none "^no error")
add_trap_test(threads "trapped: the block has fewer threads")
add_trap_test(memory "trapped: the launch has less dynamic shared memory")
add_trap_test(leading-dimension "trapped: a leading dimension")
add_trap_test(alignment "trapped: an operand is not in shared memory or not aligned")
add_trap_test(decreasing-offsets "trapped: the row offsets of a grouped matrix")
add_trap_test(last-offset "trapped: the row offsets of a grouped matrix")
add_trap_test(column-offsets "trapped: the offsets of groups along k")
add_trap_test(flag "trapped: a flag did not reach its value")
add_trap_test(beyond-queue "trapped: a queue was pushed when full or read when empty")
add_trap_test(cluster "trapped: the blocks of a cluster pushed different tiles")
add_trap_test(tiles "trapped: block tiles was given more than")
add_trap_test(join-by-hand "trapped: partial results must come from launch")
add_trap_test(join-result "trapped: a join names a result or a part")
add_trap_test(join-twice "trapped: the parts of a join share a number")
add_trap_test(join-edges "trapped: the parts of a join .* their edges")

add_subdirectory(kernels)
add_subdirectory(sweep)
add_subdirectory(solve)
add_subdirectory(fft)
add_subdirectory(pipeline)
add_subdirectory(guest)
add_subdirectory(forms)
add_subdirectory(slices)
add_subdirectory(views)
add_subdirectory(outputs)
add_subdirectory(attention)
add_subdirectory(queues)
