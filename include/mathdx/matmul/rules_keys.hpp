// The rules that a descriptor must keep on every architecture.
#pragma once

#include <mathdx/core/fault.hpp>
#include <mathdx/matmul/operands.hpp>

namespace mathdx::detail {

// These keep every index within a tile an int. Memory and registers set much lower limits on most tiles.
inline constexpr number max_extent = 1 << 15;
inline constexpr number max_leading_dimension = (1 << 24) - 1;
inline constexpr number max_block_z = 64;

inline constexpr operand all_operands[] = {operand::a, operand::b, operand::c};

constexpr const char* name_of(operand which) { return abc<const char*>{"A", "B", "C"}[which]; }
constexpr const char* name_of(arrangement order) { return order == row_major ? "row_major" : "col_major"; }
constexpr key_place place_of(const char* key, operand which) { return {key, static_cast<int>(which)}; }

// A cast can make a value that has no name, and the tables have no row for it.
constexpr void check_enumerators(const descriptor& d, fault_list& faults) {
  const auto require = [&](bool named, key_place place) {
    if (!named) faults.add({"value", place, "this value of '%0' is none of its enumerators", {place.key}});
  };
  for (const operand which : all_operands) {
    require(static_cast<int>(d.precision[which]) < precision_count, place_of(d.precision.name, which));
    require(d.arrangement[which] <= col_major, place_of(d.arrangement.name, which));
  }
  require(d.transpose_mode.a <= conj_transposed && d.transpose_mode.b <= conj_transposed, {d.transpose_mode});
  require(d.data_type.value <= data_type::complex_times_real, {d.data_type});
  require(d.execution.value <= per_thread, {d.execution});
  require(d.shared.value <= shared_none, {d.shared});
  require(d.schedule.value <= ping_pong, {d.schedule});
  require(!d.sm.given() || facts_of(static_cast<int>(d.sm.value)).sm == d.sm.value, {d.sm});
}

constexpr void check_required_keys(const descriptor& d, fault_list& faults) {
  const auto require = [&](bool given, const char* key, const char* example) {
    if (!given)
      faults.add({"missing-key", {key}, "the descriptor has no '%0'; add one, such as '.%0 = %1'", {key, example}});
  };
  require(d.size.given() || d.with_pipeline.value || d.forms.given(), d.size.name, "{32, 16, 64}");
  require(d.precision.given(), d.precision.name, "{f16, f16, f32}");
  require(d.arrangement.given() || d.transpose_mode.given(), d.arrangement.name, "{row_major, col_major, row_major}");
}

constexpr void check_size(const descriptor& d, fault_list& faults) {
  const number extents[] = {d.size.m, d.size.n, d.size.k};
  const char* const names[] = {"m", "n", "k"};
  for (int i = 0; i < 3; ++i) {
    if (extents[i] < 1) {
      faults.add({"size", {d.size, i}, "%0 is %1, but each extent must be at least 1", {names[i], extents[i]}});
    } else if (extents[i] > max_extent) {
      faults.add({"size",
                  {d.size, i},
                  "%0 is %1, but 'size' is one tile, with extents of at most %2; a pipeline takes larger matrices",
                  {names[i], extents[i], max_extent}});
      return;
    }
  }
}

constexpr void check_split_precision(const descriptor& d, fault_list& faults) {
  const abc<precision> p = d.precision;
  if ((p.a == tf32x3) == (p.b == tf32x3)) return;
  const operand odd = p.a == tf32x3 ? operand::b : operand::a;
  faults.add({"precision",
              place_of(d.precision.name, odd),
              "precision of %0 is %1, but tf32x3 splits both inputs; tf32x3 would pass, and the matrix may still be "
              "stored as %1, which is converted on the way",
              {name_of(odd), name_of(p[odd])},
              "tf32x3"});
}

constexpr void check_precision(const descriptor& d, fault_list& faults) {
  const abc<precision> p = d.precision;
  if (is_floating(p.a) == is_floating(p.b) && is_floating(p.a) == is_floating(p.c))
    return check_split_precision(d, faults);
  operand odd = operand::c;
  if (is_floating(p.a) != is_floating(p.b)) odd = is_floating(p.a) == is_floating(p.c) ? operand::b : operand::a;
  const precision other = odd == operand::a ? p.b : p.a;
  const precision sum = is_floating(other) ? f32 : i32;
  const char* const passing = name_of(odd == operand::c ? sum : other);
  faults.add({"precision",
              place_of(d.precision.name, odd),
              "precision of %0 is %1, but all three must be integer or all floating; %2 would pass, and the matrix may "
              "still be stored as %1, which is converted on the way",
              {name_of(odd), name_of(p[odd]), passing},
              passing});
}

constexpr void check_conflicts(const descriptor& d, fault_list& faults) {
  if (d.arrangement.given() && d.transpose_mode.given()) {
    faults.add({"conflict",
                {d.transpose_mode},
                "'transpose_mode' and 'arrangement' are both given, but say the same thing; keep 'arrangement'"});
  }
  if (d.block_dim.state != presence::absent && d.block_size.state != presence::absent) {
    faults.add({"conflict", {d.block_size}, "'block_size' and 'block_dim' are both given in one part; keep one"});
  }
  const bool is_a = d.conjugate.a && !is_complex(d, operand::a);
  if (is_a || (d.conjugate.b && !is_complex(d, operand::b))) {
    faults.add({"conjugate",
                {d.conjugate, is_a ? 0 : 1},
                is_complex(d) ? "%0 is conjugated, but 'data_type' makes it real; false would pass"
                              : "%0 is conjugated, but the product is real; add '.data_type = data_type::complex', or "
                                "remove 'conjugate'",
                {name_of(is_a ? operand::a : operand::b)}});
  }
}

constexpr void check_block(const descriptor& d, fault_list& faults) {
  if (!d.block_dim.given() && !d.block_size.given()) return;
  const char* key = d.block_dim.given() ? d.block_dim.name : d.block_size.name;
  const xyz<number> block = d.block_dim.given() ? d.block_dim.value() : xyz<number>{d.block_size.value};
  const number extents[] = {block.x, block.y, block.z};
  const char* const names[] = {d.block_dim.given() ? "block_dim.x" : key, "block_dim.y", "block_dim.z"};
  for (int i = 0; i < 3; ++i) {
    const number most = i == 2 ? max_block_z : max_block_threads;
    if (extents[i] >= 1 && extents[i] <= most) continue;
    faults.add({"block-dim", {key, i}, "%0 is %1, but must be from 1 to %2", {names[i], extents[i], most}});
    return;
  }
  const number threads = block.x * block.y * block.z;
  if (threads > max_block_threads) {
    faults.add({"block-dim",
                {key},
                "block_dim is %0 x %1 x %2 = %3 threads, but a block has at most 1024",
                {block.x, block.y, block.z, threads}});
  } else if (threads % warp_threads != 0 && (d.schedule.value == ping_pong || d.execution.value == per_warp)) {
    const number whole = round_up(threads, warp_threads);
    faults.add({"block-dim",
                {key, block.x == threads ? 0 : -1},
                "%0 gives %1 threads, but %2 needs whole warps, a multiple of 32; %3 would pass",
                {key, threads, d.execution.value == per_warp ? "per_warp" : "ping_pong", whole},
                block.x == threads ? whole : 0});
  }
}

template <class Key>
constexpr void check_alignment(const descriptor& d, const Key& key, fault_list& faults) {
  if (!key.given()) return;
  for (const operand which : all_operands) {
    const number bytes = key[which];
    const number needed = format_of(d, which).bytes();
    const key_place place = place_of(key.name, which);
    if (bytes < 1 || bytes > max_vector_bytes || (bytes & (bytes - 1)) != 0) {
      // Whatever is aligned to `bytes` is aligned to each power of two that divides it.
      const number implied = bytes < 1 ? needed : greater<number>(needed, power_of_two_in(bytes, max_vector_bytes));
      faults.add({"alignment",
                  place,
                  "%0 of %1 is %2 bytes, but must be a power of two of at most 16; %3 would pass",
                  {Key::name, name_of(which), bytes, implied},
                  implied});
    } else if (bytes < needed) {
      faults.add({"alignment",
                  place,
                  "%0 of %1 is %2 %3, but %4%5 values need a multiple of %6",
                  {Key::name, name_of(which), bytes, bytes == 1 ? "byte" : "bytes",
                   is_complex(d, which) ? "complex " : "", name_of(d.precision[which]), needed},
                  needed});
    }
  }
}

template <class Key>
constexpr void check_leading_dimension(const descriptor& d, const Key& key, fault_list& faults) {
  if (!key.given()) return;
  for (const operand which : all_operands) {
    const number given = key[which];
    const arrangement order = arrangement_of(d, which);
    const extents shape = extents_of(tile_of(d), which);
    const number most = lesser<number>(max_leading_dimension, INT32_MAX / shape.across(order));
    const key_place place = place_of(key.name, which);
    if (given < shape.along(order)) {
      faults.add({"leading-dimension",
                  place,
                  "%6 of %0 is %1, but %0 is %2 x %3 and %4, so needs at least %5",
                  {name_of(which), given, shape.rows, shape.cols, name_of(order), shape.along(order), Key::name},
                  shape.along(order)});
    } else if (given > most) {
      faults.add({"leading-dimension",
                  place,
                  "%3 of %0 is %1, but may be at most %2; pass a larger one at run time",
                  {name_of(which), given, most, Key::name}});
    }
  }
}

}  // namespace mathdx::detail
