# Seeded random descriptors, each built for one architecture and checked against the reference.

option(MATHDX_WIDE_SWEEP "Also test over 1,000 random descriptors on the architectures that an H100 can run" OFF)

add_executable(sweep-generator generate.cpp)
target_link_libraries(sweep-generator PRIVATE mathdx-headers test_support)
target_compile_options(sweep-generator PRIVATE -O1)

# One program, with a source file of `count` descriptors for each seed that follows.
function(add_sweep name sm count)
  set(sources)
  foreach(seed IN LISTS ARGN)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${sm}_seed_${seed}.cu)
    add_custom_command(OUTPUT ${source} COMMAND sweep-generator ${sm} ${seed} ${count} ${source} DEPENDS sweep-generator)
    list(APPEND sources ${source})
  endforeach()
  # The plugin rightly warns of transpose_mode and of products that miss the tensor cores.
  mathdx_add_program(${name}-${sm} SOURCES ${sources} ARCHITECTURES ${sm}
                     OPTIONS -Xarch_host -O0 -Wno-user-defined-warnings LIBRARIES product_harness)
  set(label)
  if(NOT sm MATCHES "^sm_(80|90a)$")
    set(label SLOW)
  endif()
  mathdx_add_device_test(${name}-${sm} ${label} NAME ${name} ARCHITECTURES ${sm})
endfunction()

foreach(sm IN ITEMS sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120)
  add_sweep(sweep ${sm} 12 1)
endforeach()
add_sweep(sweep sm_90a 24 1)
add_sweep(large-sweep sm_90a 4 100)

if(MATHDX_WIDE_SWEEP)
  foreach(sm IN ITEMS sm_75 sm_80 sm_86 sm_89 sm_90)
    add_sweep(wide-sweep ${sm} 48 5 6 7)
  endforeach()
  add_sweep(wide-sweep sm_90a 48 2 3 4 5 6 7)
  add_sweep(wide-large-sweep sm_90a 40 101)
endif()
