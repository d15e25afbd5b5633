// Autotuning, and its file.
#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/crc.hpp>
#include <filesystem>
#include <fstream>
#include <thread>

#include "product_case.hpp"

namespace gemm_tests {
namespace {

class tuning : public testing::Test {
 protected:
  tuning() {
    std::filesystem::create_directories(folder_);
    few.set("max_algorithms", 3);
  }
  ~tuning() override {
    mathdx_gemm_clear_tuning();
    std::filesystem::remove_all(folder_);
  }

  std::string read() const { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }
  void write(const std::string& text) const { std::ofstream(path) << text; }
  std::ptrdiff_t count_files() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }
  mathdx_gemm_status load() const { return mathdx_gemm_load_tuning(path.c_str()); }
  mathdx_gemm_status save() const { return mathdx_gemm_save_tuning(path.c_str()); }

  // Version 1 of the format, spelt out. Later libraries must go on reading it.
  static std::string file_with(const std::string& configuration, std::string gpu = {}) {
    cudaDeviceProp device{};
    cudaGetDeviceProperties(&device, 0);
    if (gpu.empty()) {
      gpu = std::string(device.name) + ", sm_" + std::to_string(10 * device.major + device.minor) + ", " +
            std::to_string(device.multiProcessorCount) + " multiprocessors";
    }
    const std::string text = "mathdx-gemm-tuning 1\n" + gpu +
                             "\tsize=24x16x256 batches=1 a=bf16,row_major,256,0 b=bf16,col_major,256,0 "
                             "c=bf16,row_major,16,0 d=bf16,row_major,16,0 compute_type=f32 scale_type=f32\t" +
                             configuration + "\n";
    boost::crc_32_type sum;
    sum.process_bytes(text.data(), text.size());
    return text + "crc32 " + std::to_string(sum.checksum()) + "\n";
  }

  // The line of odd_choice for a problem with this m.
  static std::string line_for(int m) {
    const std::string text = file_with(odd_choice());
    const std::size_t start = text.find('\n') + 1;
    return replaced(text.substr(start, text.find("crc32") - start), "size=24", "size=" + std::to_string(m));
  }
  static std::string replaced(const std::string& text, const std::string& part, const std::string& by) {
    std::string result = text;
    for (std::size_t at = 0; (at = result.find(part, at)) != std::string::npos; at += by.size())
      result.replace(at, part.size(), by);
    return result;
  }
  // That of the choice which a plan for this m takes, or -1 if it is not tuned.
  static int64_t swizzling_for(int m) {
    const gemm_plan plan({}, {MATHDX_GEMM_BF16, m, 256}, {MATHDX_GEMM_BF16, 256, 16, MATHDX_GEMM_COL_MAJOR},
                         {MATHDX_GEMM_BF16, m, 16});
    return plan.integer("tuned") != 0 ? plan.algorithm(0).integer("cta_swizzling") : -1;
  }
  std::vector<int64_t> unused_lines() const {
    std::vector<int64_t> lines;
    const auto note = [](int64_t line, const char*, void* to) { static_cast<decltype(&lines)>(to)->push_back(line); };
    gemm_check(mathdx_gemm_check_tuning(path.c_str(), note, &lines));
    return lines;
  }
  bool holds(const std::string& text) const { return read().find(text) != std::string::npos; }
  // It ends some ticks of the file system's clock after the call.
  void retune() const {
    gemm_preference one;
    one.set("max_algorithms", 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
    product.plan(one).autotune(product.arguments);
  }

  static inline const std::string first_line = "mathdx-gemm-tuning 1\n";

  // No heuristic would choose this.
  static std::string odd_choice() {
    return std::string(support::compute_capability() == 90 ? "id=sm_90a-bf16-bf16-bf16-rcr-128x256x64"
                                                           : "id=sm_80-bf16-bf16-bf16-rcr-128x128x64") +
           " split_k=3 reduction_scheme=every_tile cta_swizzling=5 cluster_shape=1x1";
  }

 private:
  std::filesystem::path folder_ = testing::TempDir() + "mathdx-gemm-" + std::to_string(getpid());

 protected:
  std::string path = folder_ / "choices.txt";
  product_case product{{.m = 24, .n = 16, .k = 256, .beta = 1, .in_place = true}};
  gemm_preference few;
};

TEST_F(tuning, sorts_by_time_and_leaves_the_output_alone) {
  gemm_plan plan = product.plan(few);
  product.d.fill_integers(1);
  int64_t left = -1;
  plan.autotune(product.arguments, [&](int64_t done, int64_t total) { left = total - done; });
  product.d.expect_untouched();
  EXPECT_EQ(left, 0);
  EXPECT_GT(plan.algorithm(0).real("measured_seconds"), 0);
  EXPECT_LE(plan.algorithm(0).real("measured_seconds"), plan.algorithm(1).real("measured_seconds"));
  EXPECT_LE(plan.algorithm(1).real("measured_seconds"), plan.algorithm(2).real("measured_seconds"));
  product.expect_right(plan);

  gemm_check(save());
  mathdx_gemm_clear_tuning();
  EXPECT_EQ(product.plan().integer("tuned"), 0);
  gemm_check(load());
  const gemm_plan later = product.plan();
  EXPECT_EQ(later.integer("tuned"), 1);
  EXPECT_EQ(later.algorithm(0).text("id"), plan.algorithm(0).text("id"));
  EXPECT_EQ(later.algorithm(0).integer("split_k"), plan.algorithm(0).integer("split_k"));
  EXPECT_EQ(product_case({.m = 25, .n = 16, .k = 256}).plan().integer("tuned"), 0);
  EXPECT_EQ(count_files(), 1);
}

TEST_F(tuning, keeps_a_sliced_product_apart) {
  product_case sliced({.m = 8, .n = 8, .k = 16, .a = MATHDX_GEMM_F64});
  few.set("always_slice", 1);
  few.set("max_algorithms", 1);
  sliced.operation.set("mantissa_bits", 8);
  sliced.plan(few).autotune(sliced.arguments);
  gemm_check(save());
  mathdx_gemm_clear_tuning();
  gemm_check(load());
  EXPECT_STREQ(mathdx_gemm_message(), "");
  EXPECT_EQ(sliced.plan(few).integer("tuned"), 1);
  sliced.operation.set("mantissa_bits", 9);
  EXPECT_EQ(sliced.plan(few).integer("tuned"), 0);
}

TEST_F(tuning, can_be_cancelled) {
  const gemm_plan plan = product.plan(few);
  const auto cancel = [](int64_t, int64_t, void*) -> int32_t { return 1; };
  EXPECT_TRUE(
      fails(mathdx_gemm_autotune(plan.handle(), &product.arguments, cancel, nullptr), MATHDX_GEMM_CANCELLED, ""));
  EXPECT_EQ(plan.integer("tuned") + product.plan().integer("tuned"), 0);
}

TEST_F(tuning, reads_version_1_with_any_line_ends) {
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : file_with(odd_choice())) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  for (const std::string& text : {file_with(odd_choice()), windows}) {
    mathdx_gemm_clear_tuning();
    write(text);
    gemm_check(load());
    const gemm_plan plan = product.plan();
    EXPECT_EQ(plan.algorithm(0).integer("cta_swizzling"), 5) << plan.text("note");
    EXPECT_EQ(plan.algorithm(0).text("reduction_scheme"), "every_tile");
    product.expect_right(plan);
    gemm_check(save());
    EXPECT_EQ(read(), file_with(odd_choice()));
  }
}

TEST_F(tuning, keeps_a_file_of_version_1_byte_for_byte) {
  const std::string released =
      "mathdx-gemm-tuning 1\n"
      "NVIDIA H200, sm_90, 132 multiprocessors\t"
      "size=8x4096x4096 batches=1 a=bf16,row_major,4096,0 b=bf16,col_major,4096,0 c=bf16,row_major,4096,0 "
      "d=bf16,row_major,4096,0 compute_type=f32 scale_type=f32\t"
      "id=sm_90a-bf16-bf16-bf16-rcc-64x16x256 split_k=2 reduction_scheme=last_wave cta_swizzling=0 cluster_shape=1x1\n"
      "crc32 440347055\n";
  write(released);
  EXPECT_EQ(unused_lines(), std::vector<int64_t>{});
  gemm_check(save());
  EXPECT_EQ(read(), released);
}

TEST_F(tuning, reads_a_file_as_people_type_it) {
  const std::string sound = file_with(odd_choice());
  for (const std::string& text :
       {replaced(sound, "\n", " \t\n"), replaced(sound, "\t", "    "), replaced(sound, "\n", "\r"),
        "\n" + replaced(sound, "\n", "\n\n"), replaced(sound, "bf16,row_major", "BF16,Row_Major"),
        replaced(replaced(sound, " batches=1", ""), "size=", "batches=1 activation=none size="),
        first_line + '"' + replaced(line_for(24), "\t", "\"\t\""), first_line + "crc32 1\n" + first_line + line_for(24),
        sound.substr(0, sound.find("\ncrc32"))}) {
    mathdx_gemm_clear_tuning();
    write(text);
    gemm_check(load());
    EXPECT_STREQ(mathdx_gemm_message(), "");
    EXPECT_EQ(swizzling_for(24), 5) << text;
  }
}

TEST_F(tuning, uses_each_sound_line_and_reports_and_keeps_the_others) {
  const std::string faulty = replaced(line_for(1), " multiprocessors", "") + "#" + line_for(1) +
                             replaced(line_for(2), "batches", "batchs") +
                             replaced(line_for(3), "split_k=3", "split_k=1") + replaced(line_for(4), "id=sm", "id=xm") +
                             replaced(line_for(5), "col_major", "col") + line_for(6).substr(0, 90) + "\n" +
                             std::string("\x1b\0\xff=\n", 5) + replaced(line_for(8), "swizzling=5", "swizzling=6");
  const std::string edited = first_line + line_for(7) + faulty + line_for(8) + "\n";
  write(edited + "crc32 0\n");
  gemm_check(load());
  const std::string message = mathdx_gemm_message();
  EXPECT_TRUE(message.starts_with(path + ": line 3 is not used: the GPU is")) << message;
  EXPECT_NE(message.find("nor are 5 more"), std::string::npos) << message;
  EXPECT_EQ(unused_lines(), (std::vector<int64_t>{3, 4, 5, 6, 7, 8, 9, 10, 11}));
  for (int m = 1; m <= 8; ++m) EXPECT_EQ(swizzling_for(m), m >= 7 ? 5 : -1) << m;
  retune();
  gemm_check(save());
  EXPECT_TRUE(read().starts_with(edited)) << read();
  EXPECT_TRUE(holds("size=24x"));
}

TEST_F(tuning, keeps_the_lines_of_users_kernels_and_does_not_report_them) {
  const std::string line = "A GPU, sm_90, 132 multiprocessors\tkernel=linear-5f0c9a1e size=8x8x8\tform=16x64x256\n";
  write("mathdx-gemm-tuning 1\n" + line);
  EXPECT_EQ(load(), MATHDX_GEMM_OK);
  EXPECT_TRUE(unused_lines().empty());
  EXPECT_EQ(save(), MATHDX_GEMM_OK);
  EXPECT_TRUE(holds(line));
}

TEST_F(tuning, survives_any_changed_byte_and_any_cut) {
  const std::string sound = line_for(24);
  for (std::size_t at = 0; at + 1 < sound.size(); ++at) {
    std::string changed = sound;
    changed[at] ^= 1;
    write(first_line + changed + sound.substr(0, at) + "\n" + line_for(7));
    mathdx_gemm_clear_tuning();
    ASSERT_EQ(load(), MATHDX_GEMM_OK) << read();
    ASSERT_EQ(swizzling_for(7), 5) << read();
  }
}

TEST_F(tuning, saves_over_older_choices_only) {
  const std::string theirs = file_with(odd_choice());
  write(theirs);
  retune();
  gemm_check(save());
  const std::string ours = read();
  EXPECT_FALSE(holds(odd_choice()));

  // After our save, after our tuning, and after our load.
  write(theirs);
  gemm_check(save());
  EXPECT_EQ(read(), theirs);
  retune();
  write(theirs);
  gemm_check(save());
  EXPECT_NE(std::string(mathdx_gemm_message()).find("keeps its own choice for 1"), std::string::npos);
  EXPECT_EQ(read(), theirs);
  write(ours);
  gemm_check(load());
  write(theirs);
  gemm_check(save());
  EXPECT_EQ(read(), theirs);
}

TEST_F(tuning, replaces_the_choice_that_it_loaded_beside_newer_ones) {
  write(file_with("id=" + product.plan().algorithm(0).text("id") + " split_k=1"));
  gemm_check(load());
  retune();
  write(read() + line_for(7));
  gemm_check(save());
  EXPECT_TRUE(holds("split_k=1 reduction_scheme=none"));
  EXPECT_TRUE(holds(line_for(7)));
}

TEST_F(tuning, keeps_the_choices_of_processes_that_save_at_once) {
  constexpr int savers = 8;
  int gate[2];
  ASSERT_EQ(pipe(gate), 0);
  for (int m = 1; m <= savers; ++m) {
    mathdx_gemm_clear_tuning();
    write(first_line + line_for(m));
    gemm_check(load());
    if (fork() != 0) continue;
    close(gate[1]);
    char none = 0;
    _exit(::read(gate[0], &none, 1) == 0 ? save() : 1);
  }
  std::filesystem::remove(path);
  for (const int end : gate) close(end);
  for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
  for (int m = 1; m <= savers; ++m) EXPECT_TRUE(holds(line_for(m))) << m;
  EXPECT_EQ(count_files(), 1);
}

TEST_F(tuning, keeps_links_permissions_and_read_only_files) {
  using std::filesystem::perms;
  std::filesystem::create_symlink("target", path);
  gemm_check(save());
  permissions(std::filesystem::path(path), perms::owner_read | perms::owner_write | perms::group_read);
  retune();
  gemm_check(save());
  EXPECT_TRUE(std::filesystem::is_symlink(path));
  EXPECT_EQ(std::filesystem::status(path).permissions(), perms::owner_read | perms::owner_write | perms::group_read);
  EXPECT_TRUE(holds("size=24x"));

  write(first_line);
  permissions(std::filesystem::path(path), perms::owner_read);
  EXPECT_TRUE(fails(save(), MATHDX_GEMM_BAD_FILE, "read-only"));
  EXPECT_EQ(read(), first_line);
  EXPECT_EQ(count_files(), 2);
}

TEST_F(tuning, stays_within_its_limits) {
  for (const auto& [start, message] : {std::pair{first_line, "16 MiB"}, {"a shopping list\n", "its first line"}}) {
    write(start);
    std::filesystem::resize_file(path, (16 << 20) + 1);
    EXPECT_TRUE(fails(load(), MATHDX_GEMM_BAD_FILE, message));
    EXPECT_TRUE(fails(save(), MATHDX_GEMM_BAD_FILE, message));
  }
  const std::string full = first_line + std::string(99'999, '\n');
  write(full);
  gemm_check(load());
  EXPECT_TRUE(fails(save(), MATHDX_GEMM_BAD_FILE, "would be too large"));
  EXPECT_EQ(read(), full);
  write(full + "\n");
  EXPECT_TRUE(fails(load(), MATHDX_GEMM_BAD_FILE, "100000 lines"));
}

TEST_F(tuning, keeps_foreign_files_and_other_gpus_choices) {
  EXPECT_TRUE(fails(load(), MATHDX_GEMM_BAD_FILE, "No such file"));
  EXPECT_TRUE(fails(mathdx_gemm_save_tuning((path + "/x").c_str()), MATHDX_GEMM_BAD_FILE, "No such file"));
  EXPECT_TRUE(fails(mathdx_gemm_load_tuning(testing::TempDir().c_str()), MATHDX_GEMM_BAD_FILE, "no tuning file"));
  for (const auto& [text, message] :
       {std::pair{"a shopping list\n", "no tuning file"}, {"mathdx-gemm-tuning 2\n", "version 2"}}) {
    write(text);
    EXPECT_TRUE(fails(load(), MATHDX_GEMM_BAD_FILE, message));
    EXPECT_TRUE(fails(save(), MATHDX_GEMM_BAD_FILE, message));
    EXPECT_EQ(read(), text);
  }
  write(file_with(odd_choice()));
  gemm_check(load());
  write(file_with("id=unknown", "Some GPU"));
  EXPECT_TRUE(fails(load(), MATHDX_GEMM_BAD_FILE, "another GPU (Some GPU)"));
  gemm_check(save());
  EXPECT_NE(read().find("Some GPU"), std::string::npos);
  EXPECT_NE(read().find(odd_choice()), std::string::npos);
}

TEST_F(tuning, explains_a_choice_that_no_longer_exists) {
  for (const char* choice : {"id=retired", "split_k=63", "colour=red", "waves=1", "cluster_shape=x", "split_k"}) {
    write(file_with(choice));
    gemm_check(load());
    const gemm_plan plan = product.plan();
    EXPECT_EQ(plan.integer("tuned"), 0);
    EXPECT_NE(plan.text("note").find(choice), std::string::npos);
  }
  product.expect_right(product.plan());
}

}  // namespace
}  // namespace gemm_tests
