// GoogleTest behind a few plain functions: its header would cost every .cu file seconds in each compilation pass.
#pragma once

#include <source_location>
#include <string>

namespace support {

using location = std::source_location;

bool add_test(const std::string& suite, const std::string& name, void (*body)(), location where = location::current());

#define DEVICE_TEST(suite, name)                                                                                \
  static void suite##_##name();                                                                                 \
  [[maybe_unused]] static const bool suite##_##name##_added = support::add_test(#suite, #name, suite##_##name); \
  static void suite##_##name()

// Each of these records a failure and carries on; the result says whether the check passed.
bool expect(bool condition, const std::string& what, location where = location::current());
bool expect_equal(long long actual, long long expected, const char* what, location where = location::current());
bool expect_contains(const std::string& text, const std::string& part, location where = location::current());

// Waits for the device, and fails on an error from any launch or kernel so far.
bool expect_finished(location where = location::current());

template <class Status>
bool expect_ok(const Status& status, location where = location::current()) {
  return expect(status.ok(), status.message(), where) && expect_finished(where);
}

// Marks the test as skipped; the caller returns.
void skip(const char* reason);

// Names what failures within its lifetime were about.
class trace {
 public:
  explicit trace(const std::string& text, location where = location::current());
  trace(const trace&) = delete;
  trace& operator=(const trace&) = delete;
  ~trace();

 private:
  struct scope;
  scope* scope_;  // owned; <memory> is too slow to include here
};

bool on_simulator();

// 90 for an H100.
int compute_capability();

}  // namespace support
