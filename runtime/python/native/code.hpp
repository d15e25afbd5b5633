// A compiled source: its kernels' machine code, and the constants that describe them.
#pragma once

#include <string>
#include <vector>

#include "errors.hpp"

namespace mathdx::python {

// It lasts as long as the process, since a graph may hold its kernels and the runtime remembers its plans.
class code {
 public:
  // `image` is that of the compiler's manifest.
  code(const nb::dict& image, const nb::bytes& fat_binary);

  template <class T>
  const T& at(nb::handle offset) const {
    return *reinterpret_cast<const T*>(&image_[nb::cast<std::size_t>(offset)]);
  }

  // Only then do the constants point to kernels. Compiling alone needs no GPU.
  void load();
  bool is_loaded() const { return is_loaded_; }

 private:
  struct kernel_place {
    std::size_t offset;
    std::string symbol;
  };

  std::vector<char> image_, fat_binary_;
  std::vector<kernel_place> kernels_;
  bool is_loaded_ = false;
};

}  // namespace mathdx::python
