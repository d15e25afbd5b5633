"""Data, and the comparison of an operator and its gradients with PyTorch's in f64."""

import pytest
import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# On the CPU, Inductor would spend the tests' time in a C++ compiler.
BACKEND = "inductor" if DEVICE == "cuda" else "aot_eager"


def on_gpu(*values, id=None):
    return pytest.param(*values, marks=pytest.mark.gpu, id=id)


def integers(*shape, dtype=torch.bfloat16):
    return torch.randint(-2, 3, shape, device=DEVICE).to(dtype)


def normal(*shape, dtype=torch.bfloat16, deviation=1.0):
    return (torch.randn(shape, device=DEVICE) * deviation).to(dtype)


def assert_near(found, wanted, roundings, dtype=None, what="the result"):
    """Each element may err by so many roundings of its own size and the mean one. With none, it must round exactly."""
    assert found.shape == wanted.shape, what
    if roundings == 0:
        wrong = found != wanted.to(found.dtype)
    else:
        size = wanted.abs() + wanted.square().mean().sqrt()
        wrong = ~(
            (found.double() - wanted).abs() <= roundings * torch.finfo(dtype or found.dtype).eps / 2 * size + 1e-6
        )
    if wrong.any():
        at = tuple(wrong.nonzero()[0].tolist())
        pytest.fail(f"{int(wrong.sum())} of {wrong.numel()} in {what} are wrong; {at} is {found[at]}, not {wanted[at]}")


def assert_agrees(ours, reference, *inputs, roundings=0, constant=()):
    """In the result, and in the gradient of each floating input whose place is not in `constant`."""
    floating = [i for i, each in enumerate(inputs) if each is not None and each.is_floating_point()]
    places = [i for i in floating if i not in constant]
    narrow = [each.detach().requires_grad_() if i in places else each for i, each in enumerate(inputs)]
    wide = [
        each.detach().double().requires_grad_(i in places) if i in floating else each for i, each in enumerate(inputs)
    ]
    found, wanted = ours(*narrow), reference(*wide)
    dtype = inputs[0].dtype
    assert_near(found.detach(), wanted.detach(), roundings, dtype)
    if places:
        grad = (normal if roundings else integers)(*found.shape, dtype=dtype).to(found.dtype)
        gradients = torch.autograd.grad(found, [narrow[i] for i in places], grad)
        expected = torch.autograd.grad(wanted, [wide[i] for i in places], grad.double(), materialize_grads=True)
        for place, gradient, exact in zip(places, gradients, expected, strict=True):
            assert_near(gradient, exact, roundings, dtype, f"the gradient of input {place}")
    return found


def compiled(function, **options):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend=BACKEND, **options)


def assert_replays(function, x, roundings=0):
    """A captured call follows new values of its input."""
    function(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = function(x)
    x.copy_(x.flip(-1))
    graph.replay()
    assert_near(captured, function(x).double(), roundings)
