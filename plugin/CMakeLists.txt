# The plugin sees every token and declaration of a user's file, so it is optimised, but lightly, for a short build. Each
# part is one unit, because parsing Clang's headers takes longer than compiling any of its files.
function(mathdx_plugin_part target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/plugin)
  target_link_libraries(${target} PUBLIC mathdx-headers mathdx-llvm-headers)
  target_compile_options(${target} PRIVATE -O1 -fno-exceptions -fPIC -fvisibility-inlines-hidden)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# The parts that need no Clang, which the unit tests use too.
add_library(mathdx-plugin-rules OBJECT families/fault_text.cpp families/matmul/advice.cpp families/matmul/explanation.cpp)

add_library(mathdx-plugin-frontend OBJECT
  frontend/action.cpp frontend/consumer.cpp model/session.cpp base/version.cpp
  families/table.cpp families/swizzle_figure.cpp families/owners_figure.cpp families/queue/family.cpp
  families/solve/family.cpp families/fft/family.cpp
  families/matmul/deprecated.cpp families/matmul/family.cpp families/matmul/figures.cpp
  families/matmul/facts.cpp families/matmul/signature.cpp families/matmul/slow_path.cpp
  model/key_reading.cpp model/leaves.cpp model/placement.cpp
  model/body_facts.cpp model/call_graph.cpp model/intrinsics.cpp model/parameter_flow.cpp model/register_types.cpp
  model/hidden_writes.cpp model/reductions.cpp model/step_order.cpp model/tile_stores.cpp
  frontend/device_code.cpp frontend/inlining.cpp
  frontend/annotations.cpp frontend/link/kernel_directives.cpp
  frontend/attribute_names.cpp
  frontend/arguments.cpp frontend/attribute.cpp frontend/inject.cpp frontend/recovery.cpp frontend/tokens.cpp
  checks/copy_alignment.cpp checks/launch.cpp checks/launch_bounds.cpp checks/static_shared.cpp frontend/misuse.cpp
  frontend/link/early_exit.cpp frontend/link/fresh_copies.cpp frontend/link/early_start.cpp
  frontend/link/primitives.cpp frontend/link/role_copies.cpp frontend/link/traps.cpp
  frontend/link/late_fatbin.cpp frontend/link/ptxas_notes.cpp frontend/link/user_lines.cpp checks/slow_build.cpp
  frontend/answers.cpp frontend/function.cpp frontend/resolve.cpp model/spelling.cpp families/validate.cpp
  model/labels.cpp model/values.cpp
  frontend/backtrace_filter.cpp model/calls.cpp base/library.cpp base/reporter.cpp base/target.cpp)

# The model of a kernel, and the checks that read it.
target_sources(mathdx-plugin-frontend PRIVATE
  model/arrivals.cpp model/changes.cpp model/hazards.cpp model/kernel.cpp model/kernel_reader.cpp model/operations.cpp
  model/product_facts.cpp model/reach.cpp model/read_call.cpp model/read_expression.cpp model/terms.cpp
  model/origins.cpp model/rounds.cpp model/thread_indexing.cpp model/thread_values.cpp
  checks/epilogue_product.cpp checks/partial_reduction.cpp checks/partial_total.cpp checks/slow_edge.cpp
  checks/divergent_call.cpp checks/divergent_cluster.cpp checks/epilogue_barrier.cpp checks/epilogue_thread.cpp
  checks/kernels.cpp checks/lost_edge.cpp checks/memory_claim.cpp checks/missing_barrier.cpp checks/missing_wait.cpp
  checks/pipeline_argument.cpp checks/reduction_buffer.cpp checks/repeated_split.cpp checks/slow_call.cpp
  checks/element_barrier.cpp checks/local_operand.cpp checks/ordered_flag.cpp checks/queue_depth.cpp
  checks/producer_thread.cpp checks/producer_value.cpp
  checks/replaced_factors.cpp checks/unfinished_product.cpp checks/unplaced.cpp)

mathdx_plugin_part(mathdx-plugin-rules)
mathdx_plugin_part(mathdx-plugin-frontend)

# Clang's symbols come from the process that loads the plugin.
add_library(mathdx-plugin MODULE)
target_link_libraries(mathdx-plugin PRIVATE mathdx-plugin-rules mathdx-plugin-frontend ${CMAKE_DL_LIBS})
set_target_properties(mathdx-plugin PROPERTIES PREFIX "" OUTPUT_NAME plugin
                                               LIBRARY_OUTPUT_DIRECTORY ${MATHDX_LIB_DIR}/mathdx)

# What users' flags name: the plugin's loader, and the stand-in for ptxas.
add_library(mathdx-clang-plugin MODULE loader/loader.cpp)
target_link_libraries(mathdx-clang-plugin PRIVATE mathdx-llvm-headers ${CMAKE_DL_LIBS})
target_compile_definitions(mathdx-clang-plugin PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
add_dependencies(mathdx-clang-plugin mathdx-plugin)
set_target_properties(mathdx-clang-plugin PROPERTIES PREFIX "" OUTPUT_NAME mathdx-clang
                      LIBRARY_OUTPUT_DIRECTORY ${MATHDX_LIB_DIR} LINK_DEPENDS $<TARGET_FILE:mathdx-plugin>)
configure_file(loader/ptxas.sh ${MATHDX_LIB_DIR}/mathdx/ptxas COPYONLY)

add_subdirectory(tool)
