// Our kernels for the small products. They leave the block to the planner.
#include <mathdx/mathdx.hpp>

#include "cases.hpp"

namespace bench::small {
namespace {

using namespace mathdx;

constexpr arrangement order(bool is_row_major) { return is_row_major ? row_major : col_major; }

template <int Case>
struct described : case_types<Case> {
  using case_types<Case>::of;
  static constexpr precision of_inputs = precision_of<typename described::input_part>;
  static constexpr descriptor value{
      .size = {of.m, of.n, of.k},
      .precision = {of_inputs, of_inputs, precision_of<typename described::output_part>},
      .data_type = of.parts() == 2 ? data_type::complex : data_type::real,
      .arrangement = {order(of.a_row_major), order(of.b_row_major), order(of.c_row_major)}};
  using input = typename matmul_type<value>::a_value_type;
  using output = typename matmul_type<value>::c_value_type;
};

template <int Case, class In = typename described<Case>::input, class Out = typename described<Case>::output>
[[mathdx::matmul(mm, described<Case>::value, {.shared = shared_none})]]
__global__ void plain(Out alpha, const In* a, const In* b, Out beta, Out* c, int repeats) {
  extern __shared__ __align__(16) char memory[];
  const size_t i = blockIdx.x;
  auto [pa, pb, pc] = slice_shared_memory<std::remove_const_t<decltype(mm)>>(memory);
  const auto gc = make_tensor(c + i * mm.c_size, mm.get_layout_gmem_c());
  const auto sc = make_tensor(pc, mm.get_layout_smem_c());
  copy(make_tensor(a + i * mm.a_size, mm.get_layout_gmem_a()), make_tensor(pa, mm.get_layout_smem_a()));
  copy(make_tensor(b + i * mm.b_size, mm.get_layout_gmem_b()), make_tensor(pb, mm.get_layout_smem_b()));
  copy(gc, sc);
  copy_wait();
#pragma unroll 1
  for (int nth = 0; nth < repeats; ++nth) {
    mm.execute(alpha, pa, pb, beta, pc);
    __syncthreads();
  }
  copy(sc, gc);
}

template <int Case, class In = typename described<Case>::input, class Out = typename described<Case>::output>
[[mathdx::matmul(mm, described<Case>::value,
                 {.alignment = {cases[Case].a_alignment(), cases[Case].b_alignment(), cases[Case].c_alignment()},
                  .static_block_dim = true})]]
__global__ void with_suggested(Out alpha, const In* a, const In* b, Out beta, Out* c, int repeats) {
  const size_t i = blockIdx.x;
  auto [sa, sb] = mm.shared();
  copy(make_tensor(a + i * mm.a_size, mm.get_layout_gmem_a()), sa);
  copy(make_tensor(b + i * mm.b_size, mm.get_layout_gmem_b()), sb);
  copy_wait();
  auto acc = mm.get_accumulator();
#pragma unroll 1
  for (int nth = 0; nth < repeats; ++nth) {
    mm.execute(sa, sb, acc);
    __syncthreads();
  }
  acc.axpby(alpha, beta, make_tensor(c + i * mm.c_size, mm.get_layout_gmem_c()));
}

}  // namespace

std::vector<kernel_pair> our_kernels() {
  return kernels_of([]<int Case>(std::integral_constant<int, Case>) {
    using first = matmul_of<plain<Case>>;
    using second = matmul_of<with_suggested<Case>>;
    return kernel_pair{
        {reinterpret_cast<const void*>(plain<Case>), first::block_size, first::get_shared_storage_size()},
        {reinterpret_cast<const void*>(with_suggested<Case>), second::block_size, second::shared_bytes}};
  });
}

}  // namespace bench::small
