// All that the checks of kernels know of a product's descriptor.
#pragma once

#include <mathdx/core/values.hpp>

#include "base/clang.hpp"

namespace mathdx::plugin {

struct session;

struct product_facts {
  const CXXRecordDecl* type = nullptr;  // which two products with one descriptor can share
  StringRef noun = "product";
  // The key that puts several in a block, and the call that tells them apart.
  StringRef count_key = "products_per_block", index_call = "product_index";
  execution_scope scope = per_block;
  xyz<long long> block{};
  int threads = 0;         // that share one product
  int launch_threads = 0;  // with a pipeline's loaders
  int consumers = 1;       // of the kernel
  int first_barrier = 0;   // among the library's; zero unless its groups have their own
  int first_turn = 0;      // likewise; zero unless its warpgroups can take turns
  bool static_block_dim = false;
  bool pipelined = false;
  bool ping_pong = false;  // in some form
  bool has_forms = false;
  long long least_form_bytes = 0;  // of shared memory, in which one of them runs
  bool whole_rows = false;
  bool promotes = false;                // its WGMMA ends within each call
  int cluster = 1;                      // blocks, if the key is given
  int cluster_n = 1;                    // of those, along n
  int split_k = 1;                      // if the key is given
  int queue_depth = 0;                  // if it has queues
  bool is_queue = false;                // its attribute declares one, and no product
  bool has_producer = false;            // of a queue, on any architecture that has them
  bool works_in_shared_memory = false;  // of its own, as solvers and most FFTs do
  bool shares_factors = false;          // the first tensor of its shared() is their place
  ab<long long> contiguous_bytes{};     // of one row or column of each tile
  // The keys for which `launch` prepares a pipeline, with numbers that are equal where their values are.
  std::vector<std::pair<StringRef, std::vector<long long>>> pipeline_keys{};

  int block_threads() const { return static_cast<int>(block.x * block.y * block.z); }
  // A block has several of its products, and they have several threads each.
  bool has_groups() const {
    return scope == per_warp || (scope == per_block && !pipelined && threads < block_threads());
  }
  // Those that make its calls together.
  StringRef callers() const { return scope == per_warp ? "warp" : has_groups() ? noun : "block"; }
};

// The product that a class is, or that is its first template argument. Null for other classes.
const CXXRecordDecl* product_behind(const CXXRecordDecl* record);

product_facts facts_of_product(const session& unit, const CXXRecordDecl* record, architecture sm);

}  // namespace mathdx::plugin
