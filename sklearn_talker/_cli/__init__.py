"""The ``sklearn-talker`` command."""

import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress

from ._arguments import parse
from ._output import as_json, as_table, printable, write

ACCEPTED, REFUSED, ERROR = 0, 1, 2


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
    except ValueError as error:
        return _fail(error)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _tell("warning", str(message))
            from ._commands import run  # slow, and help does without it

            rows = run(arguments)
        write(sys.stdout, as_json(rows) if arguments.json else as_table(rows))
        return ACCEPTED if all(row.get("accepted", True) for row in rows) else REFUSED
    except BaseException as error:  # Python would exit with 1, which is a refusal
        return _fail(error)


def _fail(error: BaseException) -> int:
    is_explained = isinstance(error, ValueError | OSError | ImportError)
    _tell("error", str(error) if is_explained else repr(error))
    return ERROR


def _tell(kind: str, message: str) -> None:
    with suppress(OSError, ValueError):  # nobody is listening
        write(sys.stderr, f"sklearn-talker: {kind}: {printable(message)}")
