"""Printing results, in which labels and file names are only ever text."""

import json
from contextlib import suppress
from typing import Any, TextIO

Rows = list[dict[str, Any]]


def as_json(rows: Rows) -> str:
    """Return one line of ASCII."""
    return json.dumps(rows, allow_nan=False)


def as_table(rows: Rows) -> str:
    """Return a line for each row, under a header if there are several columns."""
    lines = [list(map(_cell, row.values())) for row in rows]
    if rows and len(rows[0]) > 1:
        lines.insert(0, list(rows[0]))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def printable(text: str) -> str:
    """Spell out line breaks, terminal escapes and whatever else is invisible."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def write(stream: TextIO | None, text: str) -> None:
    """Print at once, whatever the stream's encoding."""
    if stream is None or not text:
        return
    encoding = stream.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    try:
        print(text, file=stream, flush=True)
    except OSError:
        with suppress(OSError):  # or else Python would flush again, and exit with 120
            stream.close()
        raise


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return str(round(value, 2))
    return "" if value is None else printable(str(value))
