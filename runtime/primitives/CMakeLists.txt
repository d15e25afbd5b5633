# One bitcode file serves every architecture: a kernel links only the primitives that its own target calls.

add_executable(mathdx-generate-primitives generate_matrix_primitives.cpp)
target_link_libraries(mathdx-generate-primitives PRIVATE mathdx-headers)
add_custom_command(OUTPUT matrix.cu COMMAND mathdx-generate-primitives matrix.cu DEPENDS mathdx-generate-primitives)

file(GLOB sources CONFIGURE_DEPENDS *.cu)
set(modules)
foreach(source IN LISTS sources ITEMS ${CMAKE_CURRENT_BINARY_DIR}/matrix.cu)
  cmake_path(GET source STEM name)
  add_custom_command(
    OUTPUT ${name}.bc
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -O1 -Wall -Wextra $<$<BOOL:${MATHDX_WERROR}>:-Werror> ${MATHDX_CUDA_FLAGS}
            --cuda-device-only --cuda-gpu-arch=sm_90a -nocudalib -nocudainc -Xclang -target-feature -Xclang +ptx80
            -Wno-unused-command-line-argument -I${PROJECT_SOURCE_DIR}/include -I${CMAKE_CURRENT_SOURCE_DIR}
            -emit-llvm -c ${source} -o ${name}.bc
    DEPENDS ${source} primitive.hpp ${PROJECT_SOURCE_DIR}/include/mathdx/ptx/primitives.hpp
            ${PROJECT_SOURCE_DIR}/include/mathdx/core/version.hpp
    VERBATIM COMMAND_EXPAND_LISTS)
  list(APPEND modules ${name}.bc)
endforeach()

add_custom_command(OUTPUT ${MATHDX_PRIMITIVES} COMMAND ${MATHDX_LLVM_BIN}/llvm-link ${modules} -o ${MATHDX_PRIMITIVES}
                   DEPENDS ${modules} VERBATIM)
add_custom_target(mathdx-primitives ALL DEPENDS ${MATHDX_PRIMITIVES})
