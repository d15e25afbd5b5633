// `tune`, `describe_launch`, and a kernel's lines in a tuning file. No test depends on which choice is fastest.
#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <sstream>

#include "device/pipeline/gemm_kernel.hpp"
#include "support/watched_cuda.hpp"

namespace {

using namespace mathdx;
using pipelines::gemm_case;
using pipelines::gemm_matrices;
using support::device_matrix;
using support::expect;
using support::expect_contains;
using support::expect_equal;
using support::expect_ok;
using support::location;
using pipeline = device_pipeline<__half, __half, float>;

constexpr descriptor no_tile{
    .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}, .with_pipeline = true};
constexpr descriptor two_forms = merge(no_tile, {.forms = {tile_form(128, 32, 64), tile_form(64, 32, 64)}});
constexpr descriptor one_tile = merge(no_tile, {.size = {64, 32, 32}});
// With one tile and several steps, k can be split on any device.
constexpr gemm_case small{.m = 24, .n = 16, .k = 256};

template <descriptor D>
[[mathdx::matmul(mm, D)]] __global__ void adding(pipeline p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) {
    acc.transform([](float x, float old) { return x + old; }, tile.c());
    acc.store(tile.c());
  });
}
constexpr auto with_forms = adding<two_forms>;
constexpr auto invariant = adding<merge(two_forms, {.batch_invariant = true})>;

struct list {
  int tag;  // padding follows
  int* count;
  float *first, *end;
  int same_tag, zero;
};

// It traps unless each run starts from the user's values, with the arguments' aliasing intact.
[[mathdx::matmul(mm, one_tile)]]
__global__ void appending(pipeline p, list found, int* total, const int* same_total, matrix_view<float> copy) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    if (total != same_total || found.end - found.first != 16 || copy.data != found.first + 8) __trap();
    if (found.tag != found.same_tag) __trap();
    acc.for_each([&](float x) {
      if (atomicAdd(found.count, 1) >= 64 * 32) __trap();
      atomicExch(found.first, x);
      atomicAdd(total, 1);
    });
    acc.store(tile.c());
    atomicExch(copy.data, 1);
  });
}

__device__ int tiles_seen;

[[mathdx::matmul(mm, one_tile)]] __global__ void counting(pipeline p) {
  mm.for_each_tile(p, [](auto&, auto) { atomicAdd(&tiles_seen, 1); });
}

[[mathdx::matmul(mm, one_tile)]] __global__ void scattering(pipeline p, float* const* outputs) {
  mm.for_each_tile(p, [&](auto&, auto) { atomicExch(outputs[0], 1); });
}

struct matrices : gemm_matrices {
  explicit matrices(const gemm_case& shape = small) : gemm_matrices(one_tile, {f16, f16, f32}, shape) {
    c.fill_integers(5);
    expect_ok(clear_tuning());
  }

  pipeline p = pipelines::pipeline_of<__half, __half, float>(*this);
};

struct scratch_file {
  scratch_file() { close(mkstemp(path.data())); }
  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;
  ~scratch_file() { std::remove(path.c_str()); }

  std::string read() const { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }
  void write(const std::string& text) const { std::ofstream(path) << text; }

  std::string path = P_tmpdir "/mathdx-tuning-XXXXXX";
};

constexpr auto quietly = [](const tuning_progress&) {};
constexpr const char* first_line = "mathdx-gemm-tuning 1\n";

void expect_refused(const status& result, status_code code, const char* reason, location where = location::current()) {
  expect_equal(static_cast<int>(result.code()), static_cast<int>(code), "the code", where);
  expect_contains(result.message(), reason, where);
}

// The GPU and the problem, as a save spells them. It leaves nothing tuned.
template <auto Kernel>
std::string key_for(const pipeline& p) {
  const scratch_file file;
  expect_ok(tune<Kernel>(quietly, {}, p));
  expect_ok(save_tuning(file.path));
  expect_ok(clear_tuning());
  const std::string text = file.read();
  const std::size_t start = text.find('\n') + 1;
  return text.substr(start, text.find("form=") - start);
}

status load_lines(const std::string& lines) {
  const scratch_file file;
  file.write(first_line + lines);
  return load_tuning(file.path);
}

DEVICE_TEST(tune, leaves_an_output_in_place_as_it_was_and_is_then_followed) {
  const matrices on;
  expect(!describe_launch<with_forms>({}, on.p).is_tuned, "nothing is tuned yet");
  tuning_progress last;
  const auto listen = [&](tuning_progress now) {
    expect_equal(now.done, last.done + 1, "batches");
    last = now;
  };
  expect_ok(tune<with_forms>(listen, {}, on.p));
  expect(last.total > 0 && last.done == last.total, "the progress ends at its total");
  on.c.expect_untouched();
  expect(describe_launch<with_forms>({}, on.p).is_tuned, "this problem is tuned");
  expect(!describe_launch<with_forms>({.multiprocessors = 1}, on.p).is_tuned, "a share of the GPU is not");
  expect(!describe_launch<invariant>({}, on.p).is_tuned, "nor is another kernel");
  expect_ok(launch<with_forms>({}, on.p));
  on.c.expect_matches(on.expected(1, 1));
  expect_ok(clear_tuning());
  expect(!describe_launch<with_forms>({}, on.p).is_tuned, "the choice is forgotten");
}

DEVICE_TEST(tune, gives_each_run_fresh_copies_of_what_pointers_and_structs_lead_to) {
  const matrices on({.m = 24, .n = 16, .k = 255, .a = pipelines::odd});
  device_matrix counts({i32, 1, 2});
  counts.fill_integers(1, 0);
  const device_matrix values({f32, 1, 16});
  float* const first = values.data<float>();
  int* const total = counts.data<int>() + 1;
  // Its tag and its padding together look like a pointer.
  list found = detail::same_bits<list>(std::array<void*, 5>{first, counts.data<int>(), first, first + 16});
  found.same_tag = found.tag;
  expect_ok(tune<appending>({}, on.p, found, total, total, matrix(first + 8, 1, 8, row_major)));
  expect(describe_launch<appending>({}, on.p, found, total, total, matrix(first + 8, 1, 8, row_major)).is_tuned,
         "tuned");
  counts.expect_untouched();
  values.expect_untouched();
  on.c.expect_untouched();
}

DEVICE_TEST(tune, refuses_what_it_cannot_keep_from_harm) {
  const matrices on;
  expect_refused(tune<counting>({}, on.p), status_code::cannot_tune, "__device__ variable");
  expect_refused(tune<scattering>({}, on.p, nullptr), status_code::cannot_tune, "stored in memory");
  int on_host = 0;
  expect_refused(tune<appending>({}, on.p, list{}, &on_host, nullptr, matrix_view<float>{}), status_code::cannot_tune,
                 "argument 3 points to memory that CUDA did not allocate");
  expect_refused(tune<with_forms>({.multiprocessors = -1}, on.p), status_code::invalid_launch, "multiprocessors");
  expect_refused(describe_launch<with_forms>({.multiprocessors = -1}, on.p).status, status_code::invalid_launch,
                 "multiprocessors");
  {
    support::watched_cuda cuda;
    cuda.is_full = true;
    expect_refused(tune<with_forms>({}, on.p), status_code::out_of_memory, "that the kernel may write");
  }
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  expect_refused(tune<with_forms>({.stream = stream}, on.p), status_code::cannot_tune, "being captured");
  expect(cudaStreamEndCapture(stream, &graph) == cudaSuccess, "the capture goes on");
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  on.c.expect_untouched();
}

DEVICE_TEST(tune, remembers_nothing_when_cancelled_or_with_no_choice) {
  const matrices on;
  expect_refused(tune<with_forms>([](tuning_progress now) { return now.done < 3; }, {}, on.p), status_code::cancelled,
                 "cancelled");
  expect(!describe_launch<with_forms>({}, on.p).is_tuned, "nothing is tuned");
  const status only = tune<adding<one_tile>>({.grid = 1}, on.p);
  expect_refused(only, status_code::ok, "only one way");
  on.c.expect_untouched();
}

DEVICE_TEST(tune, changes_no_bit_of_a_batch_invariant_product) {
  matrices on({.m = 24, .n = 16, .k = 256, .reals = true});
  const auto run = [&] {
    on.c.fill_integers(5);
    expect_ok(launch<invariant>({}, on.p));
  };
  run();
  const support::host_matrix before = on.c.read();
  const std::string key = key_for<invariant>(on.p);
  for (const char* choice : {"form=128x32x64", "form=64x32x64 schedule=ping_pong", "form=64x32x64",
                             "form=128x32x64 split_k=2", "form=128x32x64 split_k=2 splitting=in_cluster"}) {
    expect_ok(load_lines(key + choice));
    const launch_description taken = describe_launch<invariant>({}, on.p);
    expect_equal(taken.split_k, 1, "parts");
    run();
    on.c.expect_matches(before);
  }
}

DEVICE_TEST(tuning_file, is_followed_only_as_far_as_the_launch_allows) {
  matrices on;
  const std::string key = key_for<with_forms>(on.p);
  const auto takes = [&](const launch_config& config, const char* choice) {
    const support::trace about(choice);
    expect_ok(load_lines(key + choice));
    on.c.fill_integers(5);
    expect_ok(launch<with_forms>(config, on.p));
    on.c.expect_matches(on.expected(1, 1));
    return describe_launch<with_forms>(config, on.p).is_tuned;
  };
  expect(takes({}, "form=128x32x64"), "a whole k");
  expect(takes({}, "split_k=2 form=128x32x64"), "a split");
  expect(describe_launch<with_forms>({}, on.p).text ==
             "form=128x32x64 schedule=cooperative cluster=1x1 split_k=2 splitting=last_wave",
         "its spelling");
  const device_matrix workspace({u8, 1, 256});
  expect(!takes({.workspace = {workspace.untyped_data(), 256}}, "form=128x32x64 split_k=2"), "a small workspace");
  for (const char* choice :
       {"form=256x256x64", "form=128x32x64 split_k=2000000000", "form=128x32x64 split_k=0",
        "form=128x32x64 cluster=0x0", "form=128x32x64 cluster=8x8", "form=128x32x64 split_k=7 splitting=stream_k"}) {
    expect(!takes({}, choice), choice);
  }
}

DEVICE_TEST(tuning, of_a_launch_that_cannot_repack_remembers_nothing) {
  const matrices on({.m = 24, .n = 16, .k = 255, .a = pipelines::odd});
  const support::device_matrix memory({u8, 1, 256});
  const status tuned = tune<with_forms>(quietly, {.workspace = {memory.untyped_data(), 0}}, on.p);
  expect_refused(tuned, status_code::ok, "for lack of a workspace");
  expect(!describe_launch<with_forms>({}, on.p).is_tuned, "launches that repack follow it");
}

DEVICE_TEST(tuning_file, keeps_the_librarys_lines_and_reports_faulty_ones) {
  const matrices on;
  const std::string key = key_for<adding<one_tile>>(on.p);
  expect_contains(key, " multiprocessors\tkernel=adding-");
  expect_contains(key, " size=24x16x256\t");
  const std::string kept = "Another GPU, sm_90, 132 multiprocessors\tsize=8x8x8 compute_type=f32\tid=any\n";
  const scratch_file file;
  file.write(first_line + kept);
  expect(load_tuning(file.path).message().empty(), "the library's line is not reported");
  expect_ok(tune<adding<one_tile>>(quietly, {}, on.p));
  const std::string tuned = describe_launch<adding<one_tile>>({}, on.p).text;
  expect(save_tuning(file.path).message().empty(), "nor is it by a save");
  expect_contains(file.read(), first_line + kept + key + tuned + "\n");
  expect_ok(clear_tuning());
  expect_ok(load_tuning(file.path));
  const launch_description loaded = describe_launch<adding<one_tile>>({}, on.p);
  expect(loaded.is_tuned && loaded.text == tuned, "the choice is back");

  expect_refused(load_lines(key + "form=64x32"), status_code::ok, "line 2 is not used: form is '64x32'");
  expect_refused(load_lines(key + "form=64x32x32 split_k=0"), status_code::ok, "at least 1");
  expect_refused(load_lines(key + "form=64x32x32 cluster=3x1"), status_code::ok, "1, 2 or 4");
  expect_refused(load_lines(key + "form=64x32x32 split_k=-1"), status_code::ok, "must be a count");
  expect_refused(load_lines(key + "form=64x32x32 \x1b[2J"), status_code::ok, "'?[2J' is no setting");
  expect_refused(load_lines("A GPU, sm_1, 2 multiprocessors kernel=k size=1x1x1 form=1x1x1"), status_code::bad_file,
                 "another GPU");
  file.write("notes\n");
  expect_refused(load_tuning(file.path), status_code::bad_file, "is no tuning file");
  expect_refused(save_tuning(file.path), status_code::bad_file, "is no tuning file");
  expect(file.read() == "notes\n", "another kind of file stays");
}

}  // namespace
