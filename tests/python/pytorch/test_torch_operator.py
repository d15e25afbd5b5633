import functools

import mathdx
import pytest
import torch
from mathdx.torch import operator
from mathdx.torch._operator import check_devices
from mathdx.torch._schema import Schema
from torch._functorch import config as functorch_config
from torch.autograd import forward_ad
from torch_references import DEVICE, assert_agrees, assert_replays, compiled, integers

SOURCE = """
__global__ void multiply(float* y, const float* a, const float* b, float by) {
  y[blockIdx.x] = by * a[blockIdx.x] * b[blockIdx.x];
}
"""


@functools.cache
def kernels():
    return mathdx.compile(SOURCE)


def launch(y, a, b, by=1.0):
    kernels().multiply(y, a.contiguous(), b.contiguous(), by, grid=y.numel(), block=1)


def like_first(a, *others):
    return a.new_empty(a.shape)


def floats(*shape):
    return integers(*shape, dtype=torch.float32)


times = operator(
    "tested::times(Tensor a, Tensor b, float by=2) -> Tensor",
    outputs=like_first,
    launch=launch,
    backward=lambda grad, a, b, by: {"a": times(grad, b, by), "b": times(grad, a, by)},
)
only_forward = operator("tested::only_forward(Tensor a, Tensor b) -> Tensor", outputs=like_first, launch=launch)
into = operator("tested::into(Tensor(a!) y, Tensor a, Tensor b) -> ()", launch=launch)


def test_gives_results_and_gradients():
    assert_agrees(times, lambda a, b: 2 * a * b, floats(3, 4), floats(4, 3).T)
    assert_agrees(lambda a, b: torch.ops.tested.times(a, by=3, b=b), lambda a, b: 3 * a * b, floats(5), floats(5))


def test_passes_opcheck():
    torch.library.opcheck(times, (floats(3, 2).requires_grad_(), floats(3, 2).requires_grad_()))
    torch.library.opcheck(into, (floats(3), floats(3), floats(3)))


def test_compiles_once_for_all_sizes():
    function = compiled(lambda a, b: times(a + 1, b) - b, dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for size in (3, 8):
            assert_agrees(function, lambda a, b: 2 * (a + 1) * b - b, floats(size), floats(size))


def test_compiled_code_follows_an_edited_backward(monkeypatch, tmp_path):
    def compiled_gradient(factor):
        edited = operator(
            "tested::edited_backward(Tensor a) -> Tensor",
            outputs=like_first,
            launch=lambda y, a: launch(y, a, a),
            backward=lambda grad: {"a": times(grad, grad, factor)},
        )
        a = floats(2).requires_grad_()
        torch.compiler.reset()
        # Only Inductor uses the disk cache. Graphs of nothing but operators need no C++ compiler.
        torch.compile(lambda a: edited(a), fullgraph=True)(a).backward(torch.ones_like(a))
        return a.grad.tolist()

    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    with functorch_config.patch(enable_autograd_cache=True):
        assert [compiled_gradient(factor) for factor in (2.0, 3.0)] == [[2, 2], [3, 3]]


def test_a_backward_of_operators_has_a_second_derivative():
    a = floats(4).requires_grad_()
    (first,) = torch.autograd.grad(times(a, a).sum(), a, create_graph=True)
    assert torch.autograd.grad(first.sum(), a)[0].tolist() == [4] * 4


def test_a_missing_gradient_is_an_error():
    a, b = floats(3).requires_grad_(), floats(3).requires_grad_()
    with pytest.raises(RuntimeError, match="only_forward has no backward function"):
        (only_forward(a, b) + a).sum().backward()
    partly = operator(
        "tested::partly(Tensor a, Tensor b) -> Tensor",
        outputs=like_first,
        launch=launch,
        backward=lambda grad, b: {"a": grad * b},
    )
    with pytest.raises(RuntimeError, match="partly has no gradient for b"):
        partly(a, b).sum().backward()


@pytest.mark.parametrize(
    ("backward", "message"),
    [(lambda grad: grad, "must give a dict"), (lambda grad: {"a": grad, "c": grad}, r"\['c'\]")],
)
def test_a_wrong_result_of_backward_is_an_error(backward, message):
    wrong = operator(
        "tested::wrong(Tensor a, Tensor b) -> Tensor", outputs=like_first, launch=launch, backward=backward
    )
    with pytest.raises((TypeError, RuntimeError), match=message):
        wrong(floats(3).requires_grad_(), floats(3)).sum().backward()


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_forward_mode_is_an_error():
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="times has no derivative in forward mode"):
        times(forward_ad.make_dual(floats(3), floats(3)), floats(3))


def test_saves_only_what_backward_names():
    seen = {}

    def backward(grad, b, kept, needs):
        seen.update(kept=kept, needs=needs)
        return {"a": grad * b}

    two = operator(
        "tested::two(Tensor a, Tensor b) -> (Tensor y, Tensor kept)",
        outputs=lambda a, b: (like_first(a), like_first(a)),
        launch=lambda y, kept, a, b: (launch(y, a, b), launch(kept, b, b)),
        backward=backward,
        non_differentiable=["kept"],
    )
    leaf, b = floats(3).requires_grad_(), floats(3)
    a = leaf.clone()
    y, kept = two(a, b)
    assert not kept.requires_grad
    a += 1
    y *= 2
    with pytest.raises(RuntimeError, match="no second derivative, since kept"):
        torch.autograd.grad(y.sum(), leaf, create_graph=True)
    y.sum().backward()
    assert torch.equal(leaf.grad, 2 * b) and torch.equal(seen["kept"], b * b) and seen["needs"] == {"a"}


def test_autograd_sees_writes_in_place():
    a, b = floats(3).requires_grad_(), floats(3)
    product = a * b
    into(b, floats(3), floats(3))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.sum().backward()
    with pytest.raises(RuntimeError, match="no input may require a gradient"):
        into(b, a, a)


def test_compiled_code_sees_writes_in_place():
    def square_and_add(a):
        y = torch.zeros_like(a)
        into(y, a, a)
        return y + 1

    a = floats(5)
    assert torch.equal(compiled(square_and_add)(a), a * a + 1)


def test_runs_in_inference_mode_and_under_dispatch_modes():
    class Listener(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            heard.append(function)
            return function(*arguments, **keywords or {})

    a, heard = floats(3), []
    with torch.inference_mode():
        assert torch.equal(times(a, a), 2 * a * a)
    with Listener():
        times(a, a)
    assert heard == [times]
    assert times(a.to("meta"), a.to("meta")).is_meta
    assert torch.equal(times(torch._neg_view(a), a), -2 * a * a)


def test_a_second_definition_replaces_the_first():
    schema, a = "tested::edited(Tensor a) -> Tensor", floats(3)
    first = operator(schema, outputs=like_first, launch=lambda y, a: launch(y, a, a))
    operator(schema, outputs=like_first, launch=lambda y, a: launch(y, a, a, 3.0))
    assert torch.equal(first(a), 3 * a * a)
    with pytest.raises(ValueError, match="another schema needs another name"):
        operator("tested::edited(Tensor a, int n) -> Tensor", outputs=like_first, launch=launch)


@pytest.mark.parametrize(
    ("schema", "options", "error", "message"),
    [
        ("f(Tensor a) -> Tensor", {}, ValueError, "namespace"),
        ("bad::f(Tensor a", {}, ValueError, "not valid"),
        ("bad::f(Tensor[] a) -> Tensor", {}, ValueError, "a is a list of tensors"),
        ("bad::f(Tensor a, *, int n) -> Tensor", {}, ValueError, "n is keyword-only"),
        ("bad::f(Tensor a, ScalarType to=float) -> Tensor", {}, ValueError, "only default that to can have"),
        ("bad::f(Tensor(a) a) -> Tensor(a)", {}, ValueError, "new Tensor"),
        ("bad::f(Tensor(a!) a) -> ()", {}, TypeError, "`outputs` must be given if"),
        ("bad::f(Tensor a) -> Tensor", {"backward": lambda grad, x: {}}, TypeError, r"backward takes \['x'\]"),
        ("bad::f(Tensor a) -> Tensor", {"backward": lambda: {}}, TypeError, "must begin with the gradients"),
        ("bad::f(Tensor a) -> Tensor", {"autocast": ["x"]}, ValueError, r"autocast names \['x'\]"),
        ("bad::f(Tensor a) -> Tensor y", {"non_differentiable": ["z"]}, ValueError, r"names \['z'\]"),
    ],
)
def test_a_mistake_registers_nothing(schema, options, error, message):
    with pytest.raises(error, match=message):
        operator(schema, outputs=like_first, launch=launch, **options)
    assert not hasattr(torch.ops.bad, "f")


def test_a_wrong_device_is_named():
    with pytest.raises(ValueError, match="b is on cpu, but must be on a GPU"):
        check_devices(Schema("tested::f(Tensor? a, Tensor b) -> ()"), (None, torch.ones(1)))


@pytest.mark.gpu
def test_a_wrong_device_is_refused():
    with pytest.raises(ValueError, match="b is on cpu"):
        times(floats(3), torch.ones(3))


@pytest.mark.gpu
def test_is_captured_in_graphs():
    b = floats(64)
    assert_replays(lambda a: times(a, b), floats(64))
    function = compiled(lambda a, b: times(a + 1, b), mode="reduce-overhead")
    for _ in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        assert_agrees(function, lambda a, b: 2 * (a + 1) * b, floats(64), floats(64))


@pytest.mark.gpu
def test_inductor_calls_it_without_the_dispatcher():
    function, a = compiled(lambda a: times(a + 1, a)), floats(64)
    function(a)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], acc_events=True) as profile:
        assert torch.equal(function(a), times(a + 1, a))
    assert [each.name for each in profile.events()].count("tested::times") == 1


@pytest.mark.gpu
def test_inductor_keeps_strides():
    strides = []
    probe = operator(
        "tested::probe(Tensor a) -> Tensor",
        outputs=like_first,
        launch=lambda y, a: (strides.append(a.stride()), y.copy_(a)),
    )

    def function(x):
        return probe((x + 1).T.contiguous().T) + probe((x.T * 2).contiguous()).T

    x = torch.randn(1025, 1031, device=DEVICE)
    assert torch.equal(function(x), compiled(function)(x))
    assert strides == [(1, 1025), (1025, 1)] * 2
