#include "sweep_file.hpp"

#include <fstream>
#include <map>
#include <mathdx/matmul/form_plans.hpp>
#include <sstream>

namespace bench {
namespace {

using namespace mathdx;

template <class... Values>
void write_line(std::ostream& file, const char* kind, const Values&... values) {
  ((file << kind) << ... << (std::ostringstream() << ' ' << values).str()) << '\n';
}

struct kernel_kind {
  std::string input;
  bool a_row_major = true, b_row_major = false;

  precision input_precision() const { return input == "e4m3" ? e4m3 : input == "i8" ? i8 : bf16; }
  auto operator<=>(const kernel_kind&) const = default;
};

const detail::operation_plan* plan_of(const kernel_kind& kind, detail::number form) {
  static std::map<std::pair<kernel_kind, detail::number>, detail::operation_plan> known;
  const auto [found, is_new] = known.try_emplace({kind, form});
  if (is_new) {
    const precision input = kind.input_precision();
    const descriptor d{
        .precision = {input, input, input == i8 ? i32 : bf16},
        .arrangement = {kind.a_row_major ? row_major : col_major, kind.b_row_major ? row_major : col_major, row_major},
        .with_pipeline = true,
        .forms = {form}};
    found->second = detail::plan_forms(d, sm_90a).all[0].detail.operation;
  }
  return &found->second;
}

swept_problem read_problem(std::istream& file, const detail::gpu_share& gpu, kernel_kind& kind) {
  std::string half;
  detail::problem_size size;
  double peer = 0;
  file >> half >> kind.input >> size.m >> size.n >> size.k >> kind.a_row_major >> kind.b_row_major >> peer;
  const auto alignment = [&](long long ld, long long others) {
    const int bytes = detail::power_of_two_in(ld * detail::bytes_of(kind.input_precision()), detail::cache_line_bytes);
    return bytes < detail::max_vector_bytes || others == 1 ? detail::cache_line_bytes : bytes;
  };
  size.alignment = {kind.a_row_major ? alignment(size.k, size.m) : alignment(size.m, size.k),
                    kind.b_row_major ? alignment(size.n, size.k) : alignment(size.k, size.n)};
  return {gpu, size, half == name_of(purpose::fitted), {}};
}

swept_run read_run(std::istream& file, const kernel_kind& kind, const swept_problem& problem) {
  mnk<int> tile;
  bool alternates = false;
  int splitting = 0;
  detail::pipeline_choices choices;
  double microseconds = 0;
  file >> tile.m >> tile.n >> tile.k >> alternates >> choices.cluster.m >> choices.cluster.n >> choices.splits >>
      splitting >> microseconds;
  if (!file) throw std::runtime_error("a sweep's file ends inside a line");
  choices.splitting = static_cast<detail::split_kind>(splitting);
  const detail::operation_plan* form =
      plan_of(kind, tile_form(tile.m, tile.n, tile.k, alternates ? ping_pong : cooperative));
  return {form, make_schedule(*form, problem.size, choices, problem.gpu.resident_blocks.at(choices.launched_cluster())),
          microseconds};
}

}  // namespace

void write_gpu(std::ostream& file, const detail::gpu_share& gpu) {
  write_line(file, "gpu", gpu.multiprocessors, gpu.memory_rate, gpu.cache_bytes);
  for (int size = 1; size <= detail::most_cluster_blocks; ++size)
    write_line(file, "resident", size, gpu.resident_blocks[size]);
}

void write_problem(std::ostream& file, const set_member& member, double peer_microseconds) {
  const problem& task = member.task;
  write_line(file, "problem", name_of(member.purpose), facts(task.input).name, task.size.m, task.size.n, task.size.k,
             task.a_row_major, task.b_row_major, peer_microseconds);
}

void write_run(std::ostream& file, const detail::operation_plan& form, const detail::pipeline_choices& choices,
               double microseconds) {
  write_line(file, "run", form.tile.m, form.tile.n, form.tile.k, form.alternates(), choices.cluster.m,
             choices.cluster.n, choices.splits, static_cast<int>(choices.splitting), microseconds);
}

void read_sweep(const char* path, std::vector<swept_problem>& all) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error(std::string("cannot read ") + path);
  detail::gpu_share gpu;
  kernel_kind kind;
  for (std::string word; file >> word;) {
    if (word == "gpu") {
      file >> gpu.multiprocessors >> gpu.memory_rate >> gpu.cache_bytes;
    } else if (std::size_t size = 0; word == "resident" && file >> size) {
      file >> gpu.resident_blocks.at(size);
    } else if (word == "problem") {
      all.push_back(read_problem(file, gpu, kind));
    } else if (word == "run" && !all.empty()) {
      all.back().runs.push_back(read_run(file, kind, all.back()));
    } else {
      throw std::runtime_error(std::string(path) + " has the unknown word '" + word + "'");
    }
  }
  std::erase_if(all, [](const swept_problem& problem) { return problem.runs.empty(); });
}

}  // namespace bench
