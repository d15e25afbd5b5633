// One call of a kernel: its keywords as a launch_config, and its arguments as the runtime takes them.
#pragma once

#include <memory>

#include <mathdx/launch/tuning_runtime.hpp>

#include "parameter.hpp"

namespace mathdx::python {

struct kernel {
  kernel(code& compiled, const nb::dict& described);

  code* source;
  const exported_kernel* exported;
  std::string name;
  std::vector<parameter> parameters;
  std::vector<std::size_t> offsets;  // in a call's memory
  std::size_t bytes = 0;
};

class call {
 public:
  call(const kernel& called, const nb::args& positional, const nb::kwargs& keywords);

  // work(kernel_call, launch_config) gives a status, and has no GIL.
  template <class Work>
  void run(Work work) {
    arrays_.run([&] { bind(); },
                [&](cudaStream_t stream) {
                  config_.stream = stream;
                  return with_names(work(prepare(), config_));
                });
  }

 private:
  struct freeing {
    void operator()(char* memory) const;
  };

  void take_keyword(nb::handle key, nb::handle value);
  void bind();
  detail::kernel_call prepare();
  status with_names(status result) const;
  static void copy_fields(const void* from, char* to);
  template <int Nth>
  static detail::slice_kernels slices_of_pipeline();

  const kernel& kernel_;
  array_set arrays_;
  launch_config config_;
  nb::handle workspace_;
  std::vector<nb::handle> values_;
  std::unique_ptr<char, freeing> memory_;
  std::vector<void*> addresses_;
  std::vector<detail::argument> arguments_;
  std::vector<detail::parameter> layouts_;
};

}  // namespace mathdx::python
