"""Kaldi data folders: ``wav.scp`` and ``utt2spk``, with ``segments`` and ``text``."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from .._core import AudioFile
from ..io import read_text
from ._base import Row, locate, with_span

#: Each key's place, for error messages, and the rest of its line.
Table = dict[str, tuple[str, str]]


def read_kaldi(folder: Path, encoding: str) -> dict[str, Row]:
    """Return the utterances of ``utt2spk`` by id, checking that each file exists."""
    talkers = _read_table(folder / "utt2spk", encoding)
    listing = _read_table(folder / "wav.scp", encoding)
    audio = {key: _audio_file(*line, folder) for key, line in listing.items()}
    listed_in = folder / "wav.scp"
    if (folder / "segments").exists():
        listed_in = folder / "segments"
        listing = _read_table(listed_in, encoding)
        audio = {key: _segment(*line, audio) for key, line in listing.items()}
    texts = _read_table(folder / "text", encoding) if (folder / "text").exists() else {}

    for key, (place, _) in (texts | listing).items():
        if key not in talkers:
            raise ValueError(f"{place}: {key!r} is not in {folder / 'utt2spk'}.")
    rows = {}
    for key, (place, talker) in talkers.items():
        if len(talker.split()) != 1:
            raise ValueError(f"{place}: expected an utterance id and one talker.")
        if key not in audio:
            raise ValueError(f"{place}: {key!r} is not in {listed_in}.")
        _, words = texts.get(key, ("", ""))
        file = replace(audio[key], transcript=words or None)
        rows[key] = Row(file, unicodedata.normalize("NFC", talker))
    if not rows:
        raise ValueError(f"{folder / 'utt2spk'} lists no utterances.")
    return rows


def _read_table(path: Path, encoding: str) -> Table:
    table: Table = {}
    for number, line in enumerate(read_text(path, encoding).split("\n"), start=1):
        if fields := line.split(maxsplit=1):
            place, key = (
                f"{path}, line {number}",
                fields[0],
            )
            if key in table:
                raise ValueError(f"{place}: {key!r} is listed twice.")
            table[key] = place, "".join(fields[1:]).strip()
    return table


def _audio_file(place: str, name: str, folder: Path) -> AudioFile:
    if name.endswith("|"):
        raise ValueError(
            f"{place}: {name!r} is a piped command, and commands are never run. Name "
            "the audio file itself, which may be in any format."
        )
    if not name:
        raise ValueError(f"{place}: expected a recording id, a space and a path.")
    return AudioFile(locate(name, place, Path.cwd(), folder))


def _segment(place: str, line: str, recordings: dict[str, AudioFile]) -> AudioFile:
    match line.split():
        case [key, start, end]:
            channel = None
        case [key, start, end, digits] if digits.isdecimal():
            channel = int(digits)
        case _:
            raise ValueError(
                f"{place}: expected 'utterance recording start end', and perhaps a "
                "channel number."
            )
    if key not in recordings:
        raise ValueError(f"{place}: the recording {key!r} is not in wav.scp.")
    is_open_ended = re.fullmatch(r"-1(\.0*)?", end)
    file = replace(recordings[key], channel=channel)
    return with_span(file, start, "" if is_open_ended else end, place)
