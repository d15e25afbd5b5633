// Autotuning, and its file.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <boost/crc.hpp>
#include <filesystem>
#include <fstream>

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

TEST_F(tuning, notices_any_changed_byte_and_any_cut) {
  const std::string sound = file_with(odd_choice());
  for (std::size_t at = 0; at + 1 < sound.size(); ++at) {
    std::string changed = sound;
    changed[at] ^= 1;
    for (const std::string& text : {changed, sound.substr(0, at)}) {
      write(text);
      ASSERT_TRUE(fails(load(), MATHDX_GEMM_BAD_FILE, path)) << text;
    }
  }
  EXPECT_EQ(product.plan().integer("tuned"), 0);
  gemm_check(save());
  gemm_check(load());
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
