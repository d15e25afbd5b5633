// Runs the generated kernels in the order of their seeds, and then counts those that were not refused.
#include <gtest/gtest.h>

#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <utility>

#include "device/kernels/harness/kernel_case.hpp"

namespace kernels {
namespace {

constexpr std::size_t least_percent_run = 90;
std::size_t kernels_run = 0;

std::map<int, std::function<void()>>& tests_by_seed() {
  static std::map<int, std::function<void()>> tests;
  return tests;
}

class function_test : public testing::Test {
 public:
  explicit function_test(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

void add_test(const std::string& name, const std::function<void()>& body) {
  testing::RegisterTest("kernels", name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [body]() -> testing::Test* { return new function_test(body); });
}

void expect_most_ran() {
  std::cout << kernels_run << " of " << tests_by_seed().size() << " kernels ran\n";
  EXPECT_GE(100 * kernels_run, least_percent_run * tests_by_seed().size());
}

}  // namespace

bool add_kernel(int seed, void (*check)(kernel_case&)) {
  const auto body = [=] {
    kernel_case test(seed);
    check(test);
    test.expect_others_untouched();
    if (test.has_run()) ++kernels_run;
  };
  return tests_by_seed().emplace(seed, body).second;
}

bool add_refused_kernel(int seed, const char* tags) {
  return tests_by_seed().emplace(seed, [=] { GTEST_SKIP() << "refused by the compiler: " << tags; }).second;
}

}  // namespace kernels

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (const auto& [seed, body] : kernels::tests_by_seed()) kernels::add_test("seed_" + std::to_string(seed), body);
  kernels::add_test("most_run", kernels::expect_most_ran);
  return RUN_ALL_TESTS();
}
