// The row of [[mathdx::queue]]: its words, its rules, and its plan in words.
#include "families/queue/family.hpp"

#include <mathdx/queue/rules.hpp>

#include "families/swizzle_figure.hpp"

namespace mathdx::plugin {
namespace {

std::string loader_in_words(const detail::queue_plan& plan) {
  if (!plan.is_by_tma()) {
    const bool is_async = detail::has(plan.block.sm, detail::capability::cp_async) && plan.stage.starts_aligned();
    return std::string(is_async ? "cp.async" : "copies") + (plan.has_producer ? " from a producer" : "");
  }
  return std::string("TMA") + (plan.has_producer ? " from a producer" : "") +
         (plan.cluster > 1 ? formatv(", shared by {0} blocks", plan.cluster).str() : "");
}

}  // namespace

queue_family::queue_family()
    : family_of({.attribute = "queue",
                 .descriptor = "queue_descriptor",
                 .noun = "queue",
                 .example = ".size = {64, 128}",
                 .stand_in = "{.size = {64, 64}, .precision = ::mathdx::f32}",
                 .classes = {"queue_room", "copying_queue"}}) {}

detail::queue_plan queue_family::plan_of(const placed_operation& placed) {
  return detail::plan_queue(unpack(placed.described), placed.kernel, placed.index);
}

detail::fault_list queue_family::key_faults(const description& described) const {
  return detail::find_key_faults(unpack(described));
}

description queue_family::in_block(const description& described, const detail::block_plan& /*block*/) const {
  return described;
}

detail::fault_list queue_family::faults_alone(const description& described, architecture sm) const {
  return detail::find_faults(unpack(described), sm);
}

detail::fault_list queue_family::faults_in_kernel(const placed_operation& placed) const {
  detail::fault_list faults;
  detail::check_queue_fit(unpack(placed.described), placed.kernel, placed.index, faults);
  return faults;
}

std::vector<hint> queue_family::advise(const description& described, const detail::fault& fault,
                                       architecture sm) const {
  queue_descriptor d = unpack(described);
  if (StringRef(fault.tag) != "shared-memory") return {};
  for (int depth = detail::least_depth_of(d) - 1; depth > 0; --depth) {
    d.least_depth = depth;
    if (detail::find_faults(d, sm).empty()) return {{{d.size}, formatv("'.least_depth = {0}' would fit", depth)}};
  }
  return {};
}

long long queue_family::registers_needed(const placed_operation& /*placed*/) const { return 0; }

explanation queue_family::explain(const placed_operation& placed) const {
  const detail::queue_plan plan = plan_of(placed);
  const detail::swizzle& tile = plan.stage.layout;
  return {
      .subject = formatv("{0}x{1}, {2}{3}, {4}", tile.rows, tile.cols, plan.stage.kind.complex ? "complex " : "",
                         detail::name_of(plan.stage.kind.part), tile.order == row_major ? "row_major" : "col_major"),
      .instruction = loader_in_words(plan),
      .resources = formatv("{0} threads, {1} stage{2}, {3} shared bytes", plan.block.threads, plan.memory.stages,
                           plan.memory.stages == 1 ? "" : "s", plan.memory.bytes())};
}

llvm::json::Object queue_family::plan_as_json(const placed_operation& placed) const {
  const detail::queue_plan plan = plan_of(placed);
  return llvm::json::Object{{"attribute", words.attribute},
                            {"size", llvm::json::Array{plan.stage.layout.rows, plan.stage.layout.cols}},
                            {"precision", detail::name_of(plan.stage.kind.part)},
                            {"complex", plan.stage.kind.complex},
                            {"producer", plan.has_producer},
                            {"cluster", plan.cluster}};
}

std::vector<figure> queue_family::draw(const placed_operation& placed) const {
  const detail::swizzle tile = plan_of(placed).stage.layout;
  return {draw_swizzle("A tile", tile, {tile.rows, tile.cols})};
}

product_facts queue_family::facts(const placed_operation& placed) const {
  const detail::queue_plan plan = plan_of(placed);
  const detail::swizzle& tile = plan.stage.layout;
  const long long bytes = 1LL * detail::extents{tile.rows, tile.cols}.along(tile.order) * tile.value_bytes;
  return {.block = plan.block.dim,
          .threads = plan.block.threads,
          .launch_threads = plan.block.launch_threads,
          .consumers = plan.block.consumers,
          .static_block_dim = plan.block.is_exact && !plan.block.has_producer,
          .cluster = detail::cluster_of(unpack(placed.described)),
          .queue_depth = plan.memory.stages,
          .is_queue = true,
          .has_producer = unpack(placed.described).producer.value,
          .contiguous_bytes = {bytes, bytes}};
}

void queue_family::warn(session& /*unit*/, ArrayRef<product> /*all*/, int /*index*/) const {}

std::optional<finding> queue_family::signature_fault(Sema& /*sema*/, const FunctionDecl* function,
                                                     const description& /*described*/) const {
  return finding{"signature", function->getLocation(),
                 "a queue computes nothing, so its function needs a body, and the attribute a name to use in it"};
}

}  // namespace mathdx::plugin
