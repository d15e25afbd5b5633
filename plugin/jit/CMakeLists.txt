# mathdx-jit, the compiler of the Python package: a static, device-only Clang with the plugin linked in.

cmake_path(GET MATHDX_CLANG_LIBRARY PARENT_PATH llvm_libraries)
set(archives Frontend Driver Options CodeGen Serialization Parse Sema Analysis AnalysisLifetimeSafety APINotes Edit AST
             ASTMatchers Lex Basic Support)
list(TRANSFORM archives REPLACE ".+" "${llvm_libraries}/libclang\\0.a")
# The linker takes only what is called, and so no target but NVPTX.
file(GLOB llvm_archives ${llvm_libraries}/libLLVM*.a)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mathdx-jit ${sources} link/no_polly.cpp)
mathdx_plugin_part(mathdx-jit)
target_include_directories(mathdx-jit PRIVATE ${PROJECT_SOURCE_DIR}/runtime/python/include)
target_compile_definitions(mathdx-jit PRIVATE MATHDX_VERSION="${PROJECT_VERSION}")
target_link_libraries(mathdx-jit PRIVATE mathdx-plugin-rules mathdx-plugin-frontend ${archives} ${llvm_archives}
                                         -l:libz.a -l:libzstd.a ${CMAKE_DL_LIBS})
# At a fixed address it starts with no relocations to apply.
target_link_options(mathdx-jit PRIVATE -fuse-ld=lld -no-pie -static-libstdc++ -static-libgcc
                                       LINKER:--gc-sections,--icf=all,--strip-debug)
set_target_properties(mathdx-jit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${MATHDX_LIB_DIR}/mathdx)

set(last_header ${MATHDX_LIB_DIR}/mathdx/sysroot/c/curand_mtgp32_kernel.h)
add_custom_command(
  OUTPUT ${last_header}
  COMMAND ${MATHDX_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/headers/collect.py ${MATHDX_LIB_DIR}/mathdx
          ${PROJECT_SOURCE_DIR}/include ${MATHDX_CUDA_ROOT} -- ${CMAKE_CXX_COMPILER} ${MATHDX_CUDA_FLAGS}
          -fplugin=${MATHDX_PLUGIN} -I${PROJECT_SOURCE_DIR}/include -idirafter ${MATHDX_BOOST_INCLUDE}
  DEPENDS headers/collect.py headers/wanted.cuh VERBATIM)
add_custom_target(mathdx-jit-headers DEPENDS ${last_header})
add_dependencies(mathdx-jit-headers mathdx-clang-plugin)
add_dependencies(mathdx-jit mathdx-jit-headers mathdx-primitives)
