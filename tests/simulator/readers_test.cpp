// Damages real fat binaries and PTX at random. The readers must accept the result or refuse it, and nothing else.
// MATHDX_FUZZ_ROUNDS sets a longer run.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "machine/module.hpp"
#include "ptx/fat_binary.hpp"

namespace {

using namespace sim;

int rounds() {
  const char* given = std::getenv("MATHDX_FUZZ_ROUNDS");
  return given != nullptr ? std::stoi(given) : 500;
}

std::vector<std::string> fat_binaries() {
  std::vector<std::string> found;
  for (const char* path : {MATHDX_SEED_PROGRAMS}) {
    std::ostringstream file;
    file << std::ifstream(path, std::ios::binary).rdbuf();
    const std::string bytes = file.str();
    const std::string start("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
    for (std::size_t at = 0; (at = bytes.find(start, at)) != std::string::npos; ++at) {
      found.emplace_back(ptx::device_code_at(bytes.data() + at));
    }
  }
  return found;
}

void link_everything(const std::string& text) {
  loaded_module module(text);
  for (const auto& [name, function] : module.syntax().functions) module.kernel(name);
}

// Runs `attempt` for each round, and expects both outcomes to occur.
template <class Attempt>
void fuzz(Attempt attempt) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int round = 0; round < rounds(); ++round) {
    try {
      attempt(random);
    } catch (const refusal& error) {
      EXPECT_FALSE(error.message.empty()) << "round " << round;
      ++refused;
    }
  }
  EXPECT_GT(refused, rounds() / 20);
  EXPECT_LT(refused, rounds() - (rounds() / 20));
}

TEST(readers, survive_damaged_fat_binaries) {
  const std::vector<std::string> seeds = fat_binaries();
  ASSERT_FALSE(seeds.empty());
  fuzz([&](std::mt19937_64& random) {
    std::string bytes = seeds[random() % seeds.size()];
    // The headers lie just before the payloads.
    const std::vector<ptx::image> images = ptx::read_fat_binary(bytes);
    const std::size_t payload = images[random() % images.size()].payload.data() - bytes.data();
    for (u64 count = 1 + (random() % 3); count != 0; --count) {
      bytes[payload + 16 - (random() % std::min<u64>(payload + 17, 112))] = static_cast<char>(random());
    }
    if (random() % 8 == 0) bytes.resize(random() % bytes.size());
    for (const ptx::image& each : ptx::read_fat_binary(bytes)) each.text();
  });
}

TEST(readers, survive_damaged_cubins) {
  std::vector<std::string> seeds;
  for (const std::string& bytes : fat_binaries()) {
    for (const ptx::image& each : ptx::read_fat_binary(bytes)) {
      if (!each.is_ptx) seeds.push_back(each.contents());
    }
  }
  ASSERT_FALSE(seeds.empty());
  fuzz([&](std::mt19937_64& random) {
    std::string bytes = seeds[random() % seeds.size()];
    // The header comes first, and the table of sections near the end.
    bytes[random() % 64] = static_cast<char>(random());
    bytes[bytes.size() - 1 - (random() % std::min<u64>(bytes.size(), 4096))] = static_cast<char>(random());
    ptx::ptx_in_cubin(ptx::cubin_image(bytes).payload);
  });
}

void damage(std::string& text, std::mt19937_64& random) {
  static const std::array<std::string, 16> fragments{"{", "}",  "[",   ";",    ",",   "\"",  "/*", "-",
                                                     "_", "{}", "%r1", "%rd1", "%p1", ".v4", "0",  "99999999999"};
  constexpr const char* separators = " \t\n.,;[]{}()<>";
  const auto word_at = [&](std::size_t from) {
    const std::size_t start = std::min(text.find_first_of(separators, from), text.size() - 1) + 1;
    return std::pair(start, std::min(text.find_first_of(separators, start), text.size()) - start);
  };
  const auto [start, length] = word_at(random() % text.size());
  const auto [other, other_length] = word_at(random() % text.size());
  switch (random() % 4) {
    case 0: text.replace(start, length, fragments[random() % fragments.size()]); break;
    case 1: text.erase(start, length + (random() % 3)); break;
    case 2: text[random() % text.size()] = static_cast<char>(random()); break;
    default: text.replace(start, length, text.substr(other, other_length));
  }
}

TEST(readers, survive_damaged_ptx) {
  std::vector<std::string> seeds;
  for (const std::string& bytes : fat_binaries()) {
    for (const ptx::image& each : ptx::read_fat_binary(bytes)) {
      if (each.is_ptx) link_everything(seeds.emplace_back(each.text()));
    }
  }
  ASSERT_FALSE(seeds.empty());
  fuzz([&](std::mt19937_64& random) {
    std::string text = seeds[random() % seeds.size()];
    for (u64 count = 1 + (random() % 6); count != 0; --count) damage(text, random);
    if (random() % 16 == 0) text.resize(random() % text.size());
    link_everything(text);
  });
}

}  // namespace
