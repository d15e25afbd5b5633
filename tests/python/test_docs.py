"""The examples of the README and of the Python page."""

import re
from pathlib import Path

import mathdx
import numpy as np
from support import assert_same

ROOT = Path(__file__).parents[2]


def run_examples(page):
    names = {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)), names)
    return names


def test_the_readme():
    assert_same(run_examples("README.md")["y"], np.full((150, 264), np.float16(np.tanh(0.5))))


def test_the_python_page():
    names = run_examples("docs/python.md")
    assert_same(names["y"], np.full((150, 264), 0.5))
    assert_same(names["picked"], np.repeat([[72], [0], [72]], 264, 1))
    assert_same(names["quantised"], np.full((4, 264), 96))


def test_every_public_name_is_shown():
    page = (ROOT / "docs/python.md").read_text()
    assert [name for name in mathdx.__all__ if not re.search(rf"[`.]{name}\b", page)] == []
