// A problem of attention on the device, and its results in f64 with bounds on their errors.
#pragma once

#include <functional>
#include <vector>

#include "support/device_matrix.hpp"

namespace attention {

using support::device_matrix;
using support::index_t;

constexpr int endless = 1 << 29;

// Of a scaled score, and the sequence, head, query and key.
using score_function = std::function<double(double, int, int, int, int)>;

struct case_spec {
  std::vector<int> queries, keys;  // the length of each sequence
  int heads = 1, key_heads = 1;
  int size = 0;             // of a head
  bool is_packed = false;   // and then heads lie side by side in a row. Either way NaN follows each sequence
  bool has_lengths = true;  // or else all are equal, and nothing follows them
  int before = endless, after = endless;
  float scale = 0.25F;
  mathdx::arrangement of_v = mathdx::row_major;
  score_function score{}, slope{};
};

// The queries or the keys.
struct case_tokens {
  int heads, longest, rows;
  std::vector<int> counts, firsts;
  device_matrix lengths, starts;

  case_tokens(const case_spec& spec, const std::vector<int>& given, int head_count);
};

class attention_case {
 public:
  attention_case(const case_spec& given, mathdx::precision type, mathdx::precision out);

  // Once the kernel has written o and lse.
  void check_forward(support::location where = support::location::current()) const;
  // Writes o and saved as a forward pass would.
  void fill_forward();
  void check_backward(support::location where = support::location::current()) const;

  const case_spec spec;
  const case_tokens queries, keys;
  device_matrix q, k, v, o, lse, saved, d_o, d_q, d_k, d_v;

 private:
  struct weighted_row;
  struct inputs;

  support::position place(const case_tokens& of, int sequence, int head, int token, index_t col = 0) const;
  void fill_tokens(device_matrix& matrix, const case_tokens& of, int seed) const;
  support::host_matrix blank_like(const device_matrix& matrix, const case_tokens& of, double inside) const;
  void for_each_row(const inputs& from, const std::function<void(const weighted_row&)>& visit) const;
  std::pair<support::host_matrix, support::host_matrix> expected_forward() const;
};

}  // namespace attention
