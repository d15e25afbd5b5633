// [mathdx-reduction-buffer]: the warps of one block meet in a reduction's buffer, so it must be in shared memory.
#include "checks/checks.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {

void check_reduction_buffer(reporter& report, const kernel& checked) {
  for (const event& call : checked.events) {
    for (const argument& buffer : call.arguments) {
      if (buffer.kind != "reduction_buffer" || buffer.address == nullptr) continue;
      const term* root = root_of(buffer.address);
      const bool is_local = root->is(term_kind::object);
      if (!is_local && !checked.is_in_global_memory(root)) continue;
      std::vector<note> notes;
      if (root->declaration != nullptr) notes.push_back({root->declaration->getLocation(), "it is declared here"});
      report.error_unless_silenced(checked.finding_at(
          call.owner, buffer.written, "reduction-buffer",
          formatv(
              "the reduction's buffer '{0}' is {1}; declare it __shared__", checked.spelling(buffer.written, "buffer"),
              is_local ? "a local variable, so each thread has its own" : "in global memory, so all blocks share it"),
          notes));
    }
  }
}

}  // namespace mathdx::plugin
