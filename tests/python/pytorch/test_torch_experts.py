import pytest
import torch
from mathdx.torch import experts
from torch_references import DEVICE, assert_agrees, assert_replays, compiled, integers, normal, on_gpu

ROUNDINGS = 12  # a gradient passes through up to six tensors of 16 bits


def problem(leading, count=3, top_k=2, width=16, hidden=24, dtype=torch.bfloat16):
    """Expert 1 has no tokens, and some choices name none."""
    chosen = torch.randint(-1, count + 1, (*leading, top_k), device=DEVICE)
    gate, up = normal(count, 2 * hidden, width, dtype=dtype, deviation=width**-0.5).chunk(2, 1)
    down = normal(count, width, hidden, dtype=dtype, deviation=hidden**-0.5)
    weights = torch.rand(chosen.shape, device=DEVICE)
    return normal(*leading, width, dtype=dtype), chosen.where(chosen != 1, 0), weights, gate, up, down


def reference(x, chosen, weights, gate, up, down):
    def output(e):
        return (torch.nn.functional.silu(x @ gate[e].T) * (x @ up[e].T)) @ down[e].T

    return sum((weights * (chosen == e)).sum(-1, keepdim=True) * output(e) for e in range(len(gate)))


@pytest.mark.parametrize(
    ("leading", "options"),
    [
        ((2, 5), {}),
        ((0,), {}),
        on_gpu((), {}),
        on_gpu((9,), {"count": 1, "top_k": 1}),
        on_gpu((700,), {"count": 8, "top_k": 4, "width": 264, "hidden": 392}),
        on_gpu((139,), {"count": 64, "width": 128, "hidden": 64, "dtype": torch.float16}),
    ],
)
def test_agrees_with_a_loop_over_experts(poisoned, leading, options):
    roundings = ROUNDINGS * (3 if options else 1)  # among more elements, some sums cancel further
    assert_agrees(experts, reference, *problem(leading, **options), roundings=roundings)


@pytest.mark.gpu
@pytest.mark.filterwarnings("ignore::mathdx.PerformanceWarning")
@pytest.mark.parametrize("width", [16, 19])
def test_takes_any_strides(poisoned, width):
    x, chosen, weights, gate, up, down = (each.mT.contiguous().mT for each in problem((40,), width=width))
    assert_agrees(experts, reference, x, chosen.int(), weights.bfloat16(), gate, up, down, roundings=ROUNDINGS)
    assert_agrees(experts, reference, x, chosen, weights, gate, up.contiguous(), down, roundings=ROUNDINGS)


def test_compiles_once_for_all_sizes():
    function = compiled(experts, dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for tokens in (5, 7):
            assert_agrees(function, reference, *problem((tokens,)), roundings=ROUNDINGS)


@pytest.mark.gpu
def test_passes_opcheck():
    x, chosen, weights, gate, up, down = problem((6,))
    x, weights, gate, up, down = (each.detach().requires_grad_() for each in (x, weights, gate, up, down))
    routing, ops = torch.ops.mathdx.experts_sort(chosen, 3), torch.ops.mathdx
    torch.library.opcheck(ops.experts_sort.default, (chosen, 3))
    torch.library.opcheck(ops.experts_gather.default, (x, gate, up, *routing, True))
    torch.library.opcheck(ops.experts_scatter.default, (integers(12, 24).requires_grad_(), down, weights, *routing, 6))


@pytest.mark.gpu
def test_is_captured_in_graphs():
    x, chosen, *others = problem((50,))
    assert_replays(lambda chosen: experts(x, chosen, *others), chosen, roundings=2)


@pytest.mark.gpu
def test_follows_autocast():
    narrow = problem((10,))
    with torch.autocast("cuda", torch.bfloat16):
        y = experts(*(each.float() if each.is_floating_point() else each for each in narrow))
    torch.testing.assert_close(y, experts(*narrow))


def test_is_refused_where_results_must_repeat(poisoned):
    torch.use_deterministic_algorithms(True)
    with pytest.raises(RuntimeError, match="experts has no deterministic implementation"):
        experts(*problem((0,)))


@pytest.mark.parametrize(
    ("place", "wrong", "error", "message"),
    [
        (0, integers(4, 15), ValueError, "input has the shape"),
        (1, integers(3, 2).int(), ValueError, "chosen has the shape"),
        (1, integers(4, 2), TypeError, "chosen is of"),
        (2, integers(4, 3), ValueError, "weights has the shape"),
        (3, integers(24, 16), ValueError, "gate has the shape"),
        (4, integers(3, 24, 16).half(), TypeError, "up is of"),
        (5, integers(3, 24, 16), ValueError, "down has the shape"),
        (5, integers(3, 16, 24).half(), TypeError, "down is of"),
    ],
)
def test_names_a_wrong_argument(place, wrong, error, message):
    inputs = list(problem((4,)))
    inputs[place] = wrong
    with pytest.raises(error, match=message):
        experts(*inputs)
