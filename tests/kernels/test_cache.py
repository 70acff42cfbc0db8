import importlib
import shutil
import sys
from pathlib import Path

import pytest

from sklearn_talker._kernels import _jit

KERNEL = "from ._jit import kernel\n{}\n@kernel\ndef {}(x):\n    return {}\n"


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Two kernels in two files, one of which calls the other."""
    folder = tmp_path / "two_kernels"
    folder.mkdir()
    for name in ["_jit.py", "_cache.py"]:
        shutil.copy(Path(_jit.__file__).with_name(name), folder)
    (folder / "__init__.py").write_text(
        KERNEL.format("from .callee import inner", "outer", "10 * inner(x)")
    )
    (folder / "callee.py").write_text(KERNEL.format("", "inner", "x + 1"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    return folder


def imported():
    """Return the outer kernel as a new process would find it."""
    for name in [name for name in sys.modules if name.startswith("two_kernels")]:
        del sys.modules[name]
    return importlib.import_module("two_kernels").outer


def run(x=1):
    """Return the result, and whether the code came from the cache."""
    outer = imported()
    return outer(x), bool(outer.stats.cache_hits)


def test_each_signature_is_compiled_once(package):
    assert [run(), run(0.5)] == [(20, False), (15, False)]
    assert [run(), run(0.5)] == [(20, True), (15, True)]


def test_a_change_to_a_callee_reaches_its_callers(package):
    assert run() == (20, False)
    (package / "callee.py").write_text(KERNEL.format("", "inner", "x + 2"))
    assert [run(), run()] == [(30, False), (30, True)]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:500] + bytes(9) + b[509:]],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_cache_is_written_again(package, damage):
    run()
    for file in (package / "__pycache__").iterdir():
        file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(20, False), (20, True)]


def test_a_cache_that_stops_being_writable(package):
    outer = imported()
    (package / "__pycache__").rmdir()
    (package / "__pycache__").touch()  # stops even the superuser
    assert outer(1) == 20
