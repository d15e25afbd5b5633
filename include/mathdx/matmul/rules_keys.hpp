// The rules that a descriptor must keep on every architecture.
#pragma once

#include <mathdx/kernel/common_rules.hpp>
#include <mathdx/matmul/operands.hpp>

namespace mathdx::detail {

// These keep every index within a tile an int. Memory and registers set much lower limits on most tiles.
inline constexpr number max_extent = 1 << 15;

inline constexpr operand all_operands[] = {operand::a, operand::b, operand::c};

constexpr const char* name_of(operand which) { return abc<const char*>{"A", "B", "C"}[which]; }
constexpr key_place place_of(const char* key, operand which) { return {key, static_cast<int>(which)}; }

constexpr void check_enumerators(const descriptor& d, fault_list& faults) {
  const auto require = [&](bool named, key_place place) { check_named(named, place, faults); };
  for (const operand which : all_operands) {
    require(static_cast<int>(d.precision[which]) < precision_count, place_of(d.precision.name, which));
    require(d.arrangement[which] <= col_major, place_of(d.arrangement.name, which));
  }
  require(d.transpose_mode.a <= conj_transposed && d.transpose_mode.b <= conj_transposed, {d.transpose_mode});
  require(d.data_type.value <= data_type::complex_times_real, {d.data_type});
  require(d.shared.value <= shared_none, {d.shared});
  require(d.schedule.value <= ping_pong, {d.schedule});
  check_group_enumerators(d, faults);
}

constexpr void check_required_keys(const descriptor& d, fault_list& faults) {
  if (!d.with_pipeline.value && !d.forms.given()) check_given(d.size, "{32, 16, 64}", faults);
  check_given(d.precision, "{f16, f16, f32}", faults);
  if (!d.transpose_mode.given()) check_given(d.arrangement, "{row_major, col_major, row_major}", faults);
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
  check_one_block_key(d, faults);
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
  check_block_keys(d, d.schedule.value == ping_pong ? "ping_pong" : nullptr, faults);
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
