"""The saved verifier, and the exported talker. Every version must go on opening."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from weakref import WeakValueDictionary

import numpy as np
from filelock import FileLock

from ..scoring import has_voiceprints, voiceprint_of, with_voiceprint
from ._archive import Arrays, decode, encode, read_archive, require, write_archive
from ._backend import Backend
from ._evidence import Prior
from ._migration import from_version_1
from ._state import State
from ._voices import Voices
from ._words import WordChecker

VERIFIER, VERIFIER_VERSION = "sklearn_talker.TalkerVerifier", 2
TALKER, TALKER_VERSION = "sklearn_talker.talker", 1

_RECORDS = State, Voices, Backend, Prior, WordChecker
_EXPORTED = [f for f in Voices._fields if f not in ("ids", "labels", "is_enrolled")]

# Only the same object can be nested. filelock's own `is_singleton` hangs in 3.13.
_LOCKS: WeakValueDictionary[Path, Any] = WeakValueDictionary()

Saved = tuple[dict[str, Any], State]

#: The checksums of a file's parts, which change whenever its content does.
Revision = tuple[int, ...]


def write(file: IO[bytes], parameters: dict[str, Any], state: State) -> None:
    """Write a verifier to an open file."""
    content, arrays = encode([parameters, state], _RECORDS)
    header = {"format": VERIFIER, "version": VERIFIER_VERSION, "content": content}
    write_archive(file, header, arrays)


def read(file: IO[bytes], name: Any) -> Saved:
    """Return what `write` was given, by this release or an earlier one."""

    def restore(header: Any, arrays: Arrays) -> Saved:
        if header["version"] == 1:
            return from_version_1(header, arrays)
        parameters, state = decode(header["content"], arrays, _RECORDS)
        for backend in state.backends:
            ids = backend.scorer.classes_
            require(np.array_equal(ids, state.voices.ids), "its voices do not match")
        return dict(parameters), state

    problem = f"{name} is not a saved TalkerVerifier"
    return _read(file, problem, VERIFIER, VERIFIER_VERSION, restore)


def revision_of(file: Any) -> Revision | None:
    """Identify the content of a path or open file, if it is an archive."""
    with (
        suppress(FileNotFoundError, zipfile.BadZipFile),
        zipfile.ZipFile(file) as archive,
    ):
        return tuple(member.CRC for member in archive.infolist())
    return None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other threads and processes from saving `path`. One thread may nest this."""
    path = path.resolve()
    path.parent.stat()  # or else the lock would make the folder
    with _LOCKS.setdefault(path, FileLock(path.with_name(f".{path.name}.lock"))):
        yield


def replace(
    path: Path, parameters: dict[str, Any], state: State, expected: Revision | None
) -> Revision | None:
    """Replace a file, whole or not at all, unless it is no longer as `expected`."""
    # One name for every attempt, so that the next save removes what a killed one left.
    draft = path.with_name(f".{path.name}.saving")
    with locked(path):
        draft.unlink(missing_ok=True)
        if expected is not None and revision_of(path) not in (None, expected):
            raise ValueError(
                f"{path} has changed since this verifier loaded or saved it. Saving "
                "would lose those changes, and bring back anyone whom they forgot. "
                "Load it again and repeat your change, or pass overwrite=True."
            )
        try:
            with open(draft, "xb", opener=_open_private) as file:
                write(file, parameters, state)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        return revision_of(path)


def _open_private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def export_talker(state: State, row: int) -> bytes:
    """Return all that the state holds of one voice."""
    _check_portable(state)
    voices = state.voices
    content, arrays = encode(
        {
            "label": voices.labels[row],
            "made_by": [state.training_digest, state.network_digest],
            "voice": {name: getattr(voices, name)[row] for name in _EXPORTED},
            "voiceprints": [
                voiceprint_of(s.scorer, voices.ids[row]) for s in state.backends
            ],
        }
    )
    header = {"format": TALKER, "version": TALKER_VERSION, "content": content}
    write_archive(file := io.BytesIO(), header, arrays, compress=True)
    return file.getvalue()


def read_talker(state: State, data: bytes) -> dict[str, Any]:
    """Return what `export_talker` wrote, if it was from a state like this one."""
    _check_portable(state)
    if not isinstance(data, bytes | bytearray | memoryview):
        raise ValueError(
            f"data must be bytes from export_talker, got {type(data).__name__}."
        )
    talker = _read(
        io.BytesIO(data),
        "The data is not an exported talker",
        TALKER,
        TALKER_VERSION,
        lambda header, arrays: decode(header["content"], arrays),
    )
    training, network = talker["made_by"]
    if (training, network) != (state.training_digest, state.network_digest):
        is_same_network = network == state.network_digest
        what = "other training" if is_same_network else "another network"
        raise ValueError(
            f"The talker {talker['label']!r} comes from a verifier with {what}, "
            "so their voiceprint means nothing here. Enroll them from recordings."
        )
    return talker


def with_talker(state: State, talker: dict[str, Any]) -> State:
    """Return the state with a talker from `read_talker`, who replaces any namesake."""
    if (row := state.voices.find(talker["label"])) is not None:
        state = state.without(row)
    new = Voices.blank([talker["label"]], state.voices.next_id)
    for name, value in talker["voice"].items():
        getattr(new, name)[0] = value
    backends = [
        backend._replace(scorer=with_voiceprint(backend.scorer, new.ids[0], voiceprint))
        for backend, voiceprint in zip(
            state.backends, talker["voiceprints"], strict=True
        )
    ]
    return state.with_backends(backends, state.voices.joined(new))


def _check_portable(state: State) -> None:
    if not all(has_voiceprints(backend.scorer) for backend in state.backends):
        raise ValueError(
            "This verifier's estimator cannot give or take one talker, since it holds "
            "a CohortNormalizer or a scorer from another package."
        )


def _read(
    file: IO[bytes],
    problem: str,
    kind: str,
    version: int,
    restore: Callable[[Any, Arrays], Any],
) -> Any:
    try:
        header, arrays = read_archive(file)
        require(header["format"] == kind, "it holds something else")
        if header["version"] <= version:
            return restore(header, arrays)
    except Exception as error:  # zip, NumPy and JSON each fail in their own ways
        raise ValueError(f"{problem}, or it is damaged: {error!r}.") from error
    raise ValueError(
        f"{problem} of this release: it has format version {header['version']}, and "
        f"this sklearn_talker reads up to version {version}, so upgrade it."
    )
