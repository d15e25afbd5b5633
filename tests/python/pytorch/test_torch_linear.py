import functools

import pytest
import torch
from mathdx.torch import _linear, _operands, _tiles, linear
from torch.nn import functional
from torch_references import DEVICE, assert_agrees, assert_near, assert_replays, compiled, integers, normal, on_gpu

ACTIVATIONS = {
    None: lambda x: x,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": functools.partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}


def both(activation):
    def ours(x, w, bias=None, residual=None):
        return linear(x, w, bias, activation=activation, residual=residual)

    def reference(x, w, bias=None, residual=None):
        return ACTIVATIONS[activation](functional.linear(x, w, bias)) + (0 if residual is None else residual)

    return ours, reference


@pytest.mark.parametrize("leading", [(2, 5), (), (0,), (3, 0), on_gpu((3, 7, 50))])
def test_is_exact_on_integers(poisoned, leading):
    assert_agrees(*both("relu"), integers(*leading, 16), integers(24, 16), integers(24), integers(*leading, 24))


@pytest.mark.parametrize(("n", "k"), [(0, 16), (24, 0), on_gpu(1, 1), on_gpu(129, 77), on_gpu(768, 3072)])
def test_takes_any_size(poisoned, n, k):
    assert_agrees(*both(None), integers(9, k), integers(n, k))


@pytest.mark.parametrize("tile", [each if each in (3, 5) else on_gpu(each) for each in range(-1, 12)])
def test_each_tile_is_exact_at_its_edges(poisoned, monkeypatch, tile):
    assert len(_operands.kernels("linear.cu").tiles) == 12
    monkeypatch.setattr(_linear, "choose_tile", lambda *_: tile)
    for m, n, k in [(131, 72, 24), *([(700, 1001, 2056)] if DEVICE == "cuda" else [])]:
        assert_agrees(*both(None), integers(m, k), integers(n, k), integers(n), integers(m, n), constant=range(4))


@pytest.mark.parametrize(
    ("size", "rows"), [((1, 4096, 4096), 8), ((32, 4096, 1024), 16), ((1024, 4096, 1024), 128), ((8192,) * 3, None)]
)
def test_a_tile_suits_the_rows(monkeypatch, size, rows):
    monkeypatch.setattr(_tiles, "current_architecture", lambda: "sm_90a")
    monkeypatch.setattr(_tiles, "multiprocessors", lambda _: 132)
    place = _tiles.choose_tile.__wrapped__(*size, 0)
    assert rows == (None if place == _tiles.USUAL_FORMS else _operands.kernels("linear.cu").tiles[place]["rows"])


LAYOUTS = {
    "transposed": lambda t: t.T.contiguous().T,
    "sliced": lambda t: functional.pad(t, (3, 2))[:, 3:-2],
    "every other": lambda t: t.repeat_interleave(2, 1)[:, ::2],
    "expanded": lambda t: t[:1].expand(t.shape),
    "one value": lambda t: t[:1, :1].expand(t.shape),
}


@pytest.mark.parametrize("layout", [on_gpu(name) if name == "transposed" else name for name in LAYOUTS])
def test_takes_any_strides(poisoned, layout):
    x, w, residual = map(LAYOUTS[layout], (integers(8, 16), integers(24, 16), integers(8, 24)))
    assert_agrees(*both(None), x, w)
    assert_agrees(*both("relu"), integers(8, 16), integers(24, 16), integers(48)[::2], residual)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("dtype", "activation"), [(torch.bfloat16, "silu"), (torch.float16, "gelu"), (torch.float32, "gelu_tanh")]
)
def test_activates(poisoned, dtype, activation):
    x, w = normal(300, 136, dtype=dtype), normal(264, 136, dtype=dtype, deviation=0.1)
    inputs = x, w, normal(264, dtype=dtype), normal(300, 264, dtype=dtype)
    roundings = 64 if dtype == torch.float32 else 8  # there each term of a sum rounds too
    assert_agrees(*both(activation), *inputs, roundings=roundings)
    assert_agrees(*both(activation), *inputs, roundings=roundings, constant=range(4))


@pytest.mark.gpu
def test_trains_what_was_traced_for_inference():
    ours = functools.partial(torch.ops.mathdx.linear, activation="relu")
    assert_agrees(ours, both("relu")[1], integers(8, 16), integers(24, 16), integers(24))


def test_has_a_second_derivative():
    def slope(layer, x, w, bias, residual):
        y = layer(x, w, bias, residual)
        return torch.autograd.grad(y.square().sum(), x, create_graph=True)[0]

    ours, reference = (functools.partial(slope, layer) for layer in both("relu"))
    assert_agrees(ours, reference, integers(8, 16), integers(24, 16), integers(24), integers(8, 24), roundings=8)


def test_passes_opcheck():
    x, w, bias, residual = (integers(*shape).requires_grad_() for shape in [(2, 4, 16), (24, 16), (24,), (2, 4, 24)])
    torch.library.opcheck(torch.ops.mathdx.linear.default, (x, w))
    torch.library.opcheck(torch.ops.mathdx.linear_for_training.default, (x, w, bias, "relu", residual))


def test_compiles_once_for_all_sizes():
    ours, reference = both("relu")
    function = compiled(ours, dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for rows in (5, 9):
            inputs = integers(2, rows, 16), integers(24, 16), integers(24), integers(2, rows, 24)
            assert_agrees(function, reference, *inputs)


@pytest.mark.gpu
def test_is_captured_in_graphs():
    w = integers(64, 4096)  # k is split
    assert_replays(lambda x: linear(x, w), integers(8, 4096))
    function = compiled(both(None)[0], mode="reduce-overhead")
    for _ in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        assert_agrees(function, both(None)[1], integers(8, 4096), w)


@pytest.mark.gpu
@pytest.mark.parametrize("prepare", [lambda function: function, compiled], ids=["eager", "compiled"])
def test_follows_autocast(prepare):
    def ours(x, w, bias, residual):
        with torch.autocast("cuda", torch.bfloat16):
            return linear(x, w, bias, activation="relu", residual=residual)

    x, w, bias, residual = (integers(*shape, dtype=torch.float32) for shape in [(8, 16), (24, 16), (24,), (8, 24)])
    assert assert_agrees(prepare(ours), both("relu")[1], x, w, bias, residual).dtype == torch.float32
    y = ours(x * (1 + 2**-10), w, bias, None)
    assert y.dtype == torch.bfloat16
    assert_near(y, both("relu")[1](x, w, bias), 0)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"input": integers(8, 16).double()}, TypeError, "input is of torch.float64"),
        ({"weight": integers(24, 16).half()}, TypeError, "weight is of torch.float16"),
        ({"weight": integers(16)}, ValueError, r"weight has the shape \(16,\)"),
        ({"input": integers(8, 15)}, ValueError, r"input has the shape \(8, 15\), but must be \(..., 16\)"),
        ({"bias": integers(23)}, ValueError, r"bias has the shape \(23,\)"),
        ({"bias": integers(24).int()}, TypeError, "bias is of torch.int32"),
        ({"residual": integers(24)}, ValueError, "residual has the shape"),
        ({"residual": integers(8, 24).half()}, TypeError, "residual is of"),
        ({"activation": "tanh"}, ValueError, "activation is 'tanh'"),
    ],
)
def test_names_a_wrong_argument(change, error, message):
    with pytest.raises(error, match=message):
        linear(**{"input": integers(8, 16), "weight": integers(24, 16)} | change)
