// `mathdx explain`: gathers each product's plan on each GPU, and prints them.
#include <llvm/Support/JSON.h>

#include "base/target.hpp"
#include "model/placement.hpp"
#include "tool/commands.hpp"
#include "tool/page.hpp"

namespace mathdx::plugin {
namespace {

class gatherer : public pass_reader {
 public:
  void finish(session& unit) override {
    for (const auto& [function, resolved] : unit.functions) add(unit.sema, name_in_messages(function), *resolved);
    for (const resolution& resolved : unit.unattached) add(unit.sema, "", resolved);
  }

  std::vector<explained_product> in_source_order() const {
    const auto products = llvm::make_second_range(found_);
    return {products.begin(), products.end()};
  }

 private:
  void add(const Sema& sema, const std::string& function, const resolution& resolved) {
    const detail::kernel_placement kernel = place_products(resolved.products, *device_target(sema));
    for (const auto [index, one] : llvm::enumerate(resolved.products)) {
      const PresumedLoc at = sema.SourceMgr.getPresumedLoc(one.spelling.at);
      found_.insert(
          {{at.getFilename(), at.getLine()},
           {at.getFilename(), at.getLine(), function, one.name, one.described, kernel, static_cast<int>(index)}});
    }
  }

  std::multimap<std::pair<std::string, unsigned>, explained_product> found_;  // by file and line
};

void print_text(llvm::raw_ostream& out, const explained_product& one) {
  const explanation explained = one.kind().explain(one.placed());
  out << formatv("{0}:{1}: {2} ({3}) on {4}\n", one.file, one.line, one.title(), explained.subject,
                 detail::name_of(one.kernel.block.sm));
  if (explained.forms.empty()) out << formatv("  {0}\n  {1}\n", explained.instruction, explained.resources);
  for (const std::string& line : explained.lines_of_forms()) out << "  " << line << '\n';
  if (!explained.passed_over.empty()) out << "  " << explained.shortfall() << '\n';
}

// A path need not be UTF-8, and JSON must be.
llvm::json::Value text_or_null(const std::string& text) {
  if (text.empty()) return nullptr;
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

llvm::json::Value to_json(const explained_product& one) {
  using llvm::json::Object;
  const explanation explained = one.kind().explain(one.placed());
  llvm::json::Value passed_over = nullptr;
  if (!explained.passed_over.empty()) {
    passed_over = Object{{"instruction", explained.passed_over},
                         {"reason", explained.reason},
                         {"change", text_or_null(explained.change)}};
  }
  const detail::memory_slot& memory = one.kernel.slots[one.index];
  Object fields{{"file", text_or_null(one.file)},
                {"line", one.line},
                {"function", text_or_null(one.function)},
                {"name", text_or_null(one.name)},
                {"architecture", detail::name_of(one.kernel.block.sm)},
                {"instruction", explained.instruction},
                {"threads", one.kernel.block.launch_threads},
                {"stages", memory.stages},
                {"shared_bytes", memory.bytes()},
                {"passed_over", passed_over}};
  for (const auto& [key, value] : one.kind().plan_as_json(one.placed())) fields[key] = value;
  return fields;
}

}  // namespace

int explain_file(const compilation& job, bool as_json, StringRef html) {
  gatherer gathered;
  if (!llvm::all_of(job.targets, [&](StringRef target) { return parse(job, target, gathered); })) return 1;
  const std::vector<explained_product> products = gathered.in_source_order();
  std::string report;
  llvm::raw_string_ostream out(report);
  if (as_json) {
    out << formatv("{0:2}\n", llvm::json::Value(llvm::json::Array(llvm::map_range(products, to_json))));
  } else if (products.empty()) {
    out << job.file << ": no products; a template has them only once it is instantiated\n";
  } else {
    llvm::interleave(products, out, [&](const explained_product& one) { print_text(out, one); }, "\n");
  }
  std::vector<output> outputs;
  // A page on the standard output takes the place of the text.
  if (as_json || !is_standard_output(html)) outputs.push_back({"-", report, "", nullptr});
  if (!html.empty())
    outputs.push_back({html.str(), draw_page(job.file, products), "a page of mathdx explain", is_page});
  return status_of(write_outputs(outputs, gathered.inputs));
}

}  // namespace mathdx::plugin
