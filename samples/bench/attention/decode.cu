// The entry point of decode_rows.py.
#include "../../attention/decode.hpp"

#include <cstdio>

using brain = __nv_bfloat16;

// With heads of 128.
extern "C" bool paged_decode(const brain* q, const brain* k, const brain* v, const int* table, const int* lengths,
                             brain* o, void* workspace, int workspace_bytes, int sequences, int heads, int kv_heads,
                             int pages, int page_size, int table_cols, cudaStream_t stream) {
  const sample::decode_problem<brain> problem{.sequences = sequences,
                                              .heads = heads,
                                              .kv_heads = kv_heads,
                                              .head_size = 128,
                                              .pages = pages,
                                              .page_size = page_size,
                                              .q = q,
                                              .k = k,
                                              .v = v,
                                              .table = mathdx::matrix(table, sequences, table_cols, mathdx::row_major),
                                              .lengths = lengths,
                                              .o = o};
  const mathdx::status launched =
      sample::decode<128>({.stream = stream, .workspace = {workspace, workspace_bytes}}, problem);
  if (!launched.ok()) std::fprintf(stderr, "%s\n", launched.message().c_str());
  return launched.ok();
}
