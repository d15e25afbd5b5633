# The files through which other builds find this one, the install and the packages.

block()
  # The toolkit's folder is a variable there, so that pkg-config's --define-variable can name another.
  list(JOIN MATHDX_CUDA_FLAGS " " cuda_flags)
  list(JOIN MATHDX_SIMULATOR_FLAGS " " simulator_flags)
  string(REPLACE ${MATHDX_CUDA_ROOT} "\${cuda}" cuda_flags "${cuda_flags} ${simulator_flags}")
  # NVIDIA's installer has only lib64/, and its wheels only lib/. Without the right one, the linker would take whichever
  # runtime the machine has.
  string(REPLACE ${MATHDX_CUDA_ROOT} "\${cuda}" found ${CUDAToolkit_LIBRARY_DIR})
  set(cuda_libraries "\${cuda}/lib64" "\${cuda}/lib" ${found})
  list(REMOVE_DUPLICATES cuda_libraries)
  list(TRANSFORM cuda_libraries REPLACE ".+" "-L\\0 -Wl,-rpath,\\0")
  list(JOIN cuda_libraries " " cuda_libraries)
  mathdx_plugin_flags(plugin_flags "\${prefix}")
  list(JOIN plugin_flags " " plugin_flags)
  if(NOT MATHDX_BOOST_INCLUDE IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    string(REPLACE " " "\\ " boost ${MATHDX_BOOST_INCLUDE})
    string(APPEND cuda_flags " -isystem${boost}")
  endif()
  block()
    # pkgconf escapes no space in a flag that starts with -isystem.
    if("${MATHDX_CUDA_ROOT}${MATHDX_BOOST_INCLUDE}" MATCHES " ")
      string(REPLACE " -isystem" " -cxx-isystem" cuda_flags "${cuda_flags}")
    endif()
    string(REPLACE " " "\\ " MATHDX_CUDA_ROOT ${MATHDX_CUDA_ROOT})
    configure_file(cmake/mathdx-clang.pc.in ${MATHDX_LIB_DIR}/pkgconfig/mathdx-clang.pc @ONLY)
  endblock()

  set(package ${MATHDX_LIB_DIR}/cmake/mathdx-clang)
  configure_file(cmake/mathdx-clang-config.cmake.in ${package}/mathdx-clang-config.cmake @ONLY)
  foreach(name IN ITEMS cuda_toolkit imported_targets lower)
    configure_file(cmake/${name}.cmake ${package}/${name}.cmake COPYONLY)
  endforeach()
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(${package}/mathdx-clang-config-version.cmake COMPATIBILITY SameMinorVersion)
  configure_file(scripts/mathdx-clangd.sh ${MATHDX_BIN_DIR}/mathdx-clangd COPYONLY)
endblock()

# Everything finds its neighbours by a relative path, so the build tree is installed as it is.
install(DIRECTORY ${MATHDX_LIB_DIR} include DESTINATION . USE_SOURCE_PERMISSIONS
        REGEX "/lib/mathdx/(mathdx-jit|clang|sysroot)$" EXCLUDE)
# ./run also keeps links to other tools there.
install(DIRECTORY ${MATHDX_BIN_DIR} DESTINATION . USE_SOURCE_PERMISSIONS FILES_MATCHING REGEX "/mathdx[^/]*$")
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/mathdx-generated DESTINATION include)
# The benchmark and the demo build only in the source tree.
install(DIRECTORY docs samples DESTINATION share/doc/mathdx-clang
        PATTERN CMakeLists.txt EXCLUDE PATTERN bench EXCLUDE PATTERN demo EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/mathdx-clang)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The mathdx-clang authors")
set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-toolkit-${CUDAToolkit_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It uses the Clang in ${MATHDX_LLVM_BIN}, and by default the CUDA toolkit in ${MATHDX_CUDA_ROOT}.")
if(EXISTS ${MATHDX_LLVM_BIN}/../conda-meta)
  # Clang and the libraries stay in their conda prefix, which apt knows nothing of. This is the glibc of its sysroot.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34)")
else()
  execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc)
  string(REGEX MATCH "[0-9.]+" glibc "${glibc}")
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS clang-22 clang-tools-22 libclang-cpp22 libllvm22
         "libboost-dev (>= 1.81) | libboost1.81-dev" libelf1 liblz4-1 libzstd1 libstdc++6 "libc6 (>= ${glibc})")
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", clangd-22")
endif()
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
