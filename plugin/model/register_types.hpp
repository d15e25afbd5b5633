// The library's objects that must not cross a call, and the types and functions that hold them.
#pragma once

#include "base/clang.hpp"

namespace mathdx::plugin {

enum class holding : std::uint8_t {
  nothing,
  state,      // of a product, pipeline, tile or queue: a call makes ptxas serialise WGMMA
  registers,  // an accumulator, fragment or vector: a call also puts it in local memory
};

bool is_register_kind(StringRef kind);

class holding_finder {
 public:
  // What a function takes or returns: by value, reference or pointer, in a struct, as its object, or as a capture.
  holding of(const FunctionDecl* function);

 private:
  holding of(const Type* type);

  llvm::DenseMap<const CXXRecordDecl*, holding> known_;
};

}  // namespace mathdx::plugin
