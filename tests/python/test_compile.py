"""Sources as people save them, the compiler's messages, and the disk cache."""

import concurrent.futures
import os
import stat
import subprocess
import sys

import mathdx
import numpy as np
import pytest
from mathdx import _cache, _compiler
from support import product_source

STORE = "__global__ void store(int* out) { *out = VALUE; }\n"


def stored_by(kernels):
    out = np.zeros(1, np.int32)
    kernels.store(out, block=1)
    return out[0]


@pytest.fixture
def builds(monkeypatch):
    """The sources that were compiled, and not found in the cache."""
    sources, build = [], _compiler._build
    monkeypatch.setattr(_compiler, "_build", lambda source: (sources.append(source), build(source))[1])
    return sources


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("MATHDX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/kernels"


@pytest.mark.parametrize(
    ("source", "line", "text"),
    [
        ("\n\n__global__ void k() { undeclared(); }", 3, "undeclared"),
        (product_source("k", "device_pipeline<float> p", "", "{64, 64, 0}"), 2, r"\[mathdx-"),
        ("#include <mathdx/mathdx.hpp>\n__global__ void k(matrix_view<float> m) {}", 2, "mathdx::matrix_view"),
        ('\n#include "absent.hpp"', 2, "absent.hpp"),
        ("__global__ void k() {", 1, "expected '}'"),
    ],
)
def test_a_mistake_is_one_error_at_its_line(source, line, text):
    with pytest.raises(mathdx.CompileError, match=text) as caught:
        mathdx.compile(source)
    assert (caught.value.filename, caught.value.lineno) == ("<source>", line)
    assert str(caught.value).count("error: ") == 1


def test_a_mistake_in_an_instance_is_at_the_templates_line():
    kernels = mathdx.compile(
        "inline int on_host() { return 1; }\n"
        "template <class T> __host__ __device__ int either(T) { return on_host(); }\n"
        "template <class T> __global__ void k(T* out) { *out = either(*out); }"
    )
    with pytest.raises(mathdx.CompileError, match="on_host") as caught:
        kernels.k(np.zeros(1), block=1)
    assert caught.value.lineno == 2


def test_what_ptxas_refuses_is_told_in_the_users_terms():
    with pytest.raises(mathdx.CompileError, match="<source>:2:17: error: 'elsewhere' .* not defined"):
        mathdx.compile("\n__device__ void elsewhere(); __global__ void k() { elsewhere(); }")
    with pytest.raises(mathdx.CompileError, match="at `no_such_thing;`"):
        mathdx.compile('__global__ void k() { asm volatile("no_such_thing;"); }')


def test_instances_see_the_headers_that_their_source_saw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "value.hpp").write_text("#define VALUE 1\n")
    kernels = mathdx.compile(f'#include "value.hpp"\ntemplate <auto N> {STORE.replace("VALUE", "VALUE + (N < 0)")}')
    monkeypatch.chdir("/")
    out = np.zeros(1, np.int32)
    for argument in (-(2**63), -np.inf):
        out[0] = 0
        kernels.store[argument](out, block=1)
        assert out[0] == 2
    (tmp_path / "value.hpp").write_text("#define VALUE 2\n")
    with pytest.raises(mathdx.CompileError, match="value.hpp has changed"):
        kernels.store[1](out, block=1)


def test_warnings_come_from_the_cache_too():
    for _ in range(2):
        with pytest.warns(mathdx.CompileWarning, match="<source>:1:.*division by zero") as warnings:
            mathdx.compile("__global__ void k(int* out) { *out /= 0; }")
        assert warnings[0].filename == __file__


def test_defines_and_a_whole_program():
    source = f"#include <vector>\n#include <cstdio>\n{STORE}int main() {{ store<<<1, 1>>>(nullptr); puts(NAME); }}"
    assert [stored_by(mathdx.compile(source, defines={"VALUE": n, "NAME": '"a b"'})) for n in (1, 2)] == [1, 2]


@pytest.mark.parametrize(
    ("keywords", "error"),
    [
        ({"defines": {"A=1 -DB": 1}}, ValueError),
        ({"defines": {"A": "1\n#error"}}, ValueError),
        ({"defines": {"A": None}}, TypeError),
        ({"defines": ["A"]}, TypeError),
        ({"architecture": 80}, ValueError),
        ({"options": "-O2"}, TypeError),
        ({"options": ["--no-such-flag"]}, mathdx.CompileError),
        ({"architecture": "sm_90a -x"}, ValueError),
        ({"architecture": "sm_11"}, mathdx.CompileError),
    ],
)
def test_wrong_settings_are_refused(keywords, error):
    with pytest.raises(error):
        mathdx.compile("", **keywords)


def test_a_macro_that_changes_the_headers_is_obeyed():
    source = "#define __CUDA_NO_HALF_CONVERSIONS__\n#include <cuda_fp16.h>\n__global__ void k(__half* h) { *h = 1.F; }"
    with pytest.warns(mathdx.PerformanceWarning, match="afresh"), pytest.raises(mathdx.CompileError, match="'='"):
        mathdx.compile(source)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    path = tmp_path / "größer als $0's.cu"
    path.write_bytes(f"// größer\n#define VALUE \\\n 5\n{STORE}// no end".replace("\n", "\r\n").encode(encoding))
    assert stored_by(mathdx.load(path)) == 5


def test_utf16_is_named(tmp_path):
    (tmp_path / "wide.cu").write_text(STORE, encoding="utf-16")
    with pytest.raises(mathdx.CompileError, match="UTF-16"):
        mathdx.load(tmp_path / "wide.cu")


def test_the_cache_follows_includes(tmp_path, builds):
    first, second, path = tmp_path / "first", tmp_path / "second", tmp_path / "k.cu"
    second.mkdir()
    path.write_text(f'#include "outer.hpp"\n{STORE}')
    (tmp_path / "outer.hpp").write_text("#include <inner.hpp>\n")
    (second / "inner.hpp").write_text("#define VALUE 1\n")

    def load():
        return stored_by(mathdx.load(path, include_dirs=[first, second])), len(builds)

    assert load() == (1, 1)
    os.utime(second / "inner.hpp")
    assert load() == (1, 1)
    # Neither its size nor its time tells of this edit.
    before = (second / "inner.hpp").stat()
    (second / "inner.hpp").write_text("#define VALUE 2\n")
    os.utime(second / "inner.hpp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load() == (2, 2)
    first.mkdir()
    assert load() == (2, 3)
    (first / "inner.hpp").write_text("#define VALUE 3\n")
    assert load() == (3, 4)


def test_a_string_includes_from_the_current_folder(tmp_path, monkeypatch):
    for value in (1, 2):
        (tmp_path / str(value)).mkdir()
        monkeypatch.chdir(tmp_path / str(value))
        (tmp_path / str(value) / "value.hpp").write_text(f"#define VALUE {value}\n")
        assert stored_by(mathdx.compile(f'#include "value.hpp"\n{STORE}')) == value


def test_the_environment_changes_no_code(tmp_path, monkeypatch):
    (tmp_path / "planted.hpp").write_text("")
    monkeypatch.setenv("CPATH", str(tmp_path))
    with pytest.raises(mathdx.CompileError, match="planted"):
        mathdx.compile("#include <planted.hpp>")


def test_processes_share_a_private_cache_and_rebuild_damage(folder, builds):
    script = f"import mathdx; assert mathdx.compile({STORE!r}, defines={{'VALUE': 7}}).store"
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: subprocess.run([sys.executable, "-c", script], check=True), range(3)))
    assert (stored_by(mathdx.compile(STORE, defines={"VALUE": 7})), len(builds)) == (7, 0)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (folder, *folder.iterdir())] == [0o700, 0o600, 0o600]
    for each in folder.iterdir():
        content = bytearray(each.read_bytes())
        content[-2000] ^= 1
        each.write_bytes(content)
    assert (stored_by(mathdx.compile(STORE, defines={"VALUE": 7})), len(builds)) == (7, 1)


def entry(key, size=10):
    made = []
    assert _cache.cached(key, lambda: (made.append(key), _cache.Entry({"data": bytes(size)}))[1]).files[
        "data"
    ] == bytes(size)
    return bool(made)


def test_any_damage_gives_the_same_content(folder):
    entry("key")
    (path,) = folder.iterdir()
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            entry("key")


def test_an_entry_under_another_name_is_not_taken(folder):
    entry("one", 1)
    (first,) = folder.iterdir()
    entry("two", 2)
    (second,) = set(folder.iterdir()) - {first}
    first.replace(second)
    assert entry("two", 2)


def test_the_least_recently_used_entries_go(folder, monkeypatch):
    monkeypatch.setattr(_cache, "MOST_BYTES", 35_000)
    folder.mkdir(parents=True)
    (folder / "left.unfinished").touch()
    for key in "abc":
        entry(key, 10_000)
        for each in folder.iterdir():
            os.utime(each, (0, each.stat().st_mtime - 4000))
    assert [entry(key, 10_000) for key in "adacdb"] == [False, True, False, False, False, True]
    assert len(list(folder.iterdir())) == 3


def test_an_unusable_cache_warns(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MATHDX_CACHE", str(tmp_path / "file"))
    with pytest.warns(mathdx.PerformanceWarning, match="MATHDX_CACHE"):
        assert entry("key")


def test_another_users_cache_is_not_read(folder, monkeypatch):
    entry("key")
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.warns(mathdx.PerformanceWarning, match="another user"):
        assert entry("key")


def test_off_keeps_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("MATHDX_CACHE", "off")
    monkeypatch.chdir(tmp_path)
    assert entry("key") and entry("key")
    assert not list(tmp_path.iterdir())
