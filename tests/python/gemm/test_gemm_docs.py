"""The manual's examples run, one after another."""

import re
from pathlib import Path

from mathdx import gemm

PAGE = Path(__file__).parents[3] / "docs/python-library.md"


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)), names)
    gemm.clear_tuning()
    assert (names["y"] == 257).all() and (names["dbias"] == 256).all() and (names["dw"][1] == 160).all()
    assert (tmp_path / "layers.tuning").exists()


def test_every_public_name_is_shown():
    assert [name for name in gemm.__all__ if not re.search(rf"(`|gemm\.){name}\b", PAGE.read_text())] == []
