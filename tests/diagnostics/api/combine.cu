// Stores that combine, and views as outputs.
// RUN: %verify %s
#include "common.hpp"

#define AT(pointer) make_tensor(pointer, make_layout<32, 16>())

[[mathdx::matmul(mm, small)]]
__global__ void types(__nv_fp8_e4m3* narrow, short* shorts, tfloat32* rounded, complex<float>* pairs, const float* fixed) {
  auto acc = mm.get_accumulator();
  acc.store(AT(narrow), combine::add);  // expected-error {{combine::add cannot update __nv_fp8_e4m3 atomically; use f16, bf16, f32, f64 or an integer of 32 or 64 bits, and convert afterwards [mathdx-combine]}}
  acc.store(AT(shorts), combine::max);  // expected-error {{combine::max cannot update short atomically}}
  acc.store(AT(rounded), combine::add); // expected-error {{[mathdx-combine]}}
  acc.store(AT(fixed), combine::add);   // expected-error {{[mathdx-const]}}
  acc.store(narrow, combine::add);      // expected-error {{[mathdx-tensor]}}
  const auto widened = acc.map([](float x) { return complex<float>{x, x}; });
  widened.store(AT(pairs), combine::add);
  widened.store(AT(pairs), combine::min);                  // expected-error {{combine::min needs real values, but the destination holds}}
  mm.make_row_vector(0.F).store(shorts, 32, combine::add); // expected-error {{combine::add cannot update short atomically}}
}

[[mathdx::matmul(mm, piped)]] [[mathdx::matmul(second, base, {.size = {128, 16, 128}, .shared = shared_b})]]
__global__ void views(device_pipeline<__half> p, matrix_view<const __half> x, matrix_view<const float> scales, const int* rows) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.load(tile.of(x.scaled<1, 128>(scales))); // expected-error {{of() cannot take a view that is scaled, 4-bit or of patches; only products read those [mathdx-view]}}
    const auto gathered = tile.of(x.rows_at(rows, 128));
    acc.store(gathered); // expected-error {{[mathdx-const]}}
    auto [sb] = second.shared();
    second.execute(gathered, sb); // expected-error {{A is a tile of a view, which execute cannot read; copy it to shared memory first [mathdx-view]}}
  });
}
