"""Each kind of parameter, templates, and a source's constants."""

import enum

import mathdx
import numpy as np
import pytest
from support import Guarded, assert_same, bf16, exact, integers

VALUES = """
enum class mode : unsigned char { add, scale = 7 };
struct limits { float low = -1, high = 2; };
struct tagged { short tag = 9; };
struct options : tagged { int count; limits range{.high = 5}; const float* extra = nullptr; int steps[2] = {3, 4}; };
struct nothing {};
class hidden { int value; };

__global__ void numbers(double* out, signed char a, unsigned long long b, __half c, __nv_bfloat16 d, double e, bool f,
                        complex<float> g, mode h) {
  const double all[] = {double(a), double(b), double(c), double(d), e, double(f), g.real(), g.imag(), double(h)};
  for (int i = 0; i < 9; ++i) out[i] = all[i];
}
__global__ void members(float* out, options o, nothing, dim3 d) {
  const float all[] = {float(o.tag), float(o.count), o.range.low, o.range.high, o.extra ? *o.extra : -1.F,
                       float(o.steps[1]), float(d.y)};
  for (int i = 0; i < 7; ++i) out[i] = all[i];
}
__global__ void secret(hidden h) {}
__global__ void vectors(const float4* from, void* to) { *static_cast<float4*>(to) = *from; }
namespace outer { namespace { static __global__ void inner(int* out) { *out = 1; } } constexpr int depth = 2; }
extern "C" __global__ void plain_name(int* out) { *out = 2; }
__global__ void twice(int*) {}
__global__ void twice(float*) {}

constexpr limits ranges[] = {{}, {0.1F, INFINITY}};
constexpr mode usual = mode::scale;
constexpr const char* title = "text";
constexpr char letters[8] = "abc";
constexpr unsigned long long largest = ~0ULL;

template <int Offset, class T, class Shift>
__global__ void scaled(const T* x, matrix_view<T> y, T factor, Shift shift, const T* extra) {
  for (int i = 0; i < y.cols; ++i) y(0, i) = x[i] * factor + shift + Offset + (extra ? *extra : 0);
}
template <class T>
__global__ void first(matrix_view<const T> m, T* out) { *out = m(0, 0); }
template <class... T>
__global__ void total(double* out, T... each) { *out = (0. + ... + each); }
"""

TILES = """
constexpr descriptor base{.size = {64, 64, 32}, .precision = {f16, f16, f32},
                          .arrangement = {row_major, col_major, row_major}};
constexpr int threads = matmul_type<base>::block_dim.x;

[[mathdx::matmul(mm, base)]]
__global__ void joined(matrix_view<const __half> a, matrix_view<const __half> b, matrix_view<float> c,
                       partial_results<base> partials) {
  auto [sa, sb] = mm.shared();
  mm.copy(get_tile(a, mm.a_dim, blockIdx.x, blockIdx.y), sa);
  mm.copy(get_tile(b, mm.b_dim, blockIdx.y, 0), sb);
  mm.copy_wait();
  auto acc = mm.execute(sa, sb);
  const auto add = [&](const auto& other) { acc.transform([](float x, float y) { return x + y; }, other); };
  if (mm.join(partials, {blockIdx.x, blockIdx.y, gridDim.y}, add, acc)) acc.store(get_tile(c, mm.c_dim, blockIdx.x, 0));
}

constexpr descriptor queued = merge(base, {.pipeline_depth = 2});
template <class View>
[[mathdx::matmul(mm, queued)]]
__global__ void own_loop(a_source<queued, View> a, b_source<queued> b, matrix_view<float> c) {
  auto from_a = mm.queue_a(a);
  auto from_b = mm.queue_b(b);
  auto acc = mm.get_accumulator();
  for (int step = 0; step * mm.k < a.cols(); ++step) {
    from_a.push(blockIdx.x, step);
    from_b.push(step, 0);
    mm.execute(from_a.front(), from_b.front(), acc);
    from_a.pop();
    from_b.pop();
  }
  acc.store(get_tile(c, mm.c_dim, blockIdx.x, 0));
}

constexpr queue_descriptor outputs{.size = {64, 64}, .precision = f32, .output = true, .depth = 2};
[[mathdx::matmul(mm, base), mathdx::queue(writing, outputs)]]
__global__ void places(queue_sink<outputs> to) {
  auto out = writing.open(to);
  auto acc = mm.get_accumulator();
  acc.transform([](float, int row, int col) { return 100.F * (64 * blockIdx.x + row) + col; });
  out.push(acc, blockIdx.x, 0);
}

[[mathdx::matmul(base, {.with_pipeline = true})]]
__global__ void bodyless(device_pipeline<__half, __half, float> p, float alpha, float beta);
"""


@pytest.fixture(scope="module")
def kernels():
    return mathdx.compile(VALUES)


@pytest.fixture(scope="module")
def tiles():
    return mathdx.compile(TILES)


class Mode(enum.IntEnum):
    SCALE = 7


NUMBERS = {"a": -128, "b": 2**63, "c": 0.1, "d": 3, "e": 0.1, "f": True, "g": 1 - 2j, "h": "scale"}


@pytest.mark.parametrize("changes", [{}, {"a": np.int64(-128), "d": bf16(3), "f": np.True_, "h": Mode.SCALE}])
def test_numbers(kernels, changes):
    out = np.zeros(9)
    kernels.numbers(out, **{**NUMBERS, **changes}, block=1)
    assert_same(out, [-128, 2.0**63, np.float16(0.1), 3, 0.1, 1, 1, -2, 7])


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("a", 128, ValueError),
        ("a", 1.0, TypeError),
        ("b", -1, ValueError),
        ("b", 2**64, ValueError),
        ("c", "1", TypeError),
        ("c", 1j, TypeError),
        ("c", np.complex64(1j), TypeError),
        ("e", 10**400, ValueError),
        ("e", np.ones(1), TypeError),
        ("f", 1, TypeError),
        ("h", "subtract", ValueError),
    ],
)
def test_a_wrong_number_is_named(kernels, name, value, error):
    with pytest.raises(error, match=f"argument '{name}'"):
        kernels.numbers(np.zeros(9), **{**NUMBERS, name: value}, block=1)


def test_structs(kernels):
    out = np.zeros(7, np.float32)
    kernels.members(out, {"count": 6}, {}, (1, 8, 1), block=1)
    assert_same(out, [9, 6, -1, 5, -1, 4, 8])
    given = {"tag": 1, "count": 2, "range": {"low": 0}, "extra": np.full(1, 3, np.float32), "steps": [5, 6]}
    kernels.members(out, given, (), {"x": 1, "y": 2, "z": 3}, block=1)
    assert_same(out, [1, 2, 0, 2, 3, 6, 2])


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ({}, "'o.count' is missing"),
        ({"count": 1, "cuont": 2}, "key 'cuont'"),
        ({"count": 1, "range": {"low": "0"}}, "'o.range.low'"),
        ({"count": 1, "steps": [1]}, "'o.steps' must be a list of 2"),
        ({"count": 1, "steps": [1, 0.5]}, r"'o.steps\[1\]'"),
        (3, "'o' has type"),
    ],
)
def test_a_wrong_member_is_named(kernels, given, text):
    with pytest.raises(TypeError, match=text):
        kernels.members(np.zeros(7, np.float32), given, {}, (1, 1, 1), block=1)


def test_a_class_with_private_members_is_refused(kernels):
    with pytest.raises(TypeError, match="'h' has the type hidden"):
        kernels.secret({"value": 1}, block=1)


def test_pointers_to_other_types_take_any_aligned_array(kernels):
    values, to = np.arange(8, dtype=np.float32), np.zeros(16, np.uint8)
    kernels.vectors(values[4:], to, block=1)
    assert_same(to.view(np.float32), [4, 5, 6, 7])
    with pytest.raises(ValueError, match="'from' is not aligned to 16"):
        kernels.vectors(values[1:], to, block=1)


def test_names(kernels):
    out = np.zeros(1, np.int32)
    for name, value in (("outer::inner", 1), ("plain_name", 2)):
        kernels[name](out, block=1)
        assert out[0] == value
    assert {"numbers", "scaled", "usual"} <= set(dir(kernels))
    with pytest.raises(AttributeError, match="no kernel or constant 'number'.*numbers"):
        _ = kernels.number
    with pytest.raises(TypeError, match="overloads"):
        _ = kernels.twice


def test_constants(kernels, tiles):
    assert kernels.ranges == [{"low": -1, "high": 2}, {"low": float(np.float32(0.1)), "high": np.inf}]
    assert (kernels.usual, kernels.title, kernels.largest, kernels["outer::depth"]) == ("scale", "text", 2**64 - 1, 2)
    assert (kernels.letters, tiles.threads) == ("abc", 128)


def test_template_arguments_are_given_or_deduced(kernels):
    x, y = np.arange(3.0), np.zeros((1, 3))
    kernels.scaled[10](x, y, 2, 0.5, None, block=1)
    assert_same(y, [2 * x + 10.5])
    kernels.scaled["-1", np.float64, "int"](x, y, 0.25, shift=4, extra=np.ones(1), block=1)
    assert_same(y, [x / 4 + 4])
    with pytest.raises(TypeError, match="'y' has dtype float32, but the kernel takes float64"):
        kernels.scaled[10](x, y.astype(np.float32), 2, 0.5, None, block=1)
    with pytest.raises(mathdx.CompileError, match="Offset"):
        kernels.scaled(x, y, 2, 0.5, None, block=1)


def test_const_views_and_packs_are_deduced(kernels):
    out = np.zeros(1)
    kernels.first(np.full((2, 2), 3.0), out, block=1)
    assert out[0] == 3
    kernels.total(out, 1, 0.5, 2**40, block=1)
    assert out[0] == 2**40 + 1.5


def test_instances_that_would_not_share_a_variable_are_refused():
    kernels = mathdx.compile("__device__ int count; template <int N> __global__ void add() { count += N; }")
    with pytest.raises(TypeError, match="variable 'count'"):
        kernels.add[1](block=1)


def halves(m=100, n=40, k=72):
    return integers(1, (m, k), np.float16), integers(2, (n, k), np.float16).T, Guarded((m, n), np.float32)


def test_joins(tiles):
    a, b, c = halves()
    tiles.joined(a, b, c.array, (2, 3), grid=(2, 3))
    c.check(exact(a) @ exact(b))


def test_sources_take_matrices_and_views(tiles):
    a, b, c = halves(k=70)
    tiles.own_loop(a, b, c.array, grid=2)
    c.check(exact(a) @ exact(b))
    index = np.arange(100, dtype=np.int32)[::-1].copy()
    tiles.own_loop(mathdx.matrix(a).rows_at(index), b, c.array, grid=2)
    c.check(exact(a)[index] @ exact(b))


def test_sinks(tiles):
    to = Guarded((100, 24), np.float32)
    tiles.places(to.array, grid=2)
    rows, cols = np.indices((100, 24))
    to.check(100 * rows + cols)


def test_a_bodyless_kernel_reads_no_input_where_alpha_is_zero(tiles):
    a, b, c = halves()
    c.array[...] = 1
    tiles.bodyless(mathdx.pipeline(a, b, c.array), 2, 3)
    expected = 2 * exact(a) @ exact(b) + 3
    c.check(expected)
    assert mathdx.workspace_bytes(tiles.bodyless, mathdx.pipeline(a[:, 1:], b[1:], c.array), 1, 1) > 0
    assert mathdx.workspace_bytes(tiles.bodyless, mathdx.pipeline(a[:, 1:], b[1:], c.array), 0, 1) == 0
    tiles.bodyless(mathdx.pipeline(a * np.nan, b, c.array), 0, -1)
    c.check(-expected)
