# The parts that need no Clang, which the unit tests use too.
add_library(mathdx-plugin-rules OBJECT product/advice.cpp product/keys.cpp)

add_library(mathdx-plugin-frontend OBJECT
  action.cpp consumer.cpp session.cpp
  attribute/arguments.cpp attribute/attribute.cpp attribute/inject.cpp attribute/recovery.cpp attribute/tokens.cpp
  checks/deprecated.cpp checks/launch_bounds.cpp checks/misuse.cpp checks/signature.cpp
  product/answers.cpp product/function.cpp product/resolve.cpp product/spelling.cpp product/validate.cpp
  product/values.cpp
  support/library.cpp support/reporter.cpp support/target.cpp)
target_precompile_headers(mathdx-plugin-frontend PRIVATE support/clang.hpp)

add_library(mathdx-plugin-link OBJECT link/primitives.cpp)

foreach(part IN ITEMS mathdx-plugin-rules mathdx-plugin-frontend mathdx-plugin-link)
  target_include_directories(${part} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${part} PUBLIC mathdx-headers mathdx-llvm-headers)
  # The plugin's own running time is lost in Clang's, so it is built for a short build.
  target_compile_options(${part} PRIVATE -O0 -fno-exceptions)
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
endforeach()
target_compile_options(mathdx-plugin-rules PRIVATE -O1)

# Clang's symbols come from the process that loads the plugin.
add_library(mathdx-clang-plugin MODULE)
target_link_libraries(mathdx-clang-plugin PRIVATE mathdx-plugin-rules mathdx-plugin-frontend mathdx-plugin-link
                                                  ${CMAKE_DL_LIBS})
set_target_properties(mathdx-clang-plugin PROPERTIES PREFIX "" OUTPUT_NAME mathdx-clang
                                                     LIBRARY_OUTPUT_DIRECTORY ${MATHDX_LIB_DIR})
