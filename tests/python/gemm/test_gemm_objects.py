"""Attributes, algorithms, tuning and lifetimes."""

import concurrent.futures
import gc
import itertools
import pickle
import re
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from gemm_arrays import POISON, assert_exact, integers, poisoned, wide
from mathdx import gemm
from mathdx._native import GemmObject
from mathdx.gemm import _attributes, _problem

HEADER = (Path(__file__).parents[3] / "include/mathdx/gemm.h").read_text()
A, B = integers(8, 256), integers(16, 256).T
PRODUCT = wide(A) @ wide(B)

# By mathdx_gemm_attribute_type.
DESCRIPTORS = [
    (_attributes.Integer, _attributes.Flag),
    (_attributes.Integers, _attributes.Choices, _attributes.Shapes, _attributes.Flags),
    _attributes.Choice,
    _attributes.Text,
    _attributes.Real,
]
MAKERS = {
    "operation": gemm.Operation,
    "layout": gemm.Layout,
    "preference": gemm.Preference,
    "plan": lambda: gemm.Matmul(A, B),
    "algorithm": lambda: gemm.Matmul(A, B).algorithm,
}


@pytest.fixture(autouse=True)
def no_tuning():
    yield
    gemm.clear_tuning()


def test_python_has_every_kind_of_object():
    assert set(re.findall(r"typedef mathdx_gemm_object mathdx_gemm_(\w+);", HEADER)) == set(MAKERS)


@pytest.mark.parametrize("kind", MAKERS)
def test_python_has_every_attribute(kind):
    made = MAKERS[kind]()
    listed, table = made._object.attributes(), made._table()
    assert {name for name, _, _ in listed} == table.keys() == made.attributes().keys()
    for name, of_type, writable in listed:
        assert isinstance(table[name], DESCRIPTORS[of_type]), name
        assert table[name].writable == writable, name


def choices_in_library(holder, name, is_list):
    for number in itertools.count():
        try:
            holder.set_integers(name, [number]) if is_list else holder.set_integer(name, number)
        except ValueError:
            return
        yield holder.text(name)


@pytest.mark.parametrize("kind", ["operation", "layout", "preference"])
def test_python_has_every_choice_in_its_place(kind):
    for name, each in MAKERS[kind]._table().items():
        if hasattr(each, "choices"):
            found = list(choices_in_library(getattr(GemmObject, kind)(), name, isinstance(each, _attributes.Choices)))
            # Only aux may have every type.
            assert found == list(each.choices)[: len(found) if name in ("type", "scale_type", "bias_type") else None]


def test_python_has_every_argument_and_operand():
    structures = re.findall(r"typedef struct mathdx_gemm_(?:arguments|extras) \{(.*?)\}", HEADER, re.DOTALL)
    members = set(re.findall(r"^  [\w *]+ (\w+);", "".join(structures), re.MULTILINE))
    source = (Path(__file__).parents[3] / "runtime/gemm/operands.cpp").read_text()
    named = set(re.findall(r'(?:\{|vector\()"(\w+)", (?:task\.|only_if)', source))
    in_signature = {"a", "b", "c", "d", "alpha", "beta", "workspace", "workspace_bytes", "stream", "size"}
    assert members | named == in_signature | set(_problem.OPERANDS)


def test_settings_are_values():
    preference = gemm.Preference(instructions=["wgmma", gemm.Instruction.MMA], max_waves=2, always_slice=True)
    assert preference.instructions == (gemm.Instruction.WGMMA, gemm.Instruction.MMA)
    assert (preference.max_waves, preference.always_slice, preference.max_algorithms) == (2.0, True, 16)
    assert pickle.loads(pickle.dumps(preference)) == preference != preference.replace(max_algorithms=1)
    assert repr(gemm.Operation(activation="gelu", groups=2)) == "Operation(activation='gelu', groups=2)"
    with pytest.raises(AttributeError, match="max_waves cannot be changed"):
        preference.max_waves = 3


@pytest.mark.parametrize(
    ("attributes", "error", "message"),
    [
        ({"max_algorithm": 1}, TypeError, "no attribute 'max_algorithm'; it has max_workspace_bytes"),
        ({"max_algorithms": 0}, ValueError, "max_algorithms is 0, but must be at least 1"),
        ({"max_algorithms": 1.5}, TypeError, "max_algorithms is 1.5"),
        ({"max_algorithms": 2**64}, ValueError, "max_algorithms .* 64 bits"),
        ({"always_slice": "no"}, TypeError, "always_slice is 'no'"),
        ({"instructions": "mma"}, TypeError, "instructions is 'mma', but must be a list"),
        ({"instructions": ["tcgen"]}, ValueError, "one of fma, mma, wgmma"),
        ({"max_waves": "2"}, TypeError, "max_waves is '2'"),
    ],
)
def test_bad_values_are_named(attributes, error, message):
    with pytest.raises(error, match=message):
        gemm.Preference(**attributes)


def test_a_plan_runs_on_other_arrays_with_its_own_factors():
    c = integers(8, 16)
    plan = gemm.Matmul(A, B, c, alpha=2, beta=3)
    other = integers(8, 256, seed=1)
    assert_exact(plan(other, B, c), 2 * wide(other) @ wide(B) + 3 * wide(c))
    assert_exact(plan.execute(A, B, c, beta=0, out=poisoned(8, 16)), 2 * PRODUCT)
    assert gemm.Matmul(A, B, c, operation=plan.operation).operation == plan.operation


def test_preferences_limit_the_algorithms():
    assert len(gemm.Matmul(A, B).algorithms) > 2
    plan = gemm.Matmul(A, B, preference={"max_algorithms": 2, "reduction_schemes": []})
    assert [each.split_k for each in plan.algorithms] == [1, 1]
    for each in plan.algorithms:
        assert_exact(each(A, B), PRODUCT)


def test_a_plan_runs_the_algorithm_that_is_chosen_or_changed():
    plan = gemm.Matmul(A, B)
    first = plan.algorithm
    assert first is plan.algorithms[0]
    first.tile = next(each for each in first.tiles if each[2] <= 64)
    first.split_k = 2
    first.reduction_scheme = gemm.ReductionScheme.EVERY_TILE
    assert plan.workspace_bytes == first.workspace_bytes > 0
    assert_exact(plan(A, B), PRODUCT)
    plan.algorithm = next(each for each in plan.algorithms if each.workspace_bytes == 0)
    assert plan.workspace_bytes == 0
    assert_exact(plan(A, B), PRODUCT)
    with pytest.raises(ValueError, match="another plan"):
        plan.algorithm = gemm.Matmul(A, B).algorithm


def test_a_bad_change_leaves_an_algorithm_as_it_was():
    algorithm = gemm.Matmul(A, B).algorithm
    before = algorithm.configuration
    with pytest.raises(ValueError, match="tile is 1x2x3, but the kernels"):
        algorithm.tile = (1, 2, 3)
    with pytest.raises(AttributeError, match="waves can only be read"):
        algorithm.waves = 1
    with pytest.raises(AttributeError, match="splitk"):
        algorithm.splitk = 2
    assert algorithm.configuration == before
    assert algorithm.tile in algorithm.capabilities["tiles"]


def test_an_algorithm_names_what_it_repacks():
    assert gemm.Matmul(A, B).algorithm.repacks == ()
    assert gemm.Matmul(integers(8, 257)[:, 1:], B).algorithm.repacks == ("a",)
    assert gemm.Matmul([A, A], B).algorithm.copies == ("a",)


def test_tuning_is_saved_and_loaded(tmp_path):
    a, b, out, steps = A[:, :16].copy(), integers(16, 16), poisoned(8, 16), []
    preference = gemm.Preference(max_algorithms=2)
    plan = gemm.Matmul(a, b, preference=preference)
    assert not plan.tuned
    best = plan.autotune(a, b, out=out, progress=lambda done, total: steps.append((done, total)))
    assert (out == POISON).all()
    assert plan.tuned and best is plan.algorithms[0] and steps[-1][0] == steps[-1][1]
    assert 0 < best.measured_seconds <= plan.algorithms[1].measured_seconds
    path = tmp_path / "layers.tuning"
    gemm.save_tuning(path)
    gemm.clear_tuning()
    assert not gemm.Matmul(a, b, preference=preference).tuned

    path.write_text(path.read_text() + "a typo\n")
    assert list(gemm.check_tuning(path)) == [4]
    with pytest.warns(UserWarning, match="4"):
        gemm.load_tuning(path)
    later = gemm.Matmul(a, b, preference=preference)
    assert later.tuned and later.algorithm.configuration == best.configuration
    with pytest.raises(OSError, match="missing"):
        gemm.load_tuning(tmp_path / "missing")


def test_an_exception_cancels_tuning():
    def cancel(done, total):
        raise KeyboardInterrupt

    plan = gemm.Matmul(A, B, preference={"max_algorithms": 1})
    with pytest.raises(KeyboardInterrupt):
        plan.autotune(A, B, progress=cancel)
    assert not plan.tuned


def test_nothing_keeps_an_array_and_an_algorithm_outlives_its_plan():
    a = A.copy()
    references = sys.getrefcount(a)
    plan = gemm.Matmul(a, B)
    algorithm, result = plan.algorithm, plan(a, B)
    gemm.matmul(a, B)
    gemm.matmul([a], B)
    with pytest.raises(TypeError):
        plan(a, None)
    gc.collect()
    assert sys.getrefcount(a) == references
    watched = [weakref.ref(each) for each in (plan, result)]
    del plan, result
    assert [each() for each in watched] == [None, None]
    algorithm.cta_swizzling = 1
    assert_exact(algorithm(a, B), PRODUCT)


def test_threads_share_a_plan():
    plan = gemm.Matmul(A, B)
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda alpha: plan(A, B, alpha=alpha), range(4)))
    assert_exact(np.stack(results), np.stack([alpha * PRODUCT for alpha in range(4)]))
