// The sample of tiny batched products, beside the device's copy rate.
#include "../../tiny_batches.hpp"
#include "streaming.hpp"

namespace bench {
namespace {

constexpr std::size_t timed_bytes = 256 << 20;  // of each of A, B and C

template <class T>
using batch_launcher = mathdx::status (*)(const T*, const T*, T*, long long);

template <class T>
outcome measure_batch(int n, batch_launcher<T> multiply, effort level) {
  const std::size_t count = level == effort::smoke ? 3 : timed_bytes / (sizeof(T) * n * n);
  const stack of{format_of(mathdx::precision_of<T>), sample::type_of<T> == mathdx::data_type::complex, n, count * n};
  // B is the A of a second set.
  const auto run = [&](const operands& first, const operands& second) {
    require(multiply(first.a.get<T>(), second.a.get<T>(), first.c.get<T>(), static_cast<long long>(count)));
  };
  const operands exact[] = {{of.as_problem(), data::small_integers, 0}, {of.as_problem(), data::small_integers, 1}};
  exact[0].c.set_bytes(0xff);
  run(exact[0], exact[1]);
  require_product(of, right_side::stacked, exact[0].a, exact[1].a, exact[0].c);
  if (level == effort::smoke) return {};

  const operands timed[] = {{of.as_problem(), data::uniform, 0}, {of.as_problem(), data::uniform, 1}};
  return measure_beside_copy(
      of.as_problem().operations(), 3 * timed[0].a.bytes(), [&] { run(timed[0], timed[1]); }, level);
}

template <class T>
void add_batch(const std::string& type, int n, const std::string& kernel, batch_launcher<T> multiply) {
  all_rows().push_back({"batch " + type + " " + to_string(cube(n)), kernel,
                        [=](effort level) { return measure_batch(n, multiply, level); }});
}

template <class T>
void add_sizes(const std::string& type) {
  [&]<int... N>(std::integer_sequence<int, N...>) {
    (add_batch<T>(type, N, "tiny_batches sample", sample::multiply_batch<N, T>), ...);
  }(std::integer_sequence<int, 4, 8, 16, 24, 32>{});
}

const registration rows([] {
  add_sizes<__half>("f16");
  add_sizes<float>("f32");
  add_sizes<double>("f64");
  add_sizes<mathdx::complex<float>>("complex f32");
});

}  // namespace
}  // namespace bench
