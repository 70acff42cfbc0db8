"""CSV manifests, as people write them and as spreadsheets save them."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ..io import read_text
from ._base import Recording

_REQUIRED = ("path", "talker")
_COLUMNS = (*_REQUIRED, "role", "transcript")
_ROLES = ("enroll", "test", "background")
_DELIMITERS = ",;\t|"


def read_manifest(manifest: Path, encoding: str) -> list[Recording]:
    """List the recordings that a manifest names, checking that each exists."""
    rows = [
        (f"{manifest}, line {number}", row)
        for number, row in _read_rows(manifest, encoding)
    ]
    if not rows:
        raise ValueError(f"{manifest} has a header but lists no recordings.")
    has_roles = any(row.get("role") for _, row in rows)
    recordings = []
    for place, row in rows:
        for name in _REQUIRED:
            if not row.get(name):
                raise ValueError(f"{place}: the {name} is blank. Fill it in.")
        # A misspelt role would quietly drop its row from every experiment.
        role = row.get("role", "").lower() if has_roles else None
        if has_roles and role not in _ROLES:
            raise ValueError(f"{place}: role must be one of {_ROLES}, got {role!r}.")
        path = _locate(row["path"], manifest.parent, place)
        talker = unicodedata.normalize("NFC", row["talker"])
        recordings.append(Recording(path, talker, role, row.get("transcript") or None))
    return recordings


def _locate(name: str, folder: Path, place: str) -> Path:
    """Find a file that was listed on Windows (backslashes) or macOS (split accents)."""
    name = name.replace("\\", "/")
    composed = unicodedata.normalize("NFC", name)
    for spelling in (name, composed, unicodedata.normalize("NFD", name)):
        if os.path.isfile(folder / spelling):  # noqa: PTH113 (is_file can raise)
            return folder / spelling
    raise FileNotFoundError(
        f"{place}: there is no file {folder / name}. Paths start from the manifest's "
        "folder, unless they are absolute."
    )


def _read_rows(manifest: Path, encoding: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number and its cells by column name."""
    lines = io.StringIO(read_text(manifest, encoding)).readlines()
    start, delimiter, header = _find_header(lines, manifest)
    # Strict, or a quote left open would swallow the rest of the file.
    reader = csv.reader(
        lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = start + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise csv.Error(f"{len(cells)} cells under {len(header)} column names")
            if any(cells) and _column_names(cells) != header:
                yield number, dict(zip(header, cells, strict=False))
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{manifest}, line {number}: {error}. Put a cell that holds "
            f'{delimiter!r} in double quotes, and write a quote inside it as "".'
        ) from error


def _find_header(lines: list[str], manifest: Path) -> tuple[int, str, list[str]]:
    """Return the header's index, delimiter and names. A title may come before it."""
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            header = _column_names(line.split(delimiter))
            if all(name in header for name in _REQUIRED):
                for name in _COLUMNS:
                    if header.count(name) > 1:
                        raise ValueError(f"{manifest} has two columns named {name!r}.")
                return index, delimiter, header
    raise ValueError(
        f"{manifest} needs a header with the columns 'path' and 'talker' ('role' and "
        f"'transcript' are optional), but it begins {''.join(lines[:1])[:80]!r}."
    )


def _column_names(cells: list[str]) -> list[str]:
    names = [cell.replace('"', "").strip().lower() for cell in cells]
    while names and not names[-1]:  # a spreadsheet's unused columns
        names.pop()
    return names
