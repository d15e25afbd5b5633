# Joins the primitives' sources into one header, for compilers that have no plugin to link the bitcode.
# usage: cmake -DSOURCES=<file>;... -DOUTPUT=<file> -P join_primitives.cmake

set(text "// Generated from runtime/primitives.\n#pragma once\n#ifdef __CUDA_ARCH__\n")
foreach(source IN LISTS SOURCES)
  file(READ ${source} part)
  string(REGEX REPLACE "(#include \"primitive.hpp\"|#include <mathdx/ptx/primitives.hpp>|#pragma once)\n" "" part "${part}")
  string(REPLACE "#define MATHDX_PRIMITIVE " "#define MATHDX_PRIMITIVE inline " part "${part}")
  string(APPEND text "${part}")
endforeach()
file(WRITE ${OUTPUT} "${text}#endif\n")
