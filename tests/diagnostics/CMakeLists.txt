# The plugin and the mathdx program, as lit tests. Each file is a test of CTest's, so that they share the cores with the rest.

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cu *.test)
list(FILTER tests EXCLUDE REGEX "^Inputs/")
foreach(test IN LISTS tests)
  cmake_path(REMOVE_EXTENSION test OUTPUT_VARIABLE name)
  string(REPLACE "/" "." name ${name})
  add_test(NAME diagnostics.${name}
           COMMAND ${Python3_EXECUTABLE} ${MATHDX_LIT} --verbose ${CMAKE_CURRENT_BINARY_DIR}/${test})
  set_tests_properties(diagnostics.${name} PROPERTIES LABELS diagnostics TIMEOUT 300)
endforeach()
