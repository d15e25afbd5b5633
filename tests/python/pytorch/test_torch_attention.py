import functools

import pytest
import torch
from mathdx.torch import attention
from torch_references import assert_agrees, assert_replays, compiled, normal, on_gpu

ROUNDINGS = 24  # the weights and the gradients of the scores are rounded too, and their sums cancel


def reference(q, k, v, is_causal=False, scale=None):
    if q.dim() > 2 and q.shape[-3] != k.shape[-3]:
        k, v = (each.repeat_interleave(q.shape[-3] // k.shape[-3], -3) for each in (k, v))
    scores = q @ k.mT * (scale or max(q.shape[-1], 1) ** -0.5)
    if is_causal:
        scores = scores.masked_fill(torch.ones_like(scores, dtype=torch.bool).triu(1), -torch.inf)
    return scores.softmax(-1) @ v


def check(q, k, v, **options):
    ours, exact = (functools.partial(each, **options) for each in (attention, reference))
    return assert_agrees(ours, exact, q, k, v, roundings=ROUNDINGS)


def of_projection(attend, qkv):
    """qkv is (sequences, tokens, 4 heads, size), with two heads of queries that share one of keys."""
    q, k, v = qkv.transpose(1, 2).split([2, 1, 1], 1)
    return attend(q, k, v, is_causal=True).transpose(1, 2).flatten(2)


@pytest.mark.parametrize(
    ("of_query", "of_key", "options"),
    [
        ((2, 2, 9, 16), (2, 1, 20, 16), {"is_causal": True}),
        ((20, 16), (9, 16), {"is_causal": True, "scale": 0.5}),
        ((0, 2, 5, 16), (0, 2, 5, 16), {}),
        ((2, 5, 16), (2, 0, 16), {}),
        ((2, 0, 16), (2, 5, 16), {}),
        on_gpu((2, 3, 4, 70, 64), (2, 3, 2, 333, 64), {}),
        on_gpu((8, 20, 300, 64), (8, 5, 300, 64), {"is_causal": True}),
        on_gpu((1, 60, 2100, 64), (1, 60, 90, 64), {}),
        on_gpu((1, 12, 1, 64), (1, 12, 1, 64), {"is_causal": True}),
        on_gpu((3, 4, 1, 128), (3, 2, 700, 128), {}),
        on_gpu((4, 16, 400, 128), (4, 16, 257, 128), {"is_causal": True}),
        on_gpu((1, 2, 150, 256), (1, 2, 150, 256), {"is_causal": True}),
        on_gpu((8, 10, 150, 200), (8, 10, 150, 200), {}),
        on_gpu((2, 2, 50, 35), (2, 2, 50, 35), {}),
    ],
)
@pytest.mark.filterwarnings("ignore::mathdx.PerformanceWarning")
@pytest.mark.parametrize("is_by_token", [False, True], ids=["by head", "by token"])
def test_agrees_with_softmax(poisoned, of_query, of_key, options, is_by_token):
    def draw(shape):
        made = normal(*shape)
        return made.transpose(-3, -2).contiguous().transpose(-3, -2) if is_by_token and len(shape) > 2 else made

    check(draw(of_query), draw(of_key), draw(of_key), **options)


@pytest.mark.gpu
def test_takes_f16(poisoned):
    check(*normal(3, 2, 4, 130, 64, dtype=torch.float16), is_causal=True)


def test_takes_any_strides(poisoned):
    q = normal(2, 2, 16, 9).mT
    k = normal(2, 7, 2, 16).transpose(1, 2)
    check(q, k, normal(1, 1, 7, 16).expand(k.shape))


@pytest.mark.parametrize("sequences", [1, 2])
def test_copies_no_slice_of_a_projection(poisoned, sequences):
    qkv = normal(sequences, 9, 4, 16)
    ours, exact = (functools.partial(of_projection, each) for each in (attention, reference))
    assert_agrees(ours, exact, qkv, roundings=ROUNDINGS)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], acc_events=True) as profile:
        ours(qkv)
    names = {each.name for each in profile.events()}
    assert "mathdx::attention" in names and not names & {"aten::copy_", "aten::clone"}


def test_a_hook_may_change_the_strides_of_what_is_saved(poisoned):
    with torch.autograd.graph.saved_tensors_hooks(lambda t: t.detach().contiguous(), lambda t: t):
        check(*normal(3, 2, 5, 2, 16).transpose(2, 3))


def test_passes_opcheck():
    q, k, v = (normal(2, 5, 2, 16).transpose(1, 2).requires_grad_() for _ in range(3))
    torch.library.opcheck(torch.ops.mathdx.attention.default, (q, k, v, True))


def test_compiles_once_for_all_sizes():
    function = compiled(lambda qkv: of_projection(attention, qkv), dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for sequences, tokens in [(2, 9), (3, 5)]:
            qkv = normal(sequences, tokens, 4, 16)
            assert_agrees(function, functools.partial(of_projection, reference), qkv, roundings=ROUNDINGS)


@pytest.mark.gpu
def test_is_captured_in_graphs():
    ours, exact = (functools.partial(of_projection, each) for each in (attention, reference))
    assert_replays(ours, normal(2, 100, 4, 64))
    function = compiled(lambda qkv: ours(qkv), mode="reduce-overhead")
    for _ in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        assert_agrees(function, exact, normal(2, 100, 4, 64), roundings=ROUNDINGS)


@pytest.mark.gpu
def test_follows_autocast():
    qkv = normal(3, 2, 9, 64)
    with torch.autocast("cuda", torch.bfloat16):
        assert torch.equal(attention(*qkv.float()), attention(*qkv))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"query": normal(4, 5, 16).float()}, TypeError, "query is of"),
        ({"value": normal(2, 5, 16).half()}, TypeError, "value is of"),
        ({"query": normal(4, 5, 264)}, ValueError, "query has the shape .* at most 256"),
        ({"key": normal(2, 5, 8)}, ValueError, "key has the shape"),
        ({"key": normal(3, 5, 16)}, ValueError, "key has 3 heads"),
        ({"value": normal(2, 6, 16)}, ValueError, "value has the shape"),
        ({"scale": 0.0}, ValueError, "scale is 0"),
    ],
)
def test_names_a_wrong_argument(change, error, message):
    with pytest.raises(error, match=message):
        attention(**{"query": normal(4, 5, 16), "key": normal(2, 5, 16), "value": normal(2, 5, 16)} | change)
