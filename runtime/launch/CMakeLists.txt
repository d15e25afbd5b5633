file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mathdx-host STATIC ${sources} $<TARGET_OBJECTS:mathdx-schedule>)
target_link_libraries(mathdx-host PUBLIC mathdx-headers)
target_include_directories(mathdx-host SYSTEM PUBLIC ${MATHDX_CUDA_ROOT}/include)
# Hidden, so that each shared library has caches and pools of its own, which end when it is unloaded.
set_target_properties(mathdx-host PROPERTIES CXX_VISIBILITY_PRESET hidden)
set_target_properties(mathdx-host PROPERTIES OUTPUT_NAME mathdx POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON
                                             UNITY_BUILD_BATCH_SIZE 0 ARCHIVE_OUTPUT_DIRECTORY ${MATHDX_LIB_DIR})
