"""PyTorch, CuPy and JAX on a GPU: their streams, their graphs, and what DLPack hides."""

import os
import subprocess
import sys

import mathdx
import numpy as np
import pytest
from support import assert_same, exact, integers

X, W, BIAS = integers(1, (150, 72), np.float16), integers(2, (264, 72), np.float16), integers(3, 264, np.float32, 3)
EXPECTED = exact(X) @ exact(W).T + BIAS
CYCLES = 200_000_000


def layer(x, w, bias, **keywords):
    return mathdx.matmul(x, w.T, epilogue="x + bias[col]", bias=bias, **keywords)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def on_gpu(torch):
    return [torch.from_numpy(each).cuda() for each in (X, W, BIAS)]


def late_copy(torch, tensor):
    """It is right only for what waits for the current stream."""
    made = torch.zeros_like(tensor)
    torch.cuda.synchronize()
    torch.cuda._sleep(CYCLES)
    return made.copy_(tensor)


def test_a_tensor_on_the_cpu_is_refused(torch):
    with pytest.raises(ValueError, match="'a' is on the CPU"):
        layer(torch.from_numpy(X), W, BIAS)


@pytest.mark.gpu
def test_pytorchs_current_stream(torch):
    x, w, bias = on_gpu(torch)
    layer(x, w, bias)
    with torch.cuda.stream(torch.cuda.Stream()):
        y = layer(late_copy(torch, x), w, bias)
        assert not torch.cuda.current_stream().query()
        assert (type(y), y.dtype, y.device) == (torch.Tensor, torch.float16, x.device)
        assert_same(y.cpu().numpy(), EXPECTED)


@pytest.mark.gpu
def test_a_given_stream(torch):
    x, w, bias = on_gpu(torch)
    y, stream = layer(x, w, bias).zero_(), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        x = late_copy(torch, x)
    layer(x, w, bias, out=y, stream=stream)
    stream.synchronize()
    assert_same(y.cpu().numpy(), EXPECTED)


@pytest.mark.gpu
@pytest.mark.parametrize("k", [72, 71])
def test_a_graph_captures_even_the_first_call(torch, k):
    x, w, bias = on_gpu(torch)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = mathdx.matmul(x[:, -k:], w[:, -k:].T, epilogue=f"x + bias[col] + {k}", bias=bias)
    for factor in (1, -1):
        x *= factor
        graph.replay()
        assert_same(y.cpu().numpy(), factor * exact(X[:, -k:]) @ exact(W[:, -k:]).T + BIAS + k)


@pytest.mark.gpu
def test_a_graph_refuses_numpy(torch):
    x, w, bias = on_gpu(torch)
    layer(x, w, bias)
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        layer(x, w, bias)
        with pytest.raises(ValueError, match="cannot capture"):
            layer(x, w, BIAS)


@pytest.mark.gpu
def test_no_gradient_is_lost_in_silence(torch):
    x, w, bias = on_gpu(torch)
    bias = torch.nn.Parameter(bias)
    with torch.no_grad():
        assert_same(layer(x, w, bias).cpu().numpy(), EXPECTED)
    with pytest.raises(ValueError, match="'bias' requires a gradient"):
        layer(x, w, bias)
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(ValueError, match="'a' requires a gradient"):
        layer(forward.make_dual(x, x), w, bias.detach())


@pytest.mark.gpu
def test_autograd_notices_a_write_to_what_it_saved(torch):
    x, w, bias = on_gpu(torch)
    with torch.inference_mode():
        layer(x, w, bias)
    y = layer(x, w, bias)
    loss = (y * torch.ones_like(y, requires_grad=True)).sum()
    layer(x, w, bias, out=y)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.gpu
def test_tensors_that_are_not_what_their_memory_holds(torch):
    x, w, bias = on_gpu(torch)
    z = torch.ones(8, 8, dtype=torch.complex64, device="cuda")
    for wrong in (z.conj(), z.to_sparse(), z.to("meta")):
        with pytest.raises(ValueError, match="argument 'b'"):
            mathdx.matmul(z, wrong)
    with pytest.raises(ValueError, match="argument 'a' is negated"):
        layer(torch._neg_view(x), w, bias)
    with pytest.raises(ValueError, match="argument 'scale' is negated"):
        mathdx.matmul(x, w.T, epilogue="x * scale", scale=z[0, 0].conj().imag)


@pytest.mark.gpu
def test_random_values_are_within_their_bound(torch):
    generator = torch.Generator("cuda").manual_seed(1)
    for m, n, k in ((1, 4096, 4096), (77, 3072, 768), (1031, 1025, 1027)):
        x, w = (torch.randn(rows, k, generator=generator, device="cuda").bfloat16() for rows in (m, n))
        expected = x.double() @ w.double().T
        # Each addition of the tensor cores may truncate.
        bound = k * 2**-23 * (x.double().abs() @ w.double().abs().T) + 2**-8 * expected.abs()
        assert ((mathdx.matmul(x, w.T).double() - expected).abs() <= bound).all()


@pytest.mark.gpu
def test_cupy_and_its_graphs(cupy):
    x, w, bias = (cupy.asarray(each) for each in (X, W, BIAS))
    y = layer(x, w, bias)
    assert isinstance(y, cupy.ndarray)
    assert_same(y.get(), EXPECTED)
    y.fill(0)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        layer(x, w, bias, out=y)
        graph = stream.end_capture()
        assert not y.any()
        graph.launch()
        assert_same(y.get(), EXPECTED)


@pytest.mark.gpu
def test_two_frameworks_wait_for_each_other(torch, cupy):
    _, w, bias = on_gpu(torch)
    x = cupy.asarray(X)
    y = layer(x, w, bias)
    y = torch.zeros(y.shape, dtype=torch.float16, device="cuda")
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        layer(x, late_copy(torch, w), bias, out=y)
        assert_same(y.cpu().numpy(), EXPECTED)


@pytest.mark.gpu
def test_jax():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    x, w, bias = (jax.numpy.asarray(each) for each in (X, W, BIAS))
    y = layer(x * 1, w, bias, dtype=jax.numpy.float32)
    assert isinstance(y, jax.Array)
    assert_same(np.asarray(y + 1), EXPECTED + 1)
    assert_same(np.asarray(layer(-x, w, bias, dtype=jax.numpy.float32)), 2 * BIAS - EXPECTED)
    assert_same(np.asarray(y), EXPECTED)


@pytest.mark.gpu
def test_an_index_outside_its_array_stops_the_kernel():
    script = """import mathdx, numpy as np
x = np.ones((8, 8), np.float16)
for shift in (0, 1):
    y = mathdx.matmul(x, x, epilogue="x + table[col + shift]", table=np.ones(8), shift=shift, forms=[(64, 64, 64)])
    print(y[0, 7], flush=True)"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.stdout == "9.0\n"
    assert "LaunchError: CUDA could not run the kernel" in ended.stderr
