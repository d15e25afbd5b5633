// wgmma. Each warp computes its 16 rows at once, but operands and accumulators count as in use until the wait.
#include "checks/accumulators.hpp"
#include "isa/instructions.hpp"
#include "isa/tensor_core.hpp"
#include "machine/tensor_map.hpp"

namespace sim {
namespace {

constexpr u32 warpgroup_warps = 4;
constexpr u32 rows_per_warp = 16;

u32 wgmma_agent(const warp& by) { return by.agent - by.index + agents::wgmmas + (by.index / warpgroup_warps); }

std::span<const warp> warpgroup_of(const warp& by) {
  const u32 first = by.index / warpgroup_warps * warpgroup_warps;
  if (first + warpgroup_warps > by.home->warps.size()) {
    fail(by, access::several_lanes, "divergence", "a WGMMA needs all four warps of its warpgroup");
  }
  return by.home->warps.subspan(first, warpgroup_warps);
}

// A matrix in shared memory, in pieces of 16 bytes that run along k or, if it is transposed, along m or n.
class shared_matrix {
 public:
  shared_matrix(u64 descriptor, bool transposed)
      : start_(field(descriptor, 0)),
        leading_(field(descriptor, 16)),
        stride_(field(descriptor, 32)),
        line_offset_((descriptor >> 49 & 7) * 128),
        swizzle_(std::array{0, 128, 64, 32}[descriptor >> 62]),
        transposed_(transposed) {}

  template <class Element>
  void read(const warp& by, u32 first_row, u32 rows, u64 (*matrix)[tile_product::most_k]) const {
    constexpr u32 per_piece = piece_bytes / sizeof(Element);
    access reading = by.stamp(access::several_lanes, access_kind::wgmma);
    reading.agent = wgmma_agent(by);
    reading.time = by.wgmma_committed + 1;
    for (u32 row = 0; row < rows; row += transposed_ ? per_piece : 1) {
      for (u32 k = 0; k < 2 * per_piece; k += transposed_ ? 1 : per_piece) {
        const u32 offset =
            transposed_ ? along_rows((first_row + row) / per_piece, k) : along_k(first_row + row, k / per_piece);
        const u32 address = swizzled(start_ + offset - line_offset_, swizzle_) + line_offset_;
        const auto* elements = reinterpret_cast<const Element*>(
            locate_shared(by, reading.lane, address, piece_bytes, piece_bytes).bytes());
        by.home->shadow.read(by, reading, address, piece_bytes);
        for (u32 each = 0; each < per_piece; ++each)
          (transposed_ ? matrix[row + each][k] : matrix[row][k + each]) = elements[each];
      }
    }
  }

 private:
  static u32 field(u64 descriptor, u32 position) { return (descriptor >> position & low_bits(14)) * piece_bytes; }

  // The ISA's canonical layouts, K-major and MN-major.
  u32 along_k(u32 row, u32 piece) const {
    if (swizzle_ == 0) return (row % 8 * piece_bytes) + (row / 8 * stride_) + (piece * leading_);
    return (row % 8 * swizzle_) + (row / 8 * stride_) + (piece * piece_bytes);
  }
  u32 along_rows(u32 piece, u32 k) const {
    if (swizzle_ == 0) return (piece * stride_) + (k % 8 * piece_bytes) + (k / 8 * leading_);
    const u32 per_line = swizzle_ / piece_bytes;
    return (piece % per_line * piece_bytes) + (piece / per_line * leading_) + (k % 8 * swizzle_) + (k / 8 * stride_);
  }

  u32 start_, leading_, stride_, line_offset_, swizzle_;
  bool transposed_;
};

struct multiplicand {
  operands registers;  // a descriptor, or a fragment
  bool negated = false;
  bool transposed = false;

  void read(const warp& by, type as, u32 first_row, u32 rows, u64 (*matrix)[tile_product::most_k]) const {
    if (registers.size() == 1) {
      const u64* descriptors = by.data<u64>(registers[0]);
      if (std::count(descriptors, descriptors + warp_size, descriptors[0]) != warp_size) {
        fail(by, access::several_lanes, "divergence", "the threads of a warp give different descriptors to a WGMMA");
      }
      const shared_matrix source(descriptors[0], transposed);
      if (as.bits == 8) source.read<u8>(by, first_row, rows, matrix);
      if (as.bits == 16) source.read<u16>(by, first_row, rows, matrix);
      if (as.bits == 32) source.read<u32>(by, first_row, rows, matrix);
    } else {
      read_multiplicand(by, registers, as, rows, matrix);
    }
    for (u32 row = 0; negated && row < rows; ++row) {
      for (u64& element : matrix[row]) element ^= u64{1} << (as.bits - 1);
    }
  }
};

action multiply_async(decoder& d) {
  const auto [m, n, k] = d.take_shape();
  const type sum = d.take_type();
  const product_form form{rows_per_warp, n, k, d.take_type(), d.take_type(), sum, sum, d.take("satfinite"), true};
  require_supported(form);
  const operands sums = d.outs(0, fragment_register_type(sum));
  const bool in_registers = d.argument(1).shape == ptx::argument::group;
  multiplicand a{d.ins(1, in_registers ? b32_type : b64_type)};
  multiplicand b{d.ins(2, b64_type)};
  decoder::require(m == 64 && k * form.a.bits == 256 && sums.size() == fragment_registers(rows_per_warp * n, sum) &&
                   a.registers.size() == (in_registers ? 4 : 1) && b.registers.size() == 1);
  if (sum.is_float()) {
    a.negated = d.immediate(4) != 1;
    b.negated = d.immediate(5) != 1;
  }
  if (form.a.bits == 16) {
    a.transposed = !in_registers && d.immediate(6) != 0;
    b.transposed = d.immediate(in_registers ? 6 : 7) != 0;
  }
  d.set_role(origin::accumulates);
  return d.make([=, accumulates = d.in(3, predicate_type)](warp& by) {
    if (!by.gather_whole()) return;
    warpgroup_of(by);
    if (!by.wgmma_fenced)
      fail(by, access::several_lanes, "missing-wait", "a warp's first WGMMA has no wgmma.fence before it");
    tile_product& product = scratch_product();
    a.read(by, form.a, by.index % warpgroup_warps * rows_per_warp, rows_per_warp, product.a);
    b.read(by, form.b, 0, form.n, product.b);
    if (by.predicate(accumulates) != 0) {
      read_sums(by, sums, sum, rows_per_warp, product);
    } else {
      for (u32 row = 0; row < rows_per_warp; ++row) std::fill_n(product.sums[row], form.n, 0);
    }
    product.multiply(form, by.home->grid->arch);
    write_sums(by, sums, sum, rows_per_warp, product);
    mark_accumulators(by, sums);
  });
}

void wait_for_groups(warp& by, u32 left_pending) {
  // A warp that takes no part in any product waits for nothing, and need not be one of four.
  if (!by.gather() || by.wgmma_committed == 0) return;
  const u32 complete = by.wgmma_committed - std::min(left_pending, by.wgmma_committed);
  // A group is the work of all four warps, so a single warp's wait frees its operands.
  if (std::ranges::any_of(warpgroup_of(by), [&](const warp& each) { return each.wgmma_committed < complete; })) {
    by.retry(by.mask, wait::turn);
    return;
  }
  by.wgmma_complete = std::max(by.wgmma_complete, complete);
  by.known.advance(wgmma_agent(by), complete);
}

}  // namespace

action decode_wgmma(decoder& d) {
  d.ignore({"sync", "aligned"});
  switch (d.take_one({"fence", "commit_group", "wait_group", "mma_async"})) {
    case 0: return d.make([](warp& by) { by.wgmma_fenced = by.gather() || by.wgmma_fenced; });
    case 1:
      return d.make([](warp& by) {
        if (!by.gather()) return;
        ++by.wgmma_committed;
        ++by.home->grid->progress;
      });
    case 2: return d.make([pending = static_cast<u32>(d.immediate(0))](warp& by) { wait_for_groups(by, pending); });
    default: return multiply_async(d);
  }
}

}  // namespace sim
