// mathdx-small-bench: small products beside cuBLASDx's, as CSV. With --smoke it only checks ours, on a few matrices.
#include <cmath>
#include <cstdio>
#include <string_view>

#include "../../../runtime/launch/timing.hpp"
#include "batch.hpp"

namespace bench::small {
namespace {

// Batched and in a loop, each plain and suggested.
using columns = std::array<double, 4>;

std::string name_of(const product& of) {
  constexpr const char* kinds[] = {"f16", "f32", "f64", "complex f32", "complex f64"};
  const auto letter = [](bool is_row_major) { return is_row_major ? 'R' : 'C'; };
  return kinds[static_cast<int>(of.kind)] + (" " + to_string(shape{of.m, of.n, of.k})) + ' ' + letter(of.a_row_major) +
         letter(of.b_row_major) + letter(of.c_row_major);
}

// The nanoseconds of one product, for each side. A loop's time is the difference between a long one and a short one.
std::vector<columns> time_sides(const batch& matrices, const std::vector<kernel_pair>& sides) {
  constexpr int few = 16;
  constexpr int many = 48;
  const unsigned wave = 32 * device_attribute(cudaDevAttrMultiProcessorCount);
  const unsigned looping = std::min(std::max(matrices.count() / 4 / wave, 1U) * wave, matrices.count());
  std::vector<mathdx::detail::stopwatch::contestant> all;
  for (const kernel_pair& side : sides) {
    for (const kernel& which : {side.plain, side.suggested}) {
      for (const int repeats : {1, few, many}) {
        const unsigned blocks = repeats == 1 ? matrices.count() : looping;
        all.emplace_back([&, which, blocks, repeats](int, cudaStream_t) { matrices.run(which, blocks, repeats); });
      }
    }
  }
  matrices.fill_with(data::uniform);
  mathdx::detail::stopwatch watch(mathdx::detail::pacing::back_to_back,
                                  [](cudaError_t error, const char* /*doing*/) { require(error); });
  const std::vector<double> seconds = watch.time(all, 1, {7, 1e-3});
  std::vector<columns> times(sides.size());
  for (std::size_t i = 0; i < 2 * sides.size(); ++i) {
    times[i / 2][i % 2] = 1e9 * seconds[3 * i] / matrices.count();
    times[i / 2][2 + i % 2] = 1e9 * (seconds[3 * i + 2] - seconds[3 * i + 1]) / looping / (many - few);
  }
  return times;
}

void print_line(const std::string& name, const char* figure, const columns& values) {
  std::printf("%s,%s,%.3f,%.3f,%.3f,%.3f\n", name.c_str(), figure, values[0], values[1], values[2], values[3]);
}

void print_summary(const char* set, const std::vector<columns>& ratios) {
  if (ratios.empty()) return;
  columns mean{1, 1, 1, 1};
  columns lowest = ratios.front();
  for (const columns& row : ratios) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      mean[i] *= std::pow(row[i], 1.0 / static_cast<double>(ratios.size()));
      lowest[i] = std::min(lowest[i], row[i]);
    }
  }
  print_line(set, "geometric mean", mean);
  print_line(set, "lowest", lowest);
}

void run(bool is_smoke) {
  const std::vector<kernel_pair> ours = our_kernels();
  const std::vector<kernel_pair> peers = peer_kernels();
  std::vector<columns> listed;
  std::vector<columns> drawn;
  std::puts("product,figure,batched plain,batched suggested,loop plain,loop suggested");
  for (int i = 0; i < case_count; ++i) {
    if (ours[i].plain.function == nullptr) continue;
    const std::string name = name_of(cases[i]);
    const batch matrices(cases[i], is_smoke ? 32 << 10 : 1 << 30);
    std::vector<kernel_pair> sides{ours[i]};
    if (peers[i].plain.function != nullptr && !is_smoke) sides.push_back(peers[i]);
    for (const kernel_pair& side : sides) {
      try {
        matrices.check(side.plain);
        matrices.check(side.suggested);
      } catch (const std::runtime_error& fault) {
        throw std::runtime_error(name + (&side == sides.data() ? ": " : " in cuBLASDx: ") + fault.what());
      }
    }
    if (is_smoke) continue;
    const std::vector<columns> times = time_sides(matrices, sides);
    print_line(name, "our ns", times[0]);
    if (times.size() == 1) continue;
    columns& ratios = (i < listed_count ? listed : drawn).emplace_back();
    std::ranges::transform(times[1], times[0], ratios.begin(), std::divides{});
    print_line(name, "ratio", ratios);
  }
  print_summary("listed", listed);
  print_summary("drawn", drawn);
}

}  // namespace
}  // namespace bench::small

int main(int count, char** arguments) {
  const bool is_smoke = count == 2 && std::string_view(arguments[1]) == "--smoke";
  try {
    if (count > 1 && !is_smoke) throw std::invalid_argument("the only option is --smoke");
    bench::small::run(is_smoke);
    return 0;
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "mathdx-small-bench: %s\n", fault.what());
    return 1;
  }
}
