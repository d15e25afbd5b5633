#include "sums.hpp"

#include "../../launch/failure.hpp"
#include "../problem.hpp"
#include "finish_values.hpp"

namespace mathdx::detail::gemm {
namespace {

constexpr int sum_threads = 512;
constexpr int warps = sum_threads / warp_threads;
// The lanes that share a column, where a block sums rows whose values are apart.
constexpr int lanes_in_column = 4;

constexpr int few_terms = 8;  // then each thread takes a whole row

constexpr bool has_few_terms(const raw_matrix& terms) {
  return terms.view.arrangement == col_major && terms.view.cols <= few_terms;
}

// Such as the sums of a product's strips. A warp then shares each column, so that its threads have many loads in
// flight.
constexpr bool has_short_rows(const raw_matrix& terms) { return terms.kind.part == f32 && terms.view.cols <= 256; }

// That one block sums at a time.
constexpr int summed_rows(const raw_matrix& terms) {
  if (has_few_terms(terms)) return sum_threads;
  if (terms.view.arrangement == row_major) return warps;
  return (has_short_rows(terms) ? warp_threads : lanes_in_column) * max_vector_bytes / terms.kind.bytes();
}

template <precision P>
struct summing {
  using value = std::conditional_t<P == f64, double, float>;
  static constexpr int length = max_vector_bytes / bytes_of(P);
  using stored = element<format{P}>;
  using values = run<format{P}, length>;

  const sum_job& job;
  long long nth;  // batch or group
  const stored* terms;
  long long first_col = 0, end_col = job.terms.view.cols;

  MATHDX_DEVICE summing(const sum_job& job, long long nth)
      : job(job), nth(nth), terms(job.terms.as<const stored>().data + nth * job.terms.view.batch_stride) {
    if (job.offsets == nullptr) return;
    first_col = job.offsets[nth];
    end_col = job.offsets[nth + 1];
    if (job.strip > 0 && end_col > first_col) {
      first_col = first_col / job.strip + nth;
      end_col = ceil_div(end_col, job.strip) + nth;
    } else if (job.strip == 0 && (first_col < 0 || end_col < first_col || end_col > job.terms.view.cols)) {
      ptx::trap_column_offsets();
    }
  }

  // Adds from[i] to sums[i] for each i below `count`, for `times` places that lie `step` apart.
  static MATHDX_DEVICE void add(value (&sums)[length], const stored* from, long long count, long long times,
                                long long step) {
    constexpr int in_flight = 8;
    if (count >= length && (reinterpret_cast<std::uintptr_t>(from) | step * sizeof(stored)) % max_vector_bytes == 0) {
      for (; times > 0; times -= in_flight, from += in_flight * step) {
        vector128 loaded[in_flight]{};
        MATHDX_UNROLL
        for (int j = 0; j < in_flight; ++j) {
          if (j < times) loaded[j] = load_aligned<vector128>(from + j * step);
        }
        MATHDX_UNROLL
        for (const vector128& each : loaded) {
          MATHDX_UNROLL
          for (int i = 0; i < length; ++i) sums[i] += convert<value>(same_bits<values>(each).values[i]);
        }
      }
    }
    for (; times > 0; --times, from += step) {
      MATHDX_UNROLL
      for (int i = 0; i < length; ++i) {
        if (i < count) sums[i] += convert<value>(from[i]);
      }
    }
  }

  MATHDX_DEVICE void store(long long row, value sum) const {
    finish_types<value, f32, f16, bf16, f64>::with(job.sum_type, job.sums, [&]<format Kind>(element<Kind>* sums) {
      sums[nth * job.sum_stride + row] = narrow<Kind>(sum * scale_at(job.scale));
    });
  }

  // A warp for each row.
  MATHDX_DEVICE void sum_along(long long first_row) const {
    constexpr int step = warp_threads * length;
    const long long row = first_row + threadIdx.x / warp_threads;
    if (row >= job.terms.view.rows) return;
    // Runs start at multiples of their length, wherever a group does.
    const long long start = lesser(round_up(first_col, length), end_col);
    const long long own = start + threadIdx.x % warp_threads * length;
    const long long whole = (end_col - own + step - length) / step;
    const stored* const from = terms + row * job.terms.view.ld;
    value sums[length]{};
    if (own == start) add(sums, from + first_col, start - first_col, 1, 0);
    add(sums, from + own, length, whole, step);
    add(sums, from + own + whole * step, end_col - own - whole * step, 1, 0);
    value sum = 0;
    MATHDX_UNROLL
    for (const value each : sums) sum += each;
    sum = sum_of_lanes(sum, 1);
    if (own == start) store(row, sum);
  }

  MATHDX_DEVICE void sum_few(long long first_row) const {
    const long long row = first_row + threadIdx.x;
    if (row >= job.terms.view.rows) return;
    value sum = 0;
    MATHDX_UNROLL
    for (int i = 0; i < few_terms; ++i)
      sum += convert<value>(first_col + i < end_col ? terms[(first_col + i) * job.terms.view.ld + row] : stored{});
    store(row, sum);
  }

  // A few threads for the rows, whose values are adjacent, and the others for the columns.
  template <int Lanes>
  MATHDX_DEVICE void sum_across(long long first_row) const {
    constexpr int rows = Lanes * length;
    constexpr int cols = sum_threads / Lanes;
    __shared__ value of_warps[warps][rows];
    const matrix_view<char>& m = job.terms.view;
    const long long row = first_row + threadIdx.x % Lanes * length;
    const long long col = first_col + threadIdx.x / Lanes;
    value sums[length]{};
    add(sums, terms + col * m.ld + row, m.rows - row, (end_col - col + cols - 1) / cols, cols * m.ld);
    MATHDX_UNROLL
    for (int i = 0; i < length; ++i) {
      const value sum = sum_of_lanes(sums[i], Lanes);
      if (threadIdx.x % warp_threads < Lanes)
        of_warps[threadIdx.x / warp_threads][threadIdx.x % Lanes * length + i] = sum;
    }
    __syncthreads();
    if (threadIdx.x < rows && first_row + threadIdx.x < m.rows) {
      value sum = 0;
      for (const auto& each : of_warps) sum += each[threadIdx.x];
      store(first_row + threadIdx.x, sum);
    }
    __syncthreads();
  }
};

// These passes are short, so they start while the kernel before them ends, and let the next one do the same.
MATHDX_DEVICE void wait_for_earlier_kernels() {
  if constexpr (target_has<capability::early_start>) {
    ptx::let_later_grids_start();
    ptx::wait_for_earlier_grids();
  }
}

status launch_early(const void* kernel, unsigned blocks, unsigned threads, void** addresses, cudaStream_t stream,
                    const char* purpose) {
  constexpr int first_with_wait = 90;
  cudaFuncAttributes built{};
  MATHDX_TRY(from_cuda(cudaFuncGetAttributes(&built, kernel), purpose));
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization, .pad = {}, .val = {}};
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{blocks, threads, 0, stream, &early, built.ptxVersion >= first_with_wait ? 1U : 0U};
  if (cudaLaunchKernelExC(&config, kernel, addresses) == cudaSuccess) return {};
  // A share of a GPU may refuse an early start.
  cudaGetLastError();
  config.numAttrs = 0;
  return from_cuda(cudaLaunchKernelExC(&config, kernel, addresses), purpose);
}

template <precision P>
__global__ void __launch_bounds__(sum_threads, 1) sum_rows(const __grid_constant__ sum_job job) {
  wait_for_earlier_kernels();
  const int rows = summed_rows(job.terms);
  const long long pieces = ceil_div(job.terms.view.rows, rows);
  for (long long nth = blockIdx.x; nth < pieces * job.batches; nth += gridDim.x) {
    const summing<P> own(job, nth / pieces);
    if (job.terms.view.arrangement == row_major) {
      own.sum_along(nth % pieces * rows);
    } else if (has_few_terms(job.terms)) {
      own.sum_few(nth % pieces * rows);
    } else if (has_short_rows(job.terms)) {
      if constexpr (P == f32) own.template sum_across<warp_threads>(nth % pieces * rows);
    } else {
      own.template sum_across<lanes_in_column>(nth % pieces * rows);
    }
  }
}

__global__ void clear_both(float* first, float* second) {
  wait_for_earlier_kernels();
  if (first != nullptr) *first = 0;
  if (second != nullptr) *second = 0;
}

const void* find_sum(precision terms) {
  switch (terms) {
    case e4m3: return address_of(sum_rows<e4m3>);
    case e5m2: return address_of(sum_rows<e5m2>);
    case f16: return address_of(sum_rows<f16>);
    case bf16: return address_of(sum_rows<bf16>);
    case f32: return address_of(sum_rows<f32>);
    case f64: return address_of(sum_rows<f64>);
    default: return address_of(sum_rows<i8>);
  }
}

}  // namespace

status launch_sums(const sum_job& job, int multiprocessors, workspace& memory) {
  sum_job of_rows = job;
  if (job.axis == bias_axis::per_column) of_rows.terms = transposed(job.terms);
  matrix_view<char>& m = of_rows.terms.view;
  if (m.batch_count == 1) m.batch_stride = 0;
  const long long pieces = ceil_div(m.rows, summed_rows(of_rows.terms)) * job.batches;
  if (pieces == 0 || memory.counts_only()) return {};
  void* addresses[] = {&of_rows};
  return launch_early(find_sum(job.terms.kind.part), lesser<long long>(pieces, multiprocessors), sum_threads, addresses,
                      memory.stream(), "add up a bias gradient");
}

status clear_scalars(float* first, float* second, workspace& memory) {
  if ((first == nullptr && second == nullptr) || memory.counts_only()) return {};
  void* addresses[] = {static_cast<void*>(&first), static_cast<void*>(&second)};
  return launch_early(reinterpret_cast<const void*>(clear_both), 1, 1, addresses, memory.stream(), "clear an amax");
}

status take_partial_sums(const raw_matrix& output, long long parts, long long length, long long batches,
                         workspace& memory, raw_matrix& taken) {
  const long long ld = round_up(length, cache_line_bytes / sizeof(float));
  taken = {matrix<char>(nullptr, parts, length, row_major, ld).batched(batches, parts * ld), {f32}};
  return memory.take(batches * parts * ld * sizeof(float), {output, find_sum(f32)}, fallback::none, taken.view.data);
}

status take_strip_sums(training_epilogue& fused, const raw_matrix& d, bias_axis axis, bool joins_in_cluster,
                       workspace& memory, raw_matrix& terms) {
  const bool per_column = axis == bias_axis::per_column;
  fused.sums_axis = axis;
  fused.strip = strip_length(axis, joins_in_cluster);
  const long long strips = ceil_div(per_column ? d.view.rows : d.view.cols, fused.strip);
  MATHDX_TRY(take_partial_sums(d, strips, per_column ? d.view.cols : d.view.rows, d.view.batch_count, memory, terms));
  fused.strip_sums = terms.as<float>();
  if (!per_column) terms = transposed(terms);
  return {};
}

}  // namespace mathdx::detail::gemm
