// The second pass for factors on the device, aux, the activations' gradients, amax and sums of D.
#include "amax.hpp"
#include "finish_values.hpp"

namespace mathdx::detail::gemm {
namespace {

template <class Types>
using lane_values = finish_values<Types, warp_threads>;

// Calls visit(value, factor) on each.
template <class Types, class Visit, class Scale = typename Types::scale>
MATHDX_DEVICE void beside_factor(lane_values<Types>& own, const device_factor& given, format kind, factor on_host,
                                 Visit visit) {
  Scale factors[finish_run];
  const bool per_row = given.axis == bias_axis::per_row;
  const long long first = own.batch * given.batch_stride + (given.axis == bias_axis::none ? 0
                                                            : per_row                     ? own.row
                                                                                          : own.col);
  const int step = given.axis == bias_axis::none || per_row == own.along_row ? 0 : warp_threads;
  const auto load = [&]<format Kind>() MATHDX_LAMBDA {
    if (given.values == nullptr || kind != Kind) return;
    const auto* const values = static_cast<const element<Kind>*>(given.values) + first;
    MATHDX_UNROLL
    for (int i = 0; i < finish_run; ++i) factors[i] = convert<Scale>(values[lesser(i, own.count - 1) * step]);
  };
  MATHDX_UNROLL
  for (Scale& each : factors) each = factor_as<Scale>(on_host);
  constexpr format computed = format_in<Scale>;
  load.template operator()<format{std::is_integral_v<Scale> ? i32 : computed.part, computed.complex}>();
  if constexpr (computed.complex) load.template operator()<format{computed.part}>();
  if constexpr (computed.part == f32) load.template operator()<format{f16, computed.complex}>();
  if constexpr (computed == format{f64}) load.template operator()<format{f32}>();
  MATHDX_UNROLL
  for (int i = 0; i < finish_run; ++i) visit(own.values[i], factors[i]);
}

// A factor of zero selects, since what it multiplies may be NaN.
template <class Types, class Scale = typename Types::scale>
MATHDX_DEVICE void blend(const general_job& job, lane_values<Types>& own) {
  const epilogue& steps = job.finish.steps;
  constexpr bool has_scales = std::is_floating_point_v<Scale>;
  const auto times = [](Scale& x, Scale by) MATHDX_LAMBDA { x = by == Scale{} ? Scale{} : by * x; };
  const auto load = [&](lane_values<Types>& to, const raw_matrix& from, const float* first, const float* second)
                        MATHDX_LAMBDA {
                          to.beside(from, [](Scale& x, auto value) { x = convert<Scale>(value); });
                          if constexpr (has_scales) {
                            const Scale by = Scale(scale_at(first)) * scale_at(second);
                            MATHDX_UNROLL
                            for (Scale& x : to.values) x *= by;
                          }
                        };
  load(own, job.finish.accumulators, steps.a_scale, steps.b_scale);
  if constexpr (has_scales) {
    own.scale_by(steps.row_scales, true);
    own.scale_by(steps.col_scales, false);
  }
  beside_factor(own, job.alpha, job.scale, steps.alpha, times);
  if (steps.reads_c) {
    lane_values<Types> c = own;
    load(c, steps.c, steps.c_scale, nullptr);
    beside_factor(c, job.beta, job.scale, steps.beta, times);
    MATHDX_UNROLL
    for (int i = 0; i < finish_run; ++i) own.values[i] += c.values[i];
  }
  if constexpr (has_scales) own.add_bias(job.finish);
}

template <class Scale>
MATHDX_DEVICE Scale gelu_slope(Scale x) {
  // Beyond this the slope rounds to 0 or 1, and infinities would make it NaN.
  constexpr Scale far = 30;
  x = x < -far ? -far : x > far ? far : x;
  const Scale tail = exp(fabs(x) * (Scale(gelu_linear) + Scale(gelu_cubic) * x * x));
  const Scale share = 1 / (1 + tail);
  return share * ((x < 0 ? tail : 1) - x * tail * share * (Scale(gelu_linear) + Scale(3 * gelu_cubic) * x * x));
}

template <class Types, class Scale = typename Types::scale>
MATHDX_DEVICE void apply_gradient(const general_job& job, lane_values<Types>& own) {
  lane_values<Types> aux = own;
  if (const matrix_view<char>& m = job.aux.view; job.aux_is_mask) {
    const long long step = warp_threads * (own.along_row ? m.col_stride() : m.row_stride());
    MATHDX_UNROLL
    for (int i = 0; i < finish_run; ++i) {
      const long long bit = offset_in(m, own.row, own.col, own.batch) + lesser(i, own.count - 1) * step;
      aux.values[i] = m.data[bit / 8] >> bit % 8 & 1;
    }
  } else {
    aux.beside(job.aux, [by = scale_at(job.aux_scale)](Scale& x, auto stored) { x = by * convert<Scale>(stored); });
  }
  const bool is_relu = job.finish.steps.function == activation::relu_gradient;
  MATHDX_UNROLL
  for (int i = 0; i < finish_run; ++i) {
    Scale& x = own.values[i];
    x = !is_relu ? x * gelu_slope(aux.values[i]) : aux.values[i] > 0 ? x : 0;
  }
}

template <class Scale>
struct lane_results {
  Scale values[finish_run]{};  // of D before its scale, and zero past its edge
  unsigned positive = 0;       // a bit for each pre-activation
  unsigned most_d = 0, most_aux = 0;
};

template <class Types>
MATHDX_DEVICE unsigned most_of(const lane_values<Types>& own) {
  unsigned most = 0;
  MATHDX_UNROLL
  for (const auto x : own.values) most = greater(most, same_bits<unsigned>(static_cast<float>(x)) & INT32_MAX);
  return most;
}

// The call keeps every type's addresses inside the caller's loops.
template <class Types, class Scale = typename Types::scale>
[[gnu::noinline]] __device__ lane_results<Scale> finish_lane(const general_job& job, int batch, int outer, int inner,
                                                             int count) {
  const bool by_rows = job.finish.accumulators.view.arrangement == row_major;
  lane_values<Types> own{batch, by_rows ? outer : inner, by_rows ? inner : outer, count, by_rows};
  lane_results<Scale> results;
  blend(job, own);
  if constexpr (std::is_floating_point_v<Scale>) {
    const epilogue& steps = job.finish.steps;
    results.most_aux = most_of(own);
    MATHDX_UNROLL
    for (int i = 0; i < finish_run; ++i) results.positive |= (i < count && own.values[i] > 0 ? 1U : 0U) << i;
    if (job.stores_aux && !job.aux_is_mask) {
      own.beside(job.aux, [by = scale_at(job.aux_scale)]<format Kind>(Scale x, element<Kind>& aux) {
        aux = narrow<Kind>(by * x);
      });
    }
    if (is_gradient(steps.function)) {
      apply_gradient(job, own);
    } else if (steps.function != activation::none) {
      MATHDX_UNROLL
      for (Scale& x : own.values) x = activated(x, steps.function);
    }
    results.most_d = most_of(own);
    const float d_scale = scale_at(steps.d_scale);
    MATHDX_UNROLL
    for (int i = 0; i < finish_run; ++i) {
      if (i < count) results.values[i] = own.values[i];
      own.values[i] *= d_scale;
    }
  }
  own.beside(job.finish.d, []<format Kind>(const Scale& x, element<Kind>& d) { d = narrow<Kind>(x); });
  return results;
}

// One warp's.
template <class Types, class Scale = typename Types::scale>
class patch {
 public:
  MATHDX_DEVICE patch(const general_job& job, long long nth)
      : job_(job),
        piece_(static_cast<int>(nth % job.pieces)),
        strip_(static_cast<int>(nth / job.pieces % job.strips)),
        batch_(static_cast<int>(nth / job.pieces / job.strips)) {}

  MATHDX_DEVICE void finish() {
    const matrix_view<char>& d = job_.finish.accumulators.view;
    const int count = (length() - inner() + warp_threads - 1) / warp_threads;
    const int first = strip_ * job_.strip;
    const int end = lesser(first + job_.strip, static_cast<int>(d.arrangement == row_major ? d.rows : d.cols));
    for (int outer = first; outer < end; ++outer) {
      const int group = d.row_offsets != nullptr ? group_of_row(d, outer) : 0;
      lane_results<Scale> own;
      if (count > 0 && group >= 0) own = finish_lane<Types>(job_, batch_ + group, outer, inner(), count);
      if constexpr (std::is_floating_point_v<Scale>) reduce(own, outer, group);
    }
    if constexpr (std::is_floating_point_v<Scale>) {
      store_sums_across();
      raise(job_.finish.steps.d_amax, total_.most_d);
      raise(job_.aux_amax, total_.most_aux);
    }
  }

 private:
  static MATHDX_DEVICE int lane() { return static_cast<int>(threadIdx.x % warp_threads); }
  MATHDX_DEVICE int inner() const { return piece_ * patch_length + lane(); }
  MATHDX_DEVICE int length() const {
    const matrix_view<char>& d = job_.finish.accumulators.view;
    return static_cast<int>(d.arrangement == row_major ? d.cols : d.rows);
  }
  MATHDX_DEVICE Scale& term(const matrix_view<char>& sums, int row, int col) const {
    return reinterpret_cast<Scale*>(sums.data)[offset_in(sums, row, col, batch_)];
  }

  MATHDX_DEVICE void reduce(const lane_results<Scale>& own, int outer, int group) {
    if (job_.stores_aux && job_.aux_is_mask && group >= 0) store_mask(own.positive, outer);
    if (group != group_) store_sums_across();
    group_ = group;
    total_.most_d = greater(total_.most_d, own.most_d);
    total_.most_aux = greater(total_.most_aux, own.most_aux);
    Scale sum = 0;
    MATHDX_UNROLL
    for (int i = 0; i < finish_run; ++i) {
      total_.values[i] += own.values[i];
      sum += own.values[i];
    }
    if (job_.sums_along.data == nullptr) return;
    sum = sum_of_lanes(sum, 1);
    if (lane() == 0) term(job_.sums_along, outer, piece_) = sum;
  }

  // Each lane stores one byte.
  MATHDX_DEVICE void store_mask(unsigned positive, int outer) const {
    unsigned word = 0;
    MATHDX_UNROLL
    for (int i = 0; i < finish_run; ++i) {
      const unsigned votes = __ballot_sync(all_lanes, (positive >> i & 1) != 0);
      if (lane() / 4 == i) word = votes;
    }
    const matrix_view<char>& m = job_.aux.view;
    const int bit = piece_ * patch_length + 8 * lane();
    if (bit < length())
      m.data[(batch_ * m.batch_stride + outer * m.ld + bit) / 8] = static_cast<char>(word >> lane() % 4 * 8);
  }

  MATHDX_DEVICE void store_sums_across() {
    if (job_.sums_across.data == nullptr || group_ < 0) return;
    MATHDX_UNROLL
    for (int i = 0; i < finish_run; ++i) {
      const int at = inner() + i * warp_threads;
      if (at < length()) term(job_.sums_across, at, strip_ + group_) = total_.values[i];
      total_.values[i] = 0;
    }
  }

  static MATHDX_DEVICE void raise(float* amax, unsigned most) {
    if (amax != nullptr) publish_largest(amax, same_bits<float>(most), lane());
  }

  const general_job& job_;
  int piece_, strip_, batch_;
  int group_ = -1;  // of the latest row
  lane_results<Scale> total_;
};

template <class Types>
__global__ void __launch_bounds__(general_threads, 2) finish_generally(const __grid_constant__ general_job job) {
  constexpr long long warps = general_threads / warp_threads;
  for (long long nth = blockIdx.x * warps + threadIdx.x / warp_threads; nth < job.patches(); nth += gridDim.x * warps)
    patch<Types>(job, nth).finish();
}

}  // namespace

const void* find_general_finish(format accumulator, format scale, std::initializer_list<format> others) {
  return find_for_types<const void*>(accumulator, scale, others,
                                     []<class Types>(Types) { return address_of(finish_generally<Types>); });
}

}  // namespace mathdx::detail::gemm
