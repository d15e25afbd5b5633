import pytest
import torch
from mathdx.torch import w4a16_linear
from torch_references import DEVICE, assert_agrees, assert_replays, compiled, integers, on_gpu


def quantized(n, k, group, dtype=torch.bfloat16):
    """All weights are exact in bf16."""
    weight = torch.randint(256, (n, k // 2), dtype=torch.uint8, device=DEVICE)
    scales = 2.0 ** torch.randint(-1, 2, (k // group, n), device=DEVICE)
    return weight, scales.to(dtype), torch.randint(16, scales.shape, device=DEVICE).to(dtype)


def reference(x, weight, scales, zeros, bias=None):
    stored = torch.stack([weight & 15, weight >> 4], -1).flatten(1).double()
    scales, zeros = (each.double().repeat_interleave(stored.shape[1] // len(each), 0).T for each in (scales, zeros))
    return torch.nn.functional.linear(x, (stored - zeros) * scales, bias)


@pytest.mark.parametrize(
    ("leading", "n", "k", "group", "dtype"),
    [
        ((2, 3), 24, 256, 128, torch.bfloat16),
        ((0,), 24, 256, 128, torch.bfloat16),
        on_gpu((), 1, 32, 16, torch.bfloat16),
        on_gpu((300,), 1000, 1024, 128, torch.float16),
        on_gpu((1,), 4096, 4096, 32, torch.float16),
        on_gpu((77,), 131, 512, 512, torch.bfloat16),
    ],
)
def test_is_exact_on_integers(poisoned, leading, n, k, group, dtype):
    inputs = integers(*leading, k, dtype=dtype), *quantized(n, k, group, dtype), integers(n, dtype=dtype)
    assert_agrees(w4a16_linear, reference, *inputs, constant=(2, 3))


def test_takes_any_strides(poisoned):
    transposed = (each.T.contiguous().T for each in quantized(24, 256, 128))
    assert_agrees(w4a16_linear, reference, integers(8, 512)[:, ::2], *transposed, integers(24), constant=(2, 3))


def test_passes_opcheck_and_compiles():
    inputs = integers(3, 256).requires_grad_(), *quantized(24, 256, 128), integers(24).requires_grad_()
    torch.library.opcheck(torch.ops.mathdx.w4a16_linear.default, inputs)
    assert_agrees(compiled(w4a16_linear, dynamic=True), reference, *inputs, constant=(2, 3))


@pytest.mark.gpu
def test_is_captured_in_graphs():
    weights = quantized(256, 4096, 128)
    assert_replays(lambda x: w4a16_linear(x, *weights), integers(2, 4096))


def test_scales_have_no_gradient():
    weight, scales, zeros = quantized(24, 256, 128)
    with pytest.raises(RuntimeError, match="no gradient for scales"):
        w4a16_linear(integers(3, 256), weight, scales.requires_grad_(), zeros, integers(24)).sum().backward()


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"input": integers(3, 256).float()}, TypeError, "input is of"),
        ({"input": integers(3, 128)}, ValueError, "input has the shape"),
        ({"weight": integers(24, 128)}, TypeError, "weight is of"),
        ({"scales": integers(24, 2)}, ValueError, "scales has the shape"),
        ({"scales": integers(32, 24)}, ValueError, "scales has the shape .* multiple of 16"),
        ({"zeros": integers(1, 24)}, ValueError, "zeros has the shape"),
    ],
)
def test_names_a_wrong_argument(change, error, message):
    right = dict(zip(("weight", "scales", "zeros"), quantized(24, 256, 128), strict=True), input=integers(3, 256))
    with pytest.raises(error, match=message):
        w4a16_linear(**right | change)
