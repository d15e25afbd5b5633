"""Seeded products of views: each is right in every element, or is refused and writes nothing."""

import numpy as np
import pytest
from gemm_arrays import POISON, assert_exact, poisoned, wide
from mathdx import gemm


def random_view(random, shape, fill):
    """A view of a poisoned buffer, whose axes may be padded and, now and then, in any order."""
    axes = list(range(len(shape)))
    if random.random() < 0.15:
        random.shuffle(axes)
    elif random.random() < 0.3:
        axes[-2:] = axes[:-3:-1]
    whole = poisoned(*(shape[axis] + random.choice([0, 0, 0, 0, 1, 8]) for axis in axes), dtype=np.float16)
    view = whole.transpose(np.argsort(axes))[tuple(slice(extent) for extent in shape)]
    if fill:
        view[...] = random.integers(-2, 3, shape)
    return view, whole


def check_one(random):
    m, n, k = (int(random.choice([1, 2, 8, 9])) for _ in range(3))
    batches = [(), (), (1,), (3,), (2, 2), (2, 1, 2)][random.integers(6)]

    def given(*shape):
        own = [batches, batches, (), tuple(random.choice([1, extent]) for extent in batches)][random.integers(4)]
        view = random_view(random, (*own, *shape), True)[0]
        return np.broadcast_to(view, (*batches, *shape)) if random.random() < 0.2 else view

    a, b = random_view(random, (*batches, m, k), True)[0], given(k, n)
    shapes = {"c": [(m, n), (1, n), (m, 1), (1, 1)], "bias": [(1, n), (m, 1)]}
    terms = {name: given(*each[random.integers(len(each))]) for name, each in shapes.items() if random.random() < 0.5}
    outputs = {
        name: random_view(random, (*batches, m, n), False) for name in ["out", "aux"][: random.choice([1, 1, 2])]
    }
    try:
        gemm.matmul(a, b, **terms, **{name: view for name, (view, _) in outputs.items()})
    except ValueError:
        assert all((whole == POISON).all() for _, whole in outputs.values())
        return False
    for view, whole in outputs.values():
        assert_exact(view, wide(a) @ wide(b) + sum(map(wide, terms.values())))
        view[...] = POISON
        assert (whole == POISON).all()
    return True


@pytest.mark.parametrize("count", [150, pytest.param(3000, marks=pytest.mark.slow)])
def test_random_views(count):
    ran = sum(check_one(np.random.default_rng([count, seed])) for seed in range(count))
    assert ran > count / 2
