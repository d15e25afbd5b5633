# FFTs, against transforms in long double.

option(MATHDX_WIDE_FFT_SWEEP "Also test 800 random descriptors of FFTs" OFF)

add_library(fft_harness STATIC fft_case.cpp reference.cpp)
target_link_libraries(fft_harness PUBLIC test_support)

# The plugin rightly warns of the sizes that take Bluestein's method.
set(fft_options OPTIONS -Xarch_host -O0 -fplugin-arg-mathdx-no-slow-path LIBRARIES fft_harness)

mathdx_add_program(fft-tests SOURCES sizes_test.cu ${fft_options})
mathdx_add_device_test(fft-tests)

mathdx_add_program(fft-use-tests SOURCES plans_test.cu products_test.cu results_test.cu sources_test.cu ${fft_options})
mathdx_add_device_test(fft-use-tests SLOW)

add_executable(fft-sweep-generator EXCLUDE_FROM_ALL generate_sweep.cpp)
target_link_libraries(fft-sweep-generator PRIVATE mathdx-headers)
target_compile_options(fft-sweep-generator PRIVATE -O1)

# One program, with a source file of `count` descriptors for each seed that follows.
function(add_fft_sweep name sm count)
  set(sources)
  foreach(seed IN LISTS ARGN)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${sm}_seed_${seed}.cu)
    add_custom_command(OUTPUT ${source} COMMAND fft-sweep-generator ${sm} ${seed} ${count} ${source}
                       DEPENDS fft-sweep-generator)
    list(APPEND sources ${source})
  endforeach()
  mathdx_add_program(${name}-${sm} SOURCES ${sources} ARCHITECTURES ${sm} ${fft_options})
  mathdx_add_device_test(${name}-${sm} SLOW NAME ${name} ARCHITECTURES ${sm})
endfunction()

add_fft_sweep(fft-sweep sm_75 12 1)

if(MATHDX_WIDE_FFT_SWEEP)
  foreach(sm IN ITEMS sm_75 sm_80 sm_86 sm_90a)
    add_fft_sweep(wide-fft-sweep ${sm} 100 2 3)
  endforeach()
endif()
