"""CSV manifests, as people write them and as spreadsheets save them."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from .._core import AudioFile
from ..io import read_text
from ._base import Row, locate, with_span

_REQUIRED = ("path", "talker")
_TIMES = ("start", "end")
_COLUMNS = (*_REQUIRED, "role", "transcript", *_TIMES)
_ROLES = ("enroll", "test", "background")
_DELIMITERS = ",;\t|"


def read_manifest(manifest: Path, encoding: str) -> list[Row]:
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
        path = locate(row["path"], place, manifest.parent)
        file = AudioFile(path, transcript=row.get("transcript") or None)
        file = with_span(file, row.get("start", ""), row.get("end", ""), place)
        talker = unicodedata.normalize("NFC", row["talker"])
        recordings.append(Row(file, talker, role))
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
                named = dict(zip(header, cells, strict=False))
                if delimiter == ";":  # what spreadsheets use where a comma is the point
                    named |= {n: named.get(n, "").replace(",", ".") for n in _TIMES}
                yield number, named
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
        f"{manifest} needs a header with the columns 'path' and 'talker' ('role', "
        "'transcript', 'start' and 'end' are optional), but it begins "
        f"{''.join(lines[:1])[:80]!r}."
    )


def _column_names(cells: list[str]) -> list[str]:
    names = [cell.replace('"', "").strip().lower() for cell in cells]
    while names and not names[-1]:  # a spreadsheet's unused columns
        names.pop()
    return names
