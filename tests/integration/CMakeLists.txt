# The product as other people's builds and tools meet it. What is in slow/ builds whole projects or many programs.

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.test)
foreach(test IN LISTS tests)
  cmake_path(GET test STEM name)
  cmake_path(GET test PARENT_PATH folder)
  add_test(NAME integration.${name}
           COMMAND ${Python3_EXECUTABLE} ${MATHDX_LIT} --verbose ${CMAKE_CURRENT_BINARY_DIR}/${test})
  set_tests_properties(integration.${name} PROPERTIES LABELS "integration;${folder}" TIMEOUT 1200
                                                      SKIP_REGULAR_EXPRESSION "UNSUPPORTED: ")
endforeach()
# Started first, or one of them would end up running alone.
set_tests_properties(integration.fetch_content integration.nvcc_samples integration.stock_machine integration.wheel
                     PROPERTIES COST 1000)
