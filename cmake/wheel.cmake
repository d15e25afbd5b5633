# What the wheel holds beside the package's sources. mathdx/prefix has the layout of the build tree.

set(own prefix/lib/mathdx)
set(simulator mathdx-sim-runtime mathdx-sim-cuda-12 mathdx-sim-cuda-13 mathdx-sim-driver mathdx-sim-nvshmem mathdx-sim-follower)
install(TARGETS mathdx-native LIBRARY DESTINATION .)
install(TARGETS mathdx-sim mathdx-gemm RUNTIME DESTINATION prefix/bin LIBRARY DESTINATION prefix/lib NAMELINK_SKIP)
install(TARGETS mathdx-jit RUNTIME DESTINATION ${own})
install(TARGETS ${simulator} LIBRARY DESTINATION ${own}/simulator)

install(FILES ${PROJECT_BINARY_DIR}/python/mathdx/_native.pyi ${PROJECT_BINARY_DIR}/python/mathdx/py.typed DESTINATION .)
install(FILES ${MATHDX_PRIMITIVES} DESTINATION ${own})
install(PROGRAMS ${MATHDX_LIB_DIR}/mathdx/ptxas DESTINATION ${own})
install(DIRECTORY ${MATHDX_LIB_DIR}/mathdx/clang ${MATHDX_LIB_DIR}/mathdx/sysroot DESTINATION ${own})
install(DIRECTORY include/mathdx ${PROJECT_BINARY_DIR}/include/mathdx-generated runtime/python/include/mathdx-python
        DESTINATION prefix/include)
install(DIRECTORY samples/attention DESTINATION prefix/share/mathdx FILES_MATCHING PATTERN *.hpp)
install(DIRECTORY ${MATHDX_LICENSES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled)

# conda-forge's Clang writes its own folder into the search path of whatever it links, which CMake leaves there.
find_program(MATHDX_PATCHELF patchelf REQUIRED)
function(mathdx_patch_installed target folder)
  list(JOIN ARGN " " options)
  install(CODE "execute_process(COMMAND \"${MATHDX_PATCHELF}\" ${options}
                  \"\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>\" COMMAND_ERROR_IS_FATAL ANY)")
endfunction()
mathdx_patch_installed(mathdx-native . --force-rpath --set-rpath $ORIGIN/prefix/lib)
mathdx_patch_installed(mathdx-sim prefix/bin --remove-rpath)
mathdx_patch_installed(mathdx-gemm prefix/lib --remove-rpath)
mathdx_patch_installed(mathdx-jit ${own} --remove-rpath)
foreach(library IN LISTS simulator)
  mathdx_patch_installed(${library} ${own}/simulator --force-rpath --set-rpath $ORIGIN)
endforeach()
