# The files through which other builds find this one.

list(JOIN MATHDX_CUDA_FLAGS " " cuda_flags)
list(JOIN MATHDX_SIMULATOR_FLAGS " " simulator_flags)
if(NOT MATHDX_BOOST_INCLUDE IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  string(APPEND cuda_flags " -isystem${MATHDX_BOOST_INCLUDE}")
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/mathdx-clang.pc.in ${MATHDX_LIB_DIR}/pkgconfig/mathdx-clang.pc @ONLY)
