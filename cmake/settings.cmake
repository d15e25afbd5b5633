# Settings for every target: the language, warnings, ccache, and a build tree with the layout of an install.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_options(-Wall -Wextra $<$<BOOL:${MATHDX_WERROR}>:-Werror>)
if(EXISTS ${MATHDX_LLVM_BIN}/ld.lld)
  add_link_options(-fuse-ld=lld)
endif()
# For what a Python loads. An RPATH, unlike a RUNPATH, leaves the program's own in force, so a Python from conda gets its
# libstdc++ and not the system's, which may be too old for the packages that it imports next.
set(MATHDX_INHERIT_SEARCH_PATH LINKER:--disable-new-dtags)

set(MATHDX_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(MATHDX_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(MATHDX_PLUGIN ${MATHDX_LIB_DIR}/mathdx-clang.so)
set(MATHDX_PRIMITIVES ${MATHDX_LIB_DIR}/mathdx/primitives.bc)
file(MAKE_DIRECTORY ${MATHDX_BIN_DIR} ${MATHDX_LIB_DIR}/mathdx ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/mathdx ${PROJECT_BINARY_DIR}/include/mathdx SYMBOLIC)

find_program(MATHDX_CCACHE ccache)
# Decided once, since a ccache that arrives later would change every command, and so rebuild everything.
if(MATHDX_CCACHE)
  option(MATHDX_USE_CCACHE "Compile through ccache" ON)
endif()
option(MATHDX_USE_CCACHE "Compile through ccache" OFF)
if(MATHDX_USE_CCACHE AND MATHDX_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Depend mode, because Clang cannot preprocess CUDA into one file. Checking by content covers the plugin too.
  # The stand-in for ptxas is an extra file. Without its path, and the locale that pip may set, build folders share kernels.
  set(MATHDX_CCACHE_ENVIRONMENT CCACHE_DEPEND=1 CCACHE_COMPILERCHECK=content CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                CCACHE_IGNOREOPTIONS=--ptxas-path=* CCACHE_SLOPPINESS=locale)
  set(CMAKE_CXX_COMPILER_LAUNCHER env ${MATHDX_CCACHE_ENVIRONMENT} ${MATHDX_CCACHE})
endif()
