"""Kernels with [[mathdx::fft]], against numpy.fft."""

import mathdx
import numpy as np
import pytest
from support import POISON, Guarded, integers

SOURCE = """
template <int Size, fft_scaling Scaling, class Real>
[[mathdx::fft(f, {.size = Size, .precision = precision_of<Real>, .data_type = data_type::real,
                  .signals_per_block = 4, .scaling = Scaling})]]
__global__ void real_rows(matrix_view<const Real> x, matrix_view<complex<Real>> spectra, matrix_view<Real> back) {
  const auto bins = f.forward(get_tile(x, f.dim, blockIdx.x, 0));
  bins.store(get_tile(spectra, f.spectrum_dim, blockIdx.x, 0));
  f.inverse(bins).store(get_tile(back, f.dim, blockIdx.x, 0));
}

[[mathdx::fft(f, {.size = 127, .precision = f32, .arrangement = col_major})]]
__global__ void convolve_columns(matrix_view<const complex<float>> x, const complex<float>* h,
                                 matrix_view<complex<float>> y) {
  auto s = f.forward(get_tile(x, f.dim, 0, blockIdx.x));
  s.transform([&](complex<float> z, int bin, int signal) { return z * h[bin]; });
  f.inverse(s).store(get_tile(y, f.dim, 0, blockIdx.x));
}
constexpr int columns_per_block = fft_of<convolve_columns>::signals_per_block;
"""


@pytest.fixture(scope="module")
def kernels():
    return mathdx.compile(SOURCE)


def assert_near(got, expected, size, transforms=1):
    """Within the bound of tests/device/fft/reference.hpp for each transform."""
    roundoff = np.finfo(got.dtype).eps / 2
    bound = transforms * 8 * roundoff * np.log2(size) * np.sqrt(np.mean(np.abs(expected) ** 2))
    np.testing.assert_allclose(got, expected, rtol=0, atol=bound)


@pytest.mark.parametrize(
    ("size", "scaling", "norm", "dtype"),
    [(60, "inverse", "backward", np.float32), (45, "both", "ortho", np.float64)],
)
def test_real_signals_are_padded_and_scaled_as_in_numpy(kernels, size, scaling, norm, dtype):
    x = np.random.default_rng(size).standard_normal((7, size - 9)).astype(dtype)
    spectra = np.full((7, size // 2 + 1), POISON, np.result_type(dtype, np.complex64))
    back = np.full((7, size), POISON, dtype)
    kernels.real_rows[size, f"fft_scaling::{scaling}"](x, spectra, back, grid=2)
    assert_near(spectra, np.fft.rfft(x.astype(np.longdouble), size, norm=norm), size)
    assert_near(back, np.pad(x, ((0, 0), (0, 9))), size, transforms=2)


def test_four_points_are_exact_and_stay_inside_their_arrays(kernels):
    x = integers(1, (5, 4), np.float32, most=9)
    spectra, back = Guarded((5, 3), np.complex64), Guarded((5, 4), np.float32)
    kernels.real_rows[4, "fft_scaling::neither"](x, spectra.array, back.array, grid=2)
    spectra.check(np.fft.rfft(x))
    back.check(4 * x)


def test_a_convolution_of_columns_takes_its_grid_from_a_trait(kernels):
    random = np.random.default_rng(2)
    x = (random.standard_normal((127, 21)) + 1j * random.standard_normal((127, 21))).astype(np.complex64)
    h = np.exp(2j * np.pi * random.random(127)).astype(np.complex64)
    y = np.full_like(x, POISON)
    kernels.convolve_columns(x, h, y, grid=-(-21 // kernels.columns_per_block))
    expected = np.fft.ifft(np.fft.fft(x.astype(np.complex128), axis=0) * h[:, None], axis=0)
    assert_near(y, expected, 127, transforms=2)


def test_a_size_that_does_not_fit_is_one_error_that_names_the_largest():
    source = "[[mathdx::fft(f, {.size = 65536, .precision = f64})]] __global__ void k() {}"
    with pytest.raises(mathdx.CompileError, match=r"the largest that does has \d+ \[mathdx-shared-memory\]") as caught:
        mathdx.compile(source)
    assert str(caught.value).count("error: ") == 1
