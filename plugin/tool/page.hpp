// The page of `mathdx explain --html`: one file that draws each product's layouts.
#pragma once

#include "model/family.hpp"

namespace mathdx::plugin {

// One product on one GPU.
struct explained_product {
  std::string file;
  unsigned line;
  std::string function;  // empty for a matmul_type
  std::string name;      // empty there, and for a function with no body
  description described;
  detail::kernel_placement kernel;
  int index;

  const family& kind() const { return *described.kind; }
  placed_operation placed() const { return {described, kernel, index}; }

  // "'mm' in linear"
  std::string title() const {
    if (function.empty()) return (kind().words.attribute + "_type").str();
    return name.empty() ? function : "'" + name + "' in " + function;
  }
};

std::string draw_page(StringRef file, ArrayRef<explained_product> products);

// Whether draw_page wrote this text.
bool is_page(StringRef text);

}  // namespace mathdx::plugin
