// The rules that compare a product's plan with what an architecture has.
#pragma once

#include <mathdx/matmul/plan.hpp>
#include <mathdx/matmul/rules_keys.hpp>

namespace mathdx::detail {

constexpr void check_launch_threads(const descriptor& d, const plan& p, fault_list& faults) {
  if (p.launch_threads <= max_block_threads) return;
  const int consumers = p.detail.operation.block.consumers;
  const int extra = p.launch_threads - consumers * p.threads;
  faults.add({"block-dim",
              {d.block_dim.given() ? d.block_dim.name : d.block_size.name},
              "on %0 the pipeline launches %1 threads (%2%3 that compute + %4 that load), but a block has at most 1024",
              {name_of(p.sm), p.launch_threads, consumers == 2 ? "2 consumers of " : "", p.threads, extra}});
}

// Per block the operands are in shared memory, whoever reserves it.
constexpr void check_unreserved_operands(const descriptor& d, architecture sm, fault_list& faults) {
  for (const operand which : all_operands) {
    const extents shape = extents_of(tile_of(d), which);
    const number bytes = static_cast<number>(shape.rows) * shape.cols * format_of(d, which).bytes();
    if (which == operand::c || d.execution.value != per_block || bytes <= shared_memory_limit(sm)) continue;
    faults.add({"shared-memory",
                {d.size},
                "%0 alone needs %1 bytes of shared memory and %2 has %3",
                {name_of(which), bytes, name_of(sm), shared_memory_limit(sm)}});
    return;
  }
}

constexpr void check_shared_memory(const descriptor& d, const plan& p, fault_list& faults) {
  const int limit = shared_memory_limit(p.sm);
  if (p.shared_bytes <= limit) {
    check_unreserved_operands(d, p.sm, faults);
    return;
  }
  const shared_plan& shared = p.detail.shared;
  const number tensors = shared.bytes.a + shared.bytes.b + shared.bytes.c;
  const int slices = p.stages > 0 ? p.stages : p.detail.group.count;
  const number rest = p.shared_bytes - slices * tensors;
  fault found{"shared-memory",
              {d.size},
              "the tile needs %0 bytes of shared memory (A %3 + B %4) and %1 has %2",
              {tensors, name_of(p.sm), limit, shared.bytes.a, shared.bytes.b, shared.bytes.c, slices, rest}};
  if (d.with_pipeline.value) {
    found.message =
        "the pipeline needs %0 bytes of shared memory (%6 stages of A %3 + B %4, and %7 more) and %1 has %2";
  } else if (has_queues(d)) {
    found.message = "the queues need %0 bytes of shared memory (%6 stages of A %3 + B %4, and %7 more) and %1 has %2";
  } else if (slices > 1) {
    found.message =
        "the block needs %0 bytes of shared memory (%6 products of A %3 + B %4 + C %5, and %7 for alignment) "
        "and %1 has %2";
  } else if (tensors <= limit) {
    found.message = "the tile needs %0 bytes of shared memory (A %3 + B %4 + C %5, and %7 for alignment) and %1 has %2";
  } else if (shared.bytes.c > 0) {
    found.message = "the tile needs %0 bytes of shared memory (A %3 + B %4 + C %5) and %1 has %2";
  }
  if (slices > 1 || tensors <= limit) found.arguments[0] = p.shared_bytes;
  faults.add(found);
}

constexpr void check_registers(const descriptor& d, const plan& p, fault_list& faults) {
  if (p.registers_needed <= p.registers_available) return;
  faults.add(
      {"registers",
       {d.size},
       "the %0 x %1 tile needs %2 registers in each of %3 %4 (%5 of them for the accumulator), and on %6 each has %7",
       {d.size.m, d.size.n, p.registers_needed, p.threads, p.threads == 1 ? "thread" : "threads",
        p.accumulator_registers, name_of(p.sm), p.registers_available}});
}

// One fault at most: a tile that is too big is often so in several ways.
constexpr void check_fit(const descriptor& d, const plan& p, fault_list& faults) {
  check_launch_threads(d, p, faults);
  if (faults.empty()) check_shared_memory(d, p, faults);
  if (faults.empty()) check_registers(d, p, faults);
}

}  // namespace mathdx::detail
