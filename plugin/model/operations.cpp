// What each call means to the checks: who must make it, and what it orders.
#include "model/operations.hpp"

namespace mathdx::plugin {
namespace {

// Where the effect depends on the architecture or the arguments, a row has the strongest.
constexpr operation operation_table[] = {
    {"unknown", callers::any, ordering::products},
    {"block_barrier", callers::any, ordering::threads},
    {"warp_barrier", callers::any, ordering::threads},
    {"external"},
    {"helper"},
    {"bind"},

    {"copy", callers::block},
    {"copy_wait", callers::block, ordering::copies},
    {"clear", callers::block},
    {"copy_fragment"},
    {"axpby"},
    {"make_tensor"},
    {"transpose_view"},
    {"conj_transpose_view"},
    {"reshape_view"},
    {"padded_view"},
    {"planar_view"},
    {"matrix_tile"},
    {"tensor_tile"},
    {"slice"},
    {"set_flag"},

    {"product.shared"},
    {"product.extra_shared"},
    {"product.product_index"},
    {"product.thread_rank"},
    {"product.get_accumulator"},
    {"product.suggest_accumulator"},
    {"product.make_row_vector"},
    {"product.make_col_vector"},
    {"product.make_row_parts"},
    {"product.make_col_parts"},
    {"product.sync", callers::product, ordering::threads},
    {"product.copy", callers::product},
    {"product.copy_wait", callers::product, ordering::copies},
    {"product.execute", callers::product},
    {"product.execute_async", callers::product},
    {"product.turns", callers::product, ordering::threads},
    {"product.queue_a", callers::product, ordering::threads},
    {"product.queue_b", callers::product, ordering::threads},
    {"product.open", callers::product, ordering::threads},
    {"product.join", callers::product, ordering::threads},
    {"product.for_each_tile", callers::block, ordering::threads},
    {"product.get_tile", callers::block, ordering::threads},
    {"product.factor", callers::product, ordering::copies},
    {"product.transform", callers::product, ordering::copies},

    {"factors.result"},
    {"factors.apply", callers::product, ordering::copies},
    {"factors.store", callers::product, ordering::copies},
    {"factors.inverse", callers::product, ordering::copies},
    {"factors.determinant", callers::product, ordering::copies},

    {"turns.take", callers::any, ordering::threads},
    {"turns.pass", callers::any, ordering::threads},
    {"queue.push", callers::product, ordering::copies},
    {"queue.front", callers::product, ordering::copies},
    {"queue.at", callers::product, ordering::copies},
    {"queue.store", callers::product},
    {"queue.pop", callers::product, ordering::threads},

    {"tile.c"},
    {"tile.of"},
    {"tile.get_accumulator"},
    {"tile.reduction_buffer"},
    {"tile.set_flag", callers::product, ordering::threads},
    {"tile.reset_tile", callers::block, ordering::copies},
    {"tile.execute", callers::block, ordering::products},

    {"accumulator.as"},
    {"accumulator.axpby"},
    {"accumulator.clear"},
    {"accumulator.element"},
    {"accumulator.fold_into"},
    {"accumulator.for_each"},
    {"accumulator.get_results"},
    {"accumulator.load"},
    {"accumulator.make_partition_and_copy"},
    {"accumulator.map"},
    {"accumulator.map_fragment_index"},
    {"accumulator.partition_and_copy"},
    {"accumulator.partition_like_C"},
    {"accumulator.reduce", callers::product, ordering::threads},
    {"accumulator.reduce_cols", callers::product, ordering::threads},
    {"accumulator.reduce_rows", callers::product, ordering::threads},
    {"accumulator.store"},
    {"accumulator.transform"},
    {"accumulator.wait"},

    {"parts.any"},
    {"parts.reduce", callers::product, ordering::threads},
    {"vector.for_each"},
    {"vector.load"},
    {"vector.map"},
    {"vector.store"},
    {"vector.transform"},

    // Only the plugin and the headers themselves call these.
    {"generated_body", callers::any, ordering::products},
    {"has_all_barriers"},
    {"probe"},
    {"wgmma", callers::any, ordering::products},
};

bool mentions(StringRef text, std::initializer_list<StringRef> words) {
  return llvm::any_of(words, [&](StringRef word) { return text.contains(word); });
}

// The sync of a cooperative group picks its instruction at run time, so the class must tell.
StringRef label_of_sync(const FunctionDecl* function) {
  const auto* group = dyn_cast<CXXRecordDecl>(function->getParent());
  if (group == nullptr || group->getIdentifier() == nullptr) return {};
  if (!StringRef(group->getQualifiedNameAsString()).starts_with("cooperative_groups::")) return {};
  return llvm::is_contained({"thread_block", "grid_group", "cluster_group"}, group->getName()) ? "block_barrier"
                                                                                               : "unknown";
}

}  // namespace

const operation& operation_labelled(StringRef label) {
  static const llvm::StringMap<const operation*> by_label = [] {
    llvm::StringMap<const operation*> rows;
    for (const operation& row : operation_table) rows[row.label] = &row;
    return rows;
  }();
  const operation* row = by_label.lookup(label);
  return row != nullptr ? *row : operation_table[0];
}

StringRef foreign_label(const FunctionDecl* function) {
  const StringRef name = function->getIdentifier() != nullptr ? function->getName() : "";
  if (name.starts_with("__syncthreads")) return "block_barrier";
  // Clang writes the body of a lambda's function pointer only when it generates code.
  if (const auto* method = dyn_cast<CXXMethodDecl>(function); method != nullptr && method->isLambdaStaticInvoker())
    return "unknown";
  if (name == "__syncwarp") return "warp_barrier";
  if (name == "sync") {
    if (const StringRef label = label_of_sync(function); !label.empty()) return label;
  }
  const bool is_of_libc = llvm::is_contained({"printf", "vprintf", "malloc", "free"}, name) && function->isExternC();
  if (is_of_libc || name == "__assert_fail" || name == "__assertfail") return "external";
  if (function->getBuiltinID() != 0) return mentions(name, {"bar", "wait", "sync", "fence"}) ? "unknown" : "";
  return function->hasBody() || function->isTrivial() || name.starts_with("__nv_") ? "" : "unknown";
}

bool may_order(const AsmStmt* statement) {
  const auto* gnu = dyn_cast<GCCAsmStmt>(statement);
  return gnu == nullptr || mentions(gnu->getAsmString(), {"bar", "wait", "sync", "fence", "call", "acquire"});
}

}  // namespace mathdx::plugin
