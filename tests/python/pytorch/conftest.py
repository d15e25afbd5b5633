"""The simulator cannot run PyTorch's own kernels. So there PyTorch's CPU build does all but our launches, and each
tensor reaches those as a NumPy array."""

import importlib.util
import warnings

import pytest

collect_ignore_glob = [] if importlib.util.find_spec("torch") else ["*"]


def as_arrays(value):
    import ml_dtypes
    import torch

    if isinstance(value, OnTheHost):
        return value.wrapped
    if isinstance(value, dict):
        return {name: as_arrays(each) for name, each in value.items()}
    if not isinstance(value, torch.Tensor):
        return value
    if value.dtype == torch.bfloat16:
        return value.detach().view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return value.detach().numpy()


class OnTheHost:
    """Something of mathdx that takes CPU tensors, as does all that it gives."""

    def __init__(self, wrapped):
        self.wrapped = wrapped

    @staticmethod
    def wrap(value):
        return OnTheHost(value) if callable(value) or type(value).__module__.startswith("mathdx") else value

    def __call__(self, *arguments, **keywords):
        return self.wrap(self.wrapped(*map(as_arrays, arguments), **as_arrays(keywords)))

    def __getattr__(self, name):
        return self.wrap(getattr(self.wrapped, name))

    def __getitem__(self, key):
        return self.wrap(self.wrapped[key])


@pytest.fixture(autouse=True)
def tensors_reach_kernels(monkeypatch):
    import mathdx
    import torch
    from mathdx.torch import _attention, _operands, _operator, _tiles

    if not torch.cuda.is_available():
        for name in ("compile", "load", "matrix", "pipeline"):
            monkeypatch.setattr(mathdx, name, OnTheHost(getattr(mathdx, name)))
        monkeypatch.setattr(_operands, "all_rows", OnTheHost(_operands.all_rows))
        monkeypatch.setattr(_operator, "check_devices", lambda *_: None)
        for module in (_attention, _tiles):
            monkeypatch.setattr(module, "multiprocessors", lambda _: 132)
    torch.manual_seed(0)


@pytest.fixture
def poisoned():
    """PyTorch fills new tensors with NaN in this mode."""
    import torch

    torch.use_deterministic_algorithms(True, warn_only=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*deterministic")
        yield
    torch.use_deterministic_algorithms(False)
