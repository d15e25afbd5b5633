// All that the plugin knows of one attribute, such as [[mathdx::matmul]]. families/table.cpp lists the rows.
#pragma once

#include <llvm/Support/JSON.h>

#include <mathdx/core/fault.hpp>
#include <mathdx/kernel/placement.hpp>

#include "base/reporter.hpp"
#include "model/explanation.hpp"
#include "model/keys.hpp"
#include "model/product_facts.hpp"

namespace mathdx::plugin {

struct product;

// One attribute in its function, on one architecture.
struct placed_operation {
  const description& described;
  const detail::kernel_placement& kernel;
  int index;
};

// A change at a key that would make a descriptor valid.
struct hint {
  detail::key_place place;
  std::string message;
};

// A matrix of numbers on the page of `mathdx explain --html`.
struct figure {
  std::string caption;
  StringRef kind;  // "banks" for byte offsets in shared memory, "owners" for threads
  int rows, cols;
  std::function<long long(int row, int col)> value;
};

struct family_words {
  StringRef attribute;   // NAME in [[mathdx::NAME]], NAME_of and NAME_type
  StringRef descriptor;  // its struct, in namespace mathdx
  StringRef noun;        // what messages call the object that it declares
  StringRef example;     // the start of a descriptor, for messages
  StringRef stand_in;    // a whole descriptor, whose object has the members that an editor should offer
  // The class templates whose members draw no errors once an attribute has been refused.
  std::vector<StringRef> classes;
};

class family {
 public:
  explicit family(family_words names) : words(std::move(names)) {}
  family(const family&) = delete;
  family& operator=(const family&) = delete;
  virtual ~family() = default;

  const family_words words;

  // "[[mathdx::matmul]]"
  std::string written() const { return ("[[mathdx::" + words.attribute + "]]").str(); }
  description blank() const { return {this, std::vector<key_value>(keys().size())}; }

  // Keys and needs, which family_of<Descriptor> takes from the headers.
  virtual std::span<const key_info> keys() const = 0;
  virtual description merge(const description& earlier, const description& later) const = 0;
  virtual detail::thread_needs threads(const description& described, architecture sm) const = 0;
  virtual detail::memory_needs memory(const description& described, const detail::block_plan& block) const = 0;

  // Rules. Each is asked only once those above it have passed.
  virtual detail::fault_list key_faults(const description& described) const = 0;
  // The same descriptor, with the block that its function's attributes share.
  virtual description in_block(const description& described, const detail::block_plan& block) const = 0;
  virtual detail::fault_list faults_alone(const description& described, architecture sm) const = 0;
  virtual detail::fault_list faults_in_kernel(const placed_operation& placed) const = 0;
  virtual std::vector<hint> advise(const description& described, const detail::fault& fault, architecture sm) const = 0;
  virtual long long registers_needed(const placed_operation& placed) const = 0;

  // Explanation.
  virtual explanation explain(const placed_operation& placed) const = 0;
  virtual llvm::json::Object plan_as_json(const placed_operation& placed) const = 0;
  virtual std::vector<figure> draw(const placed_operation& placed) const = 0;

  // For the checks that all families share.
  virtual product_facts facts(const placed_operation& placed) const = 0;

  // Its own checks: of a valid attribute, which is one of `all`, and of a declaration whose body the plugin writes.
  virtual void warn(session& unit, ArrayRef<product> all, int index) const = 0;
  virtual std::optional<finding> signature_fault(Sema& sema, const FunctionDecl* function,
                                                 const description& described) const = 0;
};

using family_list = ArrayRef<const family*>;

}  // namespace mathdx::plugin
