# An object of its own in libmathdx.a, which only programs that tune link.
file(GLOB tuning_sources CONFIGURE_DEPENDS tuning/*.cpp)
add_library(mathdx-tune OBJECT ${tuning_sources})
target_link_libraries(mathdx-tune PUBLIC mathdx-headers)
target_include_directories(mathdx-tune SYSTEM PRIVATE ${MATHDX_CUDA_ROOT}/include)
set_target_properties(mathdx-tune PROPERTIES CXX_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON
                                             UNITY_BUILD_BATCH_SIZE 0)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mathdx-host STATIC ${sources} $<TARGET_OBJECTS:mathdx-schedule> $<TARGET_OBJECTS:mathdx-tune>
                               $<TARGET_OBJECTS:mathdx-tuning-file>)
target_link_libraries(mathdx-host PUBLIC mathdx-headers)
target_include_directories(mathdx-host SYSTEM PUBLIC ${MATHDX_CUDA_ROOT}/include)
# Hidden, so that each shared library has caches and pools of its own, which end when it is unloaded.
set_target_properties(mathdx-host PROPERTIES CXX_VISIBILITY_PRESET hidden)
set_target_properties(mathdx-host PROPERTIES OUTPUT_NAME mathdx POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON
                                             UNITY_BUILD_BATCH_SIZE 0 ARCHIVE_OUTPUT_DIRECTORY ${MATHDX_LIB_DIR})
