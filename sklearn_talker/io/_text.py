"""Reading the text files that people write by hand or save from a spreadsheet."""

import os
from pathlib import Path


def read_text(path: str | os.PathLike[str], encoding: str) -> str:
    """Return a file's text, without a byte-order mark and with plain newlines."""
    try:
        return Path(path).read_text(encoding=encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding} text ({error}). Save it as UTF-8 (in Excel, "
            '"CSV UTF-8"), or name its encoding, as in encoding="cp1252" or "utf-16".'
        ) from error
