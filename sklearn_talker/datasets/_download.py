"""Filling a cache folder from an archive on the web: completely, or not at all."""

import hashlib
import re
import tempfile
from pathlib import Path
from typing import NamedTuple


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
    from sklearn.datasets import fetch_file  # slow to import

    if folder.is_dir():
        return
    if not download_if_missing:
        raise OSError(f"{folder} is missing, and download_if_missing is False.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Beside the target, so that the last step is one atomic rename.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
        sha256 = None if archive.hashes_members else archive.sha256
        try:
            packed = fetch_file(
                archive.url, scratch, "archive", sha256, n_retries, delay
            )
        except OSError as error:
            raise OSError(f"Could not download {archive.url}: {error}") from error
        unpacked = Path(scratch, "files")
        _unpack(packed, unpacked, archive)
        if archive.hashes_members:
            _verify(unpacked, archive)
        try:
            unpacked.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another process finished first
                raise


def _verify(folder: Path, archive: Archive) -> None:
    digest = hashlib.sha256()
    for path in sorted(folder.glob("*"), key=str):
        digest.update(path.read_bytes())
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
