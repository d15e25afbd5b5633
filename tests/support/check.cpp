// Forwards registration and failures to GoogleTest.
#include "support/check.hpp"

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstdlib>

namespace support {
namespace {

class function_test : public testing::Test {
 public:
  explicit function_test(void (*body)()) : body_(body) {}
  void TestBody() override { body_(); }

 private:
  void (*body_)();
};

int line_of(location where) { return static_cast<int>(where.line()); }

}  // namespace

bool add_test(const std::string& suite, const std::string& name, void (*body)(), location where) {
  return testing::RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, where.file_name(), line_of(where),
                               [body]() -> testing::Test* { return new function_test(body); }) != nullptr;
}

bool expect(bool condition, const std::string& what, location where) {
  if (!condition) ADD_FAILURE_AT(where.file_name(), line_of(where)) << what;
  return condition;
}

bool expect_equal(long long actual, long long expected, const char* what, location where) {
  const std::string text = std::string(what) + " is " + std::to_string(actual) + ", not " + std::to_string(expected);
  return expect(actual == expected, text, where);
}

bool expect_contains(const std::string& text, const std::string& part, location where) {
  return expect(text.find(part) != std::string::npos, '"' + text + "\" lacks \"" + part + '"', where);
}

bool expect_finished(location where) {
  const cudaError_t launched = cudaGetLastError();
  const cudaError_t finished = cudaDeviceSynchronize();
  const cudaError_t error = launched == cudaSuccess ? finished : launched;
  return expect(error == cudaSuccess, std::string("CUDA reports: ") + cudaGetErrorString(error), where);
}

void skip(const char* reason) { GTEST_SKIP() << reason; }

struct trace::scope : testing::ScopedTrace {
  using ScopedTrace::ScopedTrace;
};

trace::trace(const std::string& text, location where) : scope_(new scope(where.file_name(), line_of(where), text)) {}
trace::~trace() { delete scope_; }

bool on_simulator() { return std::getenv("MATHDX_SIM") != nullptr; }

int compute_capability() {
  int major = 0;
  int minor = 0;
  EXPECT_EQ(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0), cudaSuccess);
  EXPECT_EQ(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0), cudaSuccess);
  return (10 * major) + minor;
}

}  // namespace support
