"""The commands' arguments and help."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__

_STATUS = "The exit status is 0 if accepted or done, 1 if refused, and 2 on an error."

#: Each command's summary and arguments.
_COMMANDS = {
    "fit": (
        "Train a verifier on a corpus, and enroll its talkers.",
        "file corpus --background --lexicon --model --false-accept-rate --overwrite",
    ),
    "enroll": (
        "Add a talker, or add to one. A new file starts from a pretrained network.",
        "file talker audio --local --model --false-accept-rate",
    ),
    "verify": (
        "Accept or refuse recordings as a talker's.",
        "file talker audio --prompt --model --false-accept-rate",
    ),
    "identify": (
        "Name the talker of each recording, or refuse it.",
        "file audio --prompt --model --false-accept-rate",
    ),
    "compare": (
        "Tell whether two recordings are of one person.",
        "first second --verifier --model --false-accept-rate",
    ),
    "forget": ("Remove a talker and their voiceprint.", "file talker --model"),
    "list": ("Describe the enrolled talkers.", "file --model"),
    "prompt": ("Draw fresh words for a talker to say.", "file --words --model"),
}

_ARGUMENTS: dict[str, dict[str, Any]] = {
    "file": {"help": "the saved verifier, such as voices.talker"},
    "corpus": {"help": "a folder of talker folders, a CSV manifest or a Kaldi folder"},
    "talker": {"help": "the talker's label"},
    "audio": {"nargs": "+", "help": "audio files"},
    "first": {"help": "an audio file"},
    "second": {"help": "another"},
    "--background": {"action": "store_true", "help": "train only, and enroll nobody"},
    "--lexicon": {"metavar": "FILE", "help": "learn to check prompts in these words"},
    "--overwrite": {
        "action": "store_true",
        "help": "replace the file if it exists, and lose its talkers",
    },
    "--local": {
        "action": "store_true",
        "help": "add a local voice, who shows what strangers score and is not enrolled",
    },
    "--prompt": {"metavar": "WORDS", "help": "what the talker was asked to say"},
    "--words": {"type": int, "default": 4, "metavar": "N", "help": "how many (4)"},
    "--verifier": {"metavar": "FILE", "help": "judge with this saved verifier"},
    "--model": {
        "help": "a pretrained network: an ONNX file, an hf:// address or 'default'. A "
        "saved verifier remembers its own, and needs this only if that has moved"
    },
    "--false-accept-rate": {
        "type": float,
        "metavar": "RATE",
        "help": "the share of strangers' claims to accept (the file's, or else 0.01)",
    },
    "--json": {"action": "store_true", "help": "print a JSON list of the rows"},
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See '{self.prog} --help'.")


def parse(argv: Sequence[str]) -> Namespace:
    """Read a command line, or raise a ValueError."""
    parser = _Parser(
        "sklearn-talker",
        description="Talker (speaker) verification.",
        epilog=_STATUS,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (summary, arguments) in _COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=_STATUS,
            allow_abbrev=False,
            add_help=len(argv) <= 2,  # or else a claim to be "-h" would exit with 0
        )
        for argument in [*arguments.split(), "--json"]:
            command.add_argument(argument, **_ARGUMENTS[argument])
    return parser.parse_args(argv)
