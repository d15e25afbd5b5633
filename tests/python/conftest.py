"""Skips what needs a GPU under the simulator, and keeps the tests out of the user's cache of kernels."""

import os
import tempfile

import pytest


def pytest_configure(config):
    if not os.environ.get("MATHDX_CACHE"):
        folder = tempfile.TemporaryDirectory(prefix="mathdx-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["MATHDX_CACHE"] = folder.name


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and os.environ.get("MATHDX_SIM"):
        pytest.skip("needs a GPU")
