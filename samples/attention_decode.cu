// Paged decoding: queues of a paged view, and blocks that join their parts. See attention/decode.hpp.
#include <cmath>

#include "attention/decode.hpp"
#include "self_check.hpp"

int main() {
  using brain = __nv_bfloat16;
  constexpr int sequences = 2, heads = 4, head_size = 128, page_size = 16, table_cols = 26,
                pages = sequences * table_cols;
  constexpr int length_of[sequences] = {400, 21};
  const auto draw = [] { return sample::small_integer() / 2; };
  const sample::device_array<brain> q(sequences * heads * head_size, draw);
  const sample::device_array<brain> k(pages * page_size * head_size, draw);
  const sample::device_array<brain> v(pages * page_size * head_size, draw);
  const sample::device_array<brain> o(sequences * heads * head_size, [] { return NAN; });
  const sample::device_array<int> table(pages, [nth = 0]() mutable { return nth++ * 7 % pages; });
  const sample::device_array<int> lengths(sequences, [&, nth = 0]() mutable { return length_of[nth++]; });

  // All four heads share one head of keys and values.
  const sample::decode_problem<brain> problem{
      .sequences = sequences,
      .heads = heads,
      .kv_heads = 1,
      .head_size = head_size,
      .pages = pages,
      .page_size = page_size,
      .q = q.data(),
      .k = k.data(),
      .v = v.data(),
      .table = mathdx::matrix(table.data(), sequences, table_cols, mathdx::row_major),
      .lengths = lengths.data(),
      .o = o.data()};
  sample::require(sample::decode<head_size>({}, problem));

  const auto expected = [&](int i) {
    const int row = i / head_size, sequence = row / heads;
    double total = 0, mixed = 0;
    for (int key = 0; key < length_of[sequence]; ++key) {
      const int token = table[sequence * table_cols + key / page_size] * page_size + key % page_size;
      const double weight = std::exp(sample::dot(q, row, k, token, head_size) / std::sqrt(head_size));
      total += weight;
      mixed += weight * double(v[token * head_size + i % head_size]);
    }
    return mixed / total;
  };
  // The weights and the result are each rounded to bf16, within 2^-8, and no value exceeds 1.5.
  return o.check(expected, 0x1p-8, 0x1.ap-8);
}
