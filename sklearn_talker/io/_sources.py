"""Paths, bytes and open files, each opened for one reader."""

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from .._core import AudioFile, is_open_file

_BORROWED = Lock()  # a caller's file has one position, whichever thread reads it


class _Cursor:
    """A position of one's own in a file, whose own position is left as it was."""

    def __init__(self, file: Any, name: str, lock: AbstractContextManager) -> None:
        self.file, self.lock, self.position = file, lock, 0
        # The suffix settles what the content cannot; the rest might pass for a URL.
        self.name = "audio" + Path(name).suffix.encode("ascii", "ignore").decode()
        with self._borrowing():
            file.seek(0, os.SEEK_END)
            self.size = file.tell()
        if self.size == 0:
            raise ValueError("the file is empty.")

    @contextmanager
    def _borrowing(self) -> Iterator[None]:
        with self.lock:
            before = self.file.tell()
            try:
                yield
            finally:
                self.file.seek(before)

    def read(self, size: int) -> bytes:
        with self._borrowing():
            self.file.seek(min(self.position, self.size))
            content = self.file.read(size)
        self.position += len(content)
        return content

    def seek(self, offset: int, whence: int) -> int:
        target = offset + (0, self.position, self.size)[whence]
        if target < 0:  # FFmpeg tries for tags that may not be there, and carries on
            return -errno.EINVAL
        self.position = target
        return target

    def tell(self) -> int:
        return self.position

    def count(self, marker: bytes) -> int:
        """Count a marker in the whole file."""
        with self._borrowing():
            return _count(self.file, marker)


class _PathCursor(_Cursor):
    """A cursor in a file on disk, which is searched once for all of its spans."""

    def count(self, marker: bytes) -> int:
        status = os.fstat(self.file.fileno())
        version = status.st_ino, status.st_size, status.st_mtime_ns
        return _count_on_disk(self.file.name, version, marker)


@lru_cache(maxsize=4096)
def _count_on_disk(path: str, version: tuple[int, ...], marker: bytes) -> int:
    with Path(path).open("rb") as file:
        return _count(file, marker)


def _count(file: Any, marker: bytes) -> int:
    file.seek(0)
    return sum(block.count(marker) for block in iter(lambda: file.read(2**24), b""))


@contextmanager
def open_source(file: AudioFile) -> Iterator[_Cursor]:
    """Open a source at its start, without disturbing its other readers."""
    with _open(file) as cursor:
        is_big_endian = cursor.read(4) == b"RIFX"
        cursor.seek(0, os.SEEK_SET)
        yield _little_endian(cursor) if is_big_endian else cursor


def _little_endian(cursor: _Cursor) -> _Cursor:
    """Respell a big-endian WAV file, which FFmpeg would decode as noise."""
    from scipy.io import wavfile  # slow to import

    try:
        rate, samples = wavfile.read(io.BytesIO(cursor.read(cursor.size)))
        wavfile.write(content := io.BytesIO(), rate, samples)
    except Exception as error:  # SciPy meets a damaged header with any kind
        raise ValueError(f"it is a damaged or unusual RIFX file ({error}).") from error
    return _Cursor(content, cursor.name, nullcontext())


@contextmanager
def _open(file: AudioFile) -> Iterator[_Cursor]:
    source: Any = file.source
    if isinstance(source, str | os.PathLike):
        with _check_path(Path(source)).open("rb") as opened:
            yield _PathCursor(opened, file.name, nullcontext())
    elif is_open_file(source):
        yield _Cursor(source, file.name, _BORROWED)
    else:
        yield _Cursor(io.BytesIO(source), file.name, nullcontext())


def _check_path(path: Path) -> Path:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise ValueError("it is a folder. Read folders with datasets.load_corpus.")
    if not stat.S_ISREG(mode):  # opening a pipe could wait for ever
        raise ValueError("it is not a regular file.")
    return path
