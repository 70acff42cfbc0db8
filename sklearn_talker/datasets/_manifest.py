"""CSV manifests, as people write them and as spreadsheets save them."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ..io._text import read_text
from ._base import Recording

_REQUIRED = ("path", "talker")
_COLUMNS = (*_REQUIRED, "role", "transcript")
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
        for name in (*_REQUIRED, "role") if has_roles else _REQUIRED:
            if not row.get(name):
                raise ValueError(f"{place}: the {name} is blank. Fill it in.")
        path = manifest.parent / row["path"].replace("\\", "/")
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
            raise FileNotFoundError(
                f"{place}: there is no file {path}. Paths start from the manifest's "
                "folder, unless they are absolute."
            )
        talker = unicodedata.normalize("NFC", row["talker"])
        role = row["role"].lower() if has_roles else None
        recordings.append(Recording(path, talker, role, row.get("transcript") or None))
    return recordings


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
