# Solvers, judged by LAPACK's scaled residuals and on exact integers.

option(MATHDX_SOLVER_SWEEP "Also test 480 random solvers, which takes about ten minutes" OFF)

add_library(solver_harness STATIC case.cpp exact_batch.cpp matrices.cpp residuals.cpp)
target_link_libraries(solver_harness PUBLIC test_support)
target_compile_options(solver_harness PRIVATE -O1)

# Some solvers have too few threads on purpose.
set(solver_options OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path LIBRARIES solver_harness)
mathdx_add_program(solver-tests SOURCES solver_test.cu ${solver_options})
mathdx_add_device_test(solver-tests)

mathdx_add_program(more-solver-tests SOURCES more_solvers_test.cu fused_test.cu ${solver_options})
mathdx_add_device_test(more-solver-tests SLOW)

mathdx_add_program(fast-math-solver-tests SOURCES fast_math_test.cu
                   OPTIONS -Xarch_host -O0 -Xarch_device -ffast-math LIBRARIES test_support)
mathdx_add_device_test(fast-math-solver-tests SLOW)

# Only the simulator names a trap's cause.
mathdx_add_program(solver-traps SOURCES traps.cu ARCHITECTURES sm_90a)
function(add_solver_trap_tests expected)
  foreach(mistake IN LISTS ARGN)
    add_test(NAME trap.solver-${mistake} COMMAND $<TARGET_FILE:mathdx-sim> $<TARGET_FILE:solver-traps> ${mistake})
    set_tests_properties(trap.solver-${mistake} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
  endforeach()
endfunction()
add_solver_trap_tests("^no error" none x-is-b)
add_solver_trap_tests("trapped: the solution overlaps the right hand sides" x-shifted x-transposed)
add_solver_trap_tests("trapped: the size given to factor" negative-size large-size)
add_solver_trap_tests("trapped: these factors were replaced" replaced)
add_solver_trap_tests("trapped: a tensor given to a solver lies in the memory of its factors"
                      a-overlaps b-overlaps store-overlaps inverse-overlaps)

# Always built, so that it keeps up with the descriptor.
add_executable(solver-generator generate.cpp)
target_link_libraries(solver-generator PRIVATE mathdx-headers)
target_compile_options(solver-generator PRIVATE -O0)

if(MATHDX_SOLVER_SWEEP)
  set(seed 0)
  foreach(sm IN ITEMS sm_75 sm_80 sm_86 sm_90a)
    set(sources)
    foreach(file RANGE 1 10)
      math(EXPR seed "${seed} + 1")
      set(source ${CMAKE_CURRENT_BINARY_DIR}/seed_${seed}.cu)
      add_custom_command(OUTPUT ${source} COMMAND solver-generator ${sm} ${seed} 12 ${source} DEPENDS solver-generator)
      list(APPEND sources ${source})
    endforeach()
    mathdx_add_program(solver-sweep-${sm} SOURCES ${sources} ARCHITECTURES ${sm} ${solver_options})
    mathdx_add_device_test(solver-sweep-${sm} SLOW NAME solver-sweep ARCHITECTURES ${sm})
  endforeach()
endif()
