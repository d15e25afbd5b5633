# The primitives as source, which a lowered file includes.

file(GLOB primitive_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/primitives/*.cu)
list(PREPEND primitive_sources ${PROJECT_SOURCE_DIR}/runtime/primitives/primitive.hpp)
set(header ${PROJECT_BINARY_DIR}/include/mathdx-generated/primitives.cuh)
add_custom_command(OUTPUT ${header}
                   COMMAND mathdx-generate-primitives matrix_primitives.cu
                   COMMAND ${CMAKE_COMMAND} "-DSOURCES=${primitive_sources};matrix_primitives.cu" -DOUTPUT=${header}
                           -P ${CMAKE_CURRENT_LIST_DIR}/join_primitives.cmake
                   DEPENDS mathdx-generate-primitives ${primitive_sources} ${CMAKE_CURRENT_LIST_DIR}/join_primitives.cmake
                   VERBATIM)
add_custom_target(mathdx-primitives-header ALL DEPENDS ${header})
