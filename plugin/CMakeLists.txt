# The plugin's own running time is lost in Clang's, so it is built for a short build: unoptimised, and with each part as
# one unit, because parsing Clang's headers takes longer than compiling any of its files.
function(mathdx_plugin_part target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/plugin)
  target_link_libraries(${target} PUBLIC mathdx-headers mathdx-llvm-headers)
  target_compile_options(${target} PRIVATE -O0 -fno-exceptions -fPIC -fvisibility-inlines-hidden)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# The parts that need no Clang, which the unit tests use too.
add_library(mathdx-plugin-rules OBJECT product/advice.cpp product/explanation.cpp product/keys.cpp)

add_library(mathdx-plugin-frontend OBJECT
  action.cpp consumer.cpp session.cpp version.cpp
  annotations/annotations.cpp annotations/kernel_directives.cpp
  attribute/arguments.cpp attribute/attribute.cpp attribute/inject.cpp attribute/recovery.cpp attribute/tokens.cpp
  checks/copy_alignment.cpp checks/deprecated.cpp checks/divergent_call.cpp checks/epilogue_barrier.cpp
  checks/launch.cpp checks/launch_bounds.cpp checks/misuse.cpp checks/plan_remark.cpp checks/reserved_memory.cpp
  checks/shared_hazards.cpp checks/signature.cpp checks/slow_path.cpp checks/static_shared.cpp checks/thread_values.cpp
  checks/unfinished_product.cpp
  link/early_start.cpp link/primitives.cpp link/user_lines.cpp
  product/answers.cpp product/function.cpp product/resolve.cpp product/spelling.cpp product/validate.cpp
  product/values.cpp
  support/backtrace_filter.cpp support/calls.cpp support/library.cpp support/reporter.cpp support/target.cpp)

mathdx_plugin_part(mathdx-plugin-rules)
mathdx_plugin_part(mathdx-plugin-frontend)
target_compile_options(mathdx-plugin-rules PRIVATE -O1)

# Clang's symbols come from the process that loads the plugin.
add_library(mathdx-clang-plugin MODULE)
target_link_libraries(mathdx-clang-plugin PRIVATE mathdx-plugin-rules mathdx-plugin-frontend ${CMAKE_DL_LIBS})
set_target_properties(mathdx-clang-plugin PROPERTIES PREFIX "" OUTPUT_NAME mathdx-clang
                                                     LIBRARY_OUTPUT_DIRECTORY ${MATHDX_LIB_DIR})

add_subdirectory(tool)
