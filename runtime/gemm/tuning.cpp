#include "tuning.hpp"

#include "../launch/tuning/names.hpp"
#include "../schedule/tuning/tuning_table.hpp"
#include "lifetime.hpp"
#include "tuning_line.hpp"

namespace mathdx::detail::gemm {
namespace {

tuning_table& remembered() {
  static auto& table = until_unload(new tuning_table(parse_tuning_line, ", which mathdx_gemm_check_tuning lists"));
  return table;
}

std::vector<std::string> local_gpus() {
  std::vector<std::string> names;
  require(name_local_gpus(names));
  return names;
}

}  // namespace

std::string find_tuning(const setting& where) {
  return remembered().is_empty() ? std::string() : remembered().find({where.device->key, key_of(where.task)});
}

void remember_tuning(const setting& where, const std::string& configuration) {
  remembered().remember({where.device->key, key_of(where.task)}, configuration);
}

std::uint64_t tuning_generation() { return remembered().generation(); }

std::string save_tuning(const std::string& path) { return remembered().save(path); }

std::string load_tuning(const std::string& path) { return remembered().load(path, local_gpus); }

void check_tuning(const std::string& path, mathdx_gemm_unused_line report, void* context) {
  std::int64_t number = 0;
  for (const tuning_line& line : read_tuning_file(path, parse_tuning_line).lines) {
    ++number;
    if (!line.fault.empty()) report(number, line.fault.c_str(), context);
  }
}

void clear_tuning() { remembered().clear(); }

}  // namespace mathdx::detail::gemm
