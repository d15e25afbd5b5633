"""Skips what needs a GPU where it cannot run, and keeps the tests out of the user's cache of kernels."""

import inspect
import os
import tempfile

import pytest


def pytest_configure(config):
    if not os.environ.get("MATHDX_CACHE"):
        folder = tempfile.TemporaryDirectory(prefix="mathdx-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["MATHDX_CACHE"] = folder.name


def pytest_runtest_setup(item):
    if not item.get_closest_marker("gpu"):
        return
    if os.environ.get("MATHDX_SIM"):
        pytest.skip("needs a GPU")
    # The PyTorch that ./run installs is for the CPU, even beside a GPU.
    uses_torch = "torch" in item.fixturenames or inspect.ismodule(getattr(item.module, "torch", None))
    if uses_torch and pytest.importorskip("torch").version.cuda is None:
        pytest.skip("needs a PyTorch with CUDA")
