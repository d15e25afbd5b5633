// Gathers the functions that a kernel reaches, lays out their registers and memory, and decodes them.
#include <algorithm>
#include <set>

#include "isa/decoder.hpp"
#include "machine/atomic_idioms.hpp"
#include "machine/module.hpp"

namespace sim {
namespace {

constexpr u32 deepest_calls = 1000;
constexpr u32 recursion_stack_bytes = 16 * 1024;
constexpr u64 largest_frame = u64{512} * 1024;

// Appends a variable to a region that is `end` bytes long so far.
slice place(const ptx::variable& declared, u32& end) {
  const u64 start = align_up(end, declared.alignment);
  if (start + declared.bytes > largest_frame) throw refusal{"'" + std::string(declared.name) + "' is too large"};
  end = start + declared.bytes;
  return {static_cast<u32>(start), static_cast<u32>(declared.bytes)};
}

bool in_library(std::string_view file) {
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  return has("include/mathdx/") || has("runtime/primitives/") || has("/lib/clang/") || has("include/c++/") ||
         (has("cuda") && has("/include/"));
}

class linker {
 public:
  explicit linker(loaded_module& owner) : context_(owner, *result_) {}

  std::unique_ptr<program> link(const ptx::function& kernel) {
    result_->source = &context_.owner.syntax();
    result_->parameter_address = parameter_buffer().address;
    result_->stack_bytes = visit(kernel, 0) + (result_->reenters ? recursion_stack_bytes : 0);
    result_->static_shared_bytes = shared_end_ - first_shared_address;
    result_->dynamic_shared_address = align_up(shared_end_, dynamic_alignment_);
    for (const auto& [index, name] : result_->source->files) {
      if (!in_library(name)) user_files_.insert(index);
    }
    for (std::size_t index = 0; index < bodies_.size(); ++index) decode(result_->routines[index], bodies_[index]);
    mark_atomic_idioms(*result_);
    return std::move(result_);
  }

 private:
  // Returns the stack that a call of the function needs.
  u32 visit(const ptx::function& header, u32 depth) {
    if (const auto known = stack_of_.find(&header); known != stack_of_.end()) {
      result_->reenters = result_->reenters || known->second == 0;
      return known->second;
    }
    if (depth == deepest_calls) throw refusal{"calls nest too deeply"};
    stack_of_[&header] = 0;
    ptx::body body = ptx::parse_body(*result_->source, header);
    u32 callees = 0;
    for (const ptx::statement& each : body.statements) callees = std::max(callees, visit_names(each, depth));
    routine laid_out = lay_out(header, body);
    const u32 stack = laid_out.frame_bytes + laid_out.frame_alignment + callees;
    result_->routines.push_back(std::move(laid_out));
    bodies_.push_back(std::move(body));
    return stack_of_[&header] = stack;
  }

  u32 visit_names(const ptx::statement& each, u32 depth) {
    const ptx::module& source = *result_->source;
    u32 stack = 0;
    const auto reach = [&](const ptx::function& callee) {
      if (!callee.is_kernel && callee.body_offset != 0) stack = std::max(stack, visit(callee, depth + 1));
    };
    for (const ptx::argument& argument : each.arguments) {
      for (const ptx::term& part : argument.terms) {
        if (part.kind == ptx::term::reg && argument.shape == ptx::argument::single && each.opcode.starts_with("call")) {
          // The pointer may come from anywhere, even from another kernel.
          for (const auto& [name, callee] : source.functions) reach(callee);
        }
        if (part.kind != ptx::term::name) continue;
        if (const auto callee = source.functions.find(part.text); callee != source.functions.end())
          reach(callee->second);
        if (const auto found = source.variables.find(part.text); found != source.variables.end()) note(found->second);
      }
    }
    return stack;
  }

  void note(const ptx::variable& declared) {
    if (declared.where != ptx::space::shared) return;
    if (declared.external) {
      dynamic_alignment_ = std::max(dynamic_alignment_, declared.alignment);
    } else if (!context_.shared_addresses.contains(declared.name)) {
      context_.shared_addresses[declared.name] = place(declared, shared_end_).offset;
    }
  }

  routine lay_out(const ptx::function& header, const ptx::body& body) {
    routine result;
    result.header = &header;
    result.entry = next_entry_;
    next_entry_ += body.statements.size() + 1;
    for (const ptx::variable& declared : body.variables) {
      if (header.is_kernel && result.variables.size() < header.parameters.size()) {
        result.variables.push_back(place(declared, result_->parameter_bytes));
      } else if (declared.where == ptx::space::shared) {
        result.variables.push_back(place(declared, shared_end_));
      } else {
        result.variables.push_back(place(declared, result.frame_bytes));
        result.frame_alignment = std::max(result.frame_alignment, declared.alignment);
      }
    }
    if (result_->parameter_bytes > largest_parameters) throw refusal{"a kernel's parameters are too large"};
    result.frame = context_.new_register(sizeof(u64));
    return result;
  }

  void decode(routine& function, const ptx::body& body) {
    // Registers get their places as they are met: unused ones cost nothing, and neighbours in time share cache lines.
    function.registers.resize(body.register_bytes.size());
    ptx::location user;
    const auto append = [&](const ptx::statement& each) {
      if (user_files_.contains(each.outermost.file)) user = each.outermost;
      if (user_files_.contains(each.where.file)) user = each.where;
      decoder(context_, function, body, each).append();
      result_->origins.back().user = user;
      result_->origins.back().user_is_guess = user != each.where && user != each.outermost;
    };
    for (const ptx::statement& each : body.statements) append(each);
    ptx::statement last;
    last.opcode = "ret";
    append(last);
    function.registers.push_back(function.frame);
    std::erase_if(function.registers, [](operand each) { return !each; });
  }

  std::unique_ptr<program> result_ = std::make_unique<program>();
  link_context context_;
  std::vector<ptx::body> bodies_;
  std::map<const ptx::function*, u32> stack_of_;  // 0 while it is being visited
  std::set<u32> user_files_;
  u32 next_entry_ = 0;
  u32 shared_end_ = first_shared_address;
  u32 dynamic_alignment_ = 16;
};

}  // namespace

std::unique_ptr<program> link_kernel(loaded_module& owner, const ptx::function& kernel) {
  return linker(owner).link(kernel);
}

}  // namespace sim
