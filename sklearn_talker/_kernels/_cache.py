"""A disk cache of compiled kernels that is never stale, and never fails a call.

numba's own watches only a kernel's file, though the machine code also holds the kernels
that it calls. It has no public way to change that.
"""

import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_SOURCE = sha256(
    b"".join(
        file.read_bytes()
        for file in sorted(files(__package__).iterdir(), key=str)
        if file.name.endswith(".py")
    )
).digest()


class KernelCache(FunctionCache):
    """numba's choice of folder and its serialising, over sealed files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _SealedFiles(Path(self.cache_path), function)

    def save_overload(self, sig: Any, data: Any) -> None:
        """Keep a compiled kernel, unless the disk is full or read-only."""
        with suppress(OSError):
            super().save_overload(sig, data)


class _SealedFiles:
    """A file for each signature, led by a checksum of its content and of all kernels.

    A file that is stale, damaged or half written fails that, and is written again.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self.folder, self.function = folder, function

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            seal, _, content = self._path(key).read_bytes().partition(b"\n")
            if seal == _seal(content):
                return pickle.loads(content)
        return None

    def save(self, key: Any, data: Any) -> None:
        content = dumps(data)
        self._path(key).write_bytes(_seal(content) + b"\n" + content)

    def _path(self, key: Any) -> Path:
        build = repr((self.function.__module__, key, numba.__version__, sys.version))
        digest = sha256(build.encode()).hexdigest()[:16]
        return self.folder / f"{self.function.__name__}-{digest}.nbc"


def _seal(content: bytes) -> bytes:
    return sha256(_SOURCE + content).hexdigest().encode()
