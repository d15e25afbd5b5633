// The same kernels in cuBLASDx, for nvcc. They leave the block to the library.
#include <cublasdx.hpp>

#include "cases.hpp"

namespace bench::small {
namespace {

namespace dx = cublasdx;

constexpr dx::arrangement order(bool is_row_major) { return is_row_major ? dx::row_major : dx::col_major; }

template <int Case>
struct described {
  using types = case_types<Case>;
  static constexpr product of = cases[Case];
  using plain =
      decltype(dx::Size<of.m, of.n, of.k>() +
               dx::Precision<typename types::input_part, typename types::input_part, typename types::output_part>() +
               dx::Type<(of.parts() == 2 ? dx::type::complex : dx::type::real)>() +
               dx::Arrangement<order(of.a_row_major), order(of.b_row_major), order(of.c_row_major)>() +
               dx::Function<dx::function::MM>() + dx::SM<900>() + dx::Block());
  using aligned = decltype(plain() + dx::Alignment<of.a_alignment(), of.b_alignment(), of.c_alignment()>() +
                           dx::experimental::StaticBlockDim());
};

template <class MM, class In = typename MM::a_value_type, class Out = typename MM::c_value_type>
__global__ void __launch_bounds__(MM::max_threads_per_block)
    plain(Out alpha, const In* a, const In* b, Out beta, Out* c, int repeats) {
  extern __shared__ __align__(16) char memory[];
  const size_t i = blockIdx.x;
  auto [pa, pb, pc] = dx::slice_shared_memory<MM>(memory);
  auto gc = dx::make_tensor(c + i * MM::c_size, MM::get_layout_gmem_c());
  auto sa = dx::make_tensor(pa, MM::get_layout_smem_a());
  auto sb = dx::make_tensor(pb, MM::get_layout_smem_b());
  auto sc = dx::make_tensor(pc, MM::get_layout_smem_c());
  dx::copy<MM, MM::a_alignment>(dx::make_tensor(a + i * MM::a_size, MM::get_layout_gmem_a()), sa);
  dx::copy<MM, MM::b_alignment>(dx::make_tensor(b + i * MM::b_size, MM::get_layout_gmem_b()), sb);
  dx::copy<MM, MM::c_alignment>(gc, sc);
  dx::copy_wait();
#pragma unroll 1
  for (int nth = 0; nth < repeats; ++nth) {
    MM().execute(alpha, pa, pb, beta, pc);
    __syncthreads();
  }
  dx::copy<MM, MM::c_alignment>(sc, gc);
}

template <class MM, class In = typename MM::a_value_type, class Out = typename MM::c_value_type>
__global__ void __launch_bounds__(MM::max_threads_per_block)
    with_suggested(Out alpha, const In* a, const In* b, Out beta, Out* c, int repeats) {
  extern __shared__ __align__(16) char memory[];
  const size_t i = blockIdx.x;
  auto [pa, pb] = dx::slice_shared_memory_ab<MM>(memory, MM::suggest_layout_smem_a(), MM::suggest_layout_smem_b());
  auto sa = dx::make_tensor(pa, MM::suggest_layout_smem_a());
  auto sb = dx::make_tensor(pb, MM::suggest_layout_smem_b());
  dx::copy<MM, MM::a_alignment>(dx::make_tensor(a + i * MM::a_size, MM::get_layout_gmem_a()), sa);
  dx::copy<MM, MM::b_alignment>(dx::make_tensor(b + i * MM::b_size, MM::get_layout_gmem_b()), sb);
  dx::copy_wait();
  auto partitioner = MM::suggest_partitioner();
  auto acc = partitioner.make_accumulator_fragment();
  dx::clear(acc);
#pragma unroll 1
  for (int nth = 0; nth < repeats; ++nth) {
    MM().execute(sa, sb, acc);
    __syncthreads();
  }
  auto gc = dx::make_tensor(c + i * MM::c_size, MM::get_layout_gmem_c());
  auto old = partitioner.make_accumulator_fragment();
  dx::copy_fragment<MM::c_alignment>(gc, old, partitioner);
  dx::axpby(alpha, acc, beta, old);
  dx::copy_fragment<MM::c_alignment>(old, gc, partitioner);
}

template <int Case>
kernel_pair kernels_for() {
  using first = typename described<Case>::plain;
  using second = typename described<Case>::aligned;
  return {
      {reinterpret_cast<const void*>(plain<first>), first::max_threads_per_block, dx::get_shared_storage_size<first>()},
      {reinterpret_cast<const void*>(with_suggested<second>), second::max_threads_per_block,
       dx::get_shared_storage_size_ab<second>(second::suggest_layout_smem_a(), second::suggest_layout_smem_b())}};
}

}  // namespace

std::vector<kernel_pair> peer_kernels() {
  return kernels_of([](auto which) { return kernels_for<decltype(which)::value>(); });
}

}  // namespace bench::small
