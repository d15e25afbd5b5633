// Each mistake with a pipeline that has no tile is one error, however many epilogues its forms have.
// RUN: %verify %s
#include <cuda_fp16.h>

#include "common.hpp"

#define KERNEL(name)                                                                                              \
  [[mathdx::matmul(mm, base,                                                                                      \
                   {.with_pipeline = true,                                                                        \
                    .forms = {tile_form(128, 64, 64), tile_form(64, 32, 64), tile_form(16, 64, 64)}})]] \
  __global__ void name(device_pipeline<__half> p, float* out)

constexpr auto plus = [](float x, float y) { return x + y; };

KERNEL(traits) {
  // expected-error@+1 {{m differs between the forms of a pipeline with no 'size'; in the epilogue ask its tile}}
  out[0] = mm.m;
  // expected-error@+1 {{block_size differs between the forms}}
  __shared__ float own[mm.block_size];
  // expected-error@+1 {{pipeline_depth differs between the forms}}
  out[1] = mm.pipeline_depth;
  // expected-error@+1 {{c_dim differs between the forms}}
  get_tile(matrix(out, 4, 4, row_major), mm.c_dim, 0, 0);
  // expected-error@+1 {{a tile's layout differs between the forms}}
  make_tensor(out, mm.get_layout_gmem_c());
  // expected-error@+1 {{leading_dimension differs between the forms}}
  out[2] = mm.leading_dimension.c;
  static_assert(mm.precision.a == f16 && mm.with_pipeline && !mm.batch_invariant && mm.max_threads_per_block == 384);
}

KERNEL(calls) {
  // expected-error@+1 {{in the epilogue call tile.get_accumulator() [mathdx-forms]}}
  auto total = mm.get_accumulator();
  // expected-error@+1 {{in the epilogue call tile.reduction_buffer()}}
  __shared__ reduction_buffer<mm> buffer;
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    total.transform(plus, acc);
    acc.transform(plus, total);
    // expected-error@+1 {{in the epilogue call tile.sync()}}
    mm.sync();
    // expected-error@+1 {{in the epilogue call tile.thread_rank()}}
    if (mm.thread_rank() == 0) *out = 0;
    // expected-error@+1 {{in the epilogue call tile.make_row_vector(value)}}
    auto scales = mm.make_row_vector(0.0F);
    scales.load(out);
    acc.transform(plus, scales);
    acc.reduce_cols(plus, buffer).store(out);
  });
}

KERNEL(own_order) {
  // expected-error@+1 {{get_tile counts in tiles, so its pipeline needs a 'size'; or use for_each_tile [mathdx-forms]}}
  auto tile = mm.get_tile(p, 0, 0);
  tile.reset_tile(1, 1);
}

template <class Accumulator>
__device__ void broken_helper(Accumulator& acc) {
  acc.no_such_call();  // expected-error {{no member named 'no_such_call'}}
}

KERNEL(in_the_epilogue) {
  // expected-note@+2 {{in instantiation of}} expected-note@+3 {{in instantiation of}}
  // expected-note@+3 {{in instantiation of}}
  mm.for_each_tile(p, [&](auto& acc, auto tile) { acc.stor(tile.c()); });  // expected-error {{no member named 'stor'}}
  mm.for_each_tile(p, [&](auto& acc, auto tile) -> void { *out = tile.rank; });  // expected-error {{no member named}}
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    broken_helper(acc);  // expected-note {{in instantiation of}}
  });
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([](float x, int row) { return x; });  // expected-error {{[mathdx-transform]}}
  });
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.store(make_tensor(out, make_layout<64, 64>()));  // expected-error {{[mathdx-shape]}}
  });
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    slice_rows<32, 32>(acc).for_each([&](float x) { *out = x; });  // expected-error {{[mathdx-shape]}}
  });
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.store(tile.of(out));  // expected-error {{[mathdx-tensor]}}
  });
  mm.for_each_tile(p, [&](auto& acc) {});  // expected-error {{[mathdx-epilogue]}}
}
