"""Filling a cache folder from an archive on the web: completely, or not at all."""

import hashlib
import re
import shutil
import tempfile
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 2**20


class Archive(NamedTuple):
    """A .tar.gz file on the web."""

    url: str
    sha256: str
    #: Matches the members to keep. Its first group is their path in the cache, so it
    #: must not admit ".." or a leading slash.
    members: str
    #: Whether the checksum is of those members, joined in order of name. GitHub
    #: compresses on demand, so the bytes of its archives can change.
    hashes_members: bool = False


def ensure_cached(
    archive: Archive,
    folder: Path,
    *,
    download_if_missing: bool,
    n_retries: int,
    delay: float,
) -> None:
    """Download and unpack `archive` as `folder`, unless that exists."""
    if folder.is_dir():
        return
    if not download_if_missing:
        raise OSError(f"{folder} is missing, and download_if_missing is False.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, so that the last step is one atomic rename.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
        packed, unpacked = Path(scratch, "archive"), Path(scratch, "files")
        _download(archive.url, packed, n_retries, delay)
        if not archive.hashes_members:
            _verify([packed], archive)
        _unpack(packed, unpacked, archive)
        if archive.hashes_members:
            _verify(sorted(unpacked.glob("*"), key=str), archive)
        try:
            unpacked.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another process finished first
                raise


def _download(url: str, target: Path, n_retries: int, delay: float) -> None:
    from http.client import HTTPException

    for retries_left in range(n_retries, -1, -1):
        try:
            return _download_once(url, target)
        except (OSError, HTTPException) as error:
            if retries_left == 0:
                raise OSError(f"Could not download {url}: {error}") from error
            warnings.warn(f"Retrying {url} after: {error}", stacklevel=4)
            time.sleep(delay)


def _download_once(url: str, target: Path) -> None:
    from urllib.request import urlopen

    from tqdm import tqdm

    with urlopen(url, timeout=_TIMEOUT_SECONDS) as response, target.open("wb") as file:
        size = int(response.headers.get("Content-Length", 0))
        with tqdm.wrapattr(file, "write", size or None, desc=url, disable=None) as sink:
            shutil.copyfileobj(response, sink, _CHUNK_BYTES)
        if file.tell() < size:
            raise OSError(f"the connection closed at byte {file.tell()} of {size}")


def _verify(paths: Iterable[Path], archive: Archive) -> None:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                digest.update(chunk)
    if digest.hexdigest() != archive.sha256:
        raise OSError(
            f"The download from {archive.url} has the SHA-256 checksum "
            f"{digest.hexdigest()}, not {archive.sha256}. Nothing was kept."
        )


def _unpack(packed: Path, folder: Path, archive: Archive) -> None:
    """Copy out regular files with expected names, so nothing can land elsewhere."""
    import tarfile

    try:
        with tarfile.open(packed, "r|gz") as tar:
            for member in tar:
                match = re.fullmatch(archive.members, member.name)
                if match and member.isfile() and (source := tar.extractfile(member)):
                    target = folder / match[1]
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(source.read())
    except tarfile.TarError as error:
        raise OSError(
            f"The download from {archive.url} is not a whole .tar.gz file ({error}). "
            "Nothing was kept."
        ) from error
