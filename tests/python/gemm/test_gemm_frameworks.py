"""PyTorch's and CuPy's arrays, streams and graphs."""

import pytest
from mathdx import gemm

pytestmark = pytest.mark.gpu
BUSY_CYCLES = 50_000_000  # long enough for work on another stream to overtake


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("needs a PyTorch for CUDA")
    return module


@pytest.fixture
def integers(torch):
    torch.manual_seed(1)
    return lambda *shape, dtype=torch.bfloat16: torch.randint(-2, 3, shape, device="cuda").to(dtype)


def is_exact(given, wanted):
    return given.equal(wanted.to(given.dtype))


def test_it_runs_on_pytorchs_current_stream(torch, integers):
    x, w, later = integers(77, 256), integers(136, 256), integers(77, 256)
    plan = gemm.Matmul(x, w.T)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        plan(x, w.T)  # a stream's first allocation may outlast the sleep
        torch.cuda._sleep(BUSY_CYCLES)
        x.copy_(later)
        y = plan(x, w.T)
        assert not torch.cuda.current_stream().query()
        assert is_exact(y, later.double() @ w.double().T)


def test_a_given_stream_is_used(torch, integers):
    x, w, later, y, stream = integers(8, 64), integers(64, 8), integers(8, 64), integers(8, 8), torch.cuda.Stream()
    gemm.matmul(x, w, out=y)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(BUSY_CYCLES)
        x.copy_(later)
    gemm.matmul(x, w, out=y, stream=stream)
    stream.synchronize()
    assert is_exact(y, later.double() @ w.double())


def test_a_graph_holds_a_first_call_and_sees_new_values(torch, integers):
    x, w, bias, aux = integers(40, 512), integers(3, 512, 72), integers(72), integers(40, 72)
    offsets = torch.tensor([0, 8, 8, 40], dtype=torch.int32, device="cuda")
    alpha = torch.ones((), device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = gemm.matmul(x, w, alpha=alpha, bias=bias, aux=aux, activation="relu", group_offsets=offsets)
        with pytest.raises(ValueError, match="'a' is a list, which a graph cannot capture"):
            gemm.matmul([x, x], w[0])
    graph.replay()
    x.copy_(integers(40, 512))
    alpha.fill_(2)
    offsets.copy_(torch.tensor([0, 0, 30, 30]))
    graph.replay()
    before = 2 * x[:30].double() @ w[1].double() + bias
    assert is_exact(aux[:30], before) and is_exact(y[:30], before.relu()) and not y[30:].any()


def test_a_list_of_tensors(torch, integers):
    xs, w = [integers(33, 64) for _ in range(5)], integers(64, 48)
    assert is_exact(gemm.matmul(xs, w), torch.stack(xs).double() @ w.double())


def test_fp8_tensors_and_their_scales(torch, integers):
    x, w = (integers(rows, 256, dtype=torch.float8_e4m3fn) for rows in (64, 128))
    a_scales, b_scales = (2 ** integers(length, dtype=torch.float32) for length in (64, 128))
    y = gemm.matmul(x, w.T, a_scales=a_scales, b_scales=b_scales, dtype=torch.float32)
    assert is_exact(y, x.double() @ w.double().T * a_scales.outer(b_scales))


def test_tensors_that_cannot_be_taken_are_named(torch, integers):
    x, z = integers(8, 8), integers(8, 8, dtype=torch.complex64)
    for a, b, message in [(x, x.cpu(), "CPU"), (x, x.clone().requires_grad_(), "gradient"), (z, z.conj(), "conj")]:
        with pytest.raises(ValueError, match=f"'b' .*{message}"):
            gemm.matmul(a, b)


def test_every_tuned_algorithm_is_exact(torch, integers):
    x, w = integers(16, 4096), integers(1024, 4096)
    plan = gemm.Matmul(x, w.T, dtype=torch.float32)
    plan.autotune(x, w.T)
    gemm.clear_tuning()
    seconds = [each.measured_seconds for each in plan.algorithms]
    assert seconds == sorted(seconds) and seconds[0] > 0
    for each in plan.algorithms:
        workspace = torch.empty(each.workspace_bytes, dtype=torch.uint8, device="cuda")
        y = each(x, w.T, out=torch.full((16, 1024), torch.nan, device="cuda"), workspace=workspace)
        assert is_exact(y, x.double() @ w.double().T)


def test_cupys_current_stream_is_captured():
    cupy = pytest.importorskip("cupy")
    a, b = (cupy.arange(rows * cols).reshape(rows, cols).astype("float16") % 3 for rows, cols in [(24, 64), (64, 40)])
    plan = gemm.Matmul(a, b)
    out = plan(a, b)
    assert isinstance(out, cupy.ndarray)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        plan(a, b, out=out, alpha=2)
        graph = stream.end_capture()
        assert (out.get() == a.get() @ b.get()).all()
        graph.launch()
        assert (out.get() == 2 * a.get() @ b.get()).all()
