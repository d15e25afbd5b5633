// One call of the library: its arrays, checked against what the plan was made from, as the C interface takes them.
#pragma once

#include <array>
#include <vector>

#include "array_set.hpp"
#include "gemm_object.hpp"

namespace mathdx::python {

// What a plan asks of one argument.
struct gemm_parameter {
  std::string name;
  array wanted;
  std::size_t listed = 0;  // the number of such arrays, if it is a list
  access use = access::read;
  std::optional<mathdx_gemm_scales> storage;  // unless the C interface takes its address alone
};

class gemm_call {
 public:
  explicit gemm_call(int device) : device_(device) {}

  // These three may be repeated after `clear`, with the addresses of copies.
  void take(array_set& arrays, const gemm_parameter& parameter, nb::handle object);
  void take_workspace(array_set& arrays, nb::handle object);
  void take_number(std::string_view name, mathdx_gemm_type type, nb::handle object);
  void clear();

  status execute(mathdx_gemm_object plan_or_algorithm, cudaStream_t stream, std::size_t bytes_to_zero);
  status autotune(mathdx_gemm_plan plan, cudaStream_t stream, mathdx_gemm_progress progress, void* context);

 private:
  struct pointer_list {
    std::string_view name;
    std::vector<void*> addresses;
  };
  struct extent {
    const gemm_parameter* of;
    char *start, *end;
  };

  array take_like(array_set& arrays, const gemm_parameter& parameter, nb::handle object, const argument_name& name);
  void check_device(const array& given, const argument_name& name) const;
  void place(std::string_view name, void* address);
  status check_lists_apart();
  template <class Work>
  status with_lists(cudaStream_t stream, Work work);

  int device_;
  gemm_arguments arguments_;
  gemm_extras extras_;
  std::vector<mathdx_gemm_operand> operands_;
  std::vector<pointer_list> lists_;
  std::vector<nb::object> listed_arrays_;  // which another thread could take out of their list
  std::vector<extent> extents_;
  alignas(double) std::array<char, 2 * sizeof(double)> alpha_{}, beta_{};
};

}  // namespace mathdx::python
