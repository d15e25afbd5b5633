// What the sweeps of the solvers' and the FFTs' planners share: random keys, and the reading of a fault's advice.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <random>
#include <string>
#include <string_view>

#include <mathdx/fft/rules.hpp>
#include <mathdx/solve/rules.hpp>

namespace planner_sweep {

using namespace mathdx;
using detail::fault;
using detail::fault_list;
using detail::number;

inline constexpr number absurd_values[] = {INT64_MIN, -1, 0, INT32_MAX, 1LL << 32, (1LL << 32) + 8, INT64_MAX};

// Keeps the words of what it has drawn, for a failure to show.
class key_drawer {
 public:
  explicit key_drawer(std::uint64_t seed) : engine_(seed) {}

  int up_to(int most) { return 1 + static_cast<int>(engine_() % most); }
  bool one_in(int count) { return up_to(count) == 1; }
  template <class T>
  T any_of(std::initializer_list<T> choices) {
    return choices.begin()[engine_() % choices.size()];
  }

  template <class Key, class Value>
  void set(Key& key, Value value) {
    key = value;
    note(Key::name, static_cast<number>(value));
  }
  void note(const char* name, number value) { words_ += std::string(" ") + name + "=" + std::to_string(value); }

  // Begins a descriptor.
  template <class Descriptor>
  architecture draw_common_keys(Descriptor& d) {
    const architecture sm = any_of({sm_75, sm_80, sm_86, sm_90a});
    words_ = detail::name_of(sm);
    set(d.precision, any_of({f32, f64}));
    set(d.data_type, any_of({data_type::real, data_type::complex}));
    if (one_in(3)) set(d.block_size, one_in(2) ? 32 * up_to(32) : up_to(300));
    if (one_in(3)) set(d.execution, any_of({per_warp, per_thread}));
    if (one_in(6)) set(d.static_block_dim, false);
    return sm;
  }
  const std::string& words() const { return words_; }

 private:
  std::mt19937_64 engine_;
  std::string words_;
};

template <class Descriptor>
fault_list faults_of(const Descriptor& d, architecture sm) {
  return detail::find_faults_up_to(d, detail::find_key_faults(d), "operation", sm);
}

// The argument that stands for the last '%' of `phrase`, if the message has the phrase with a digit there.
inline std::optional<number> argument_at(const fault& found, std::string_view phrase) {
  const std::size_t digit = phrase.rfind('%') + 1;
  const std::string_view message = found.message;
  for (std::size_t at = 0; at + phrase.size() < message.size(); ++at) {
    if (message.substr(at).starts_with(phrase.substr(0, digit)) &&
        message.substr(at + digit + 1).starts_with(phrase.substr(digit)))
      return found.arguments[message[at + digit] - '0'].value;
  }
  return {};
}

inline std::string text_of(const fault_list& faults) {
  std::string text;
  for (const fault& found : faults) {
    for (const char* at = found.message; *at != 0; ++at) {
      if (*at != '%') {
        text += *at;
        continue;
      }
      const detail::fault_argument& argument = found.arguments[*++at - '0'];
      text += argument.word != nullptr ? argument.word : std::to_string(argument.value);
    }
    text += '\n';
  }
  return text;
}

// Of the running test. A sweep stops after a few.
inline int failures() { return testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count(); }

inline bool is_at(const fault& found, std::string_view key) { return found.place.key == key; }

// A descriptor may have a second mistake, which then shows: another key or another rule.
inline void expect_mended(const fault& found, const fault_list& after) {
  for (const fault& next : after) {
    EXPECT_FALSE(is_at(next, found.place.key) && std::string_view(next.tag) == found.tag) << "then: " << text_of(after);
  }
}

}  // namespace planner_sweep
