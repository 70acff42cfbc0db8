"""The lines of a lexicon file: entries, comments, and what might be either."""

import os
import re
from collections import Counter
from collections.abc import Container

from ._text import read_text

_VOWELS = "A[AEHOWXY]|AXR|E[HRY]|I[HXY]|O[WY]|U[HWX]"
ARPABET_VOWEL = re.compile(f"({_VOWELS})[012]?", re.I)
ARPABET = re.compile(f"{_VOWELS}|[BDFGKLMNPRSTVWYZ]|[CDHJSTZ]H|NG|SIL|SPN", re.I)

_PROBABILITY = re.compile(r"[01]|\d*\.\d+(e[-+]?\d+)?|\d+e-\d+", re.I)
_CSV_ROW = re.compile(r"[^\s,;]+[,;]")
# A separator between letters, or a cell of several names with another cell after it.
_STRAY_CELL = re.compile(r"\S[,;][^\W\d]|\S +[^\W\d][^\t]*\t")
_HEADER = re.compile(r"words?\W+(phone(me)?|pronunciation)s?\W*", re.I)
_HASH = re.compile(r"(?:^|\s)#")
_WORD = re.compile(r"[^\W\d]{3}")
_TITLE_WORD = re.compile(r"[a-z]{3}|[A-Za-z]{4}|\d[.\d]")
_FILLERS = "SP", "NSN", "LAU"  # Kaldi's phones for what is not a word

#: A word and its phones.
Entry = tuple[str, list[str]]


def read_entries(path: str | os.PathLike[str], encoding: str) -> list[Entry]:
    """Return a file's entries, or name the line that is none."""
    lines = dict(enumerate(read_text(path, encoding).split("\n"), start=1))
    try:
        entries = _entries(_split_cells(_without_comments(lines)))
        _refuse_titles(entries)
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    return list(entries.values())


def _without_comments(lines: dict[int, str]) -> dict[int, str]:
    """Drop comments. A "#" may also begin a word, or stand between phones."""
    parts = {
        number: _HASH.split(line.strip())
        for number, line in lines.items()
        if not re.match(r"\s*(;;;|#[#\s]|#\S*\s*$)", line)
    }
    known = {phone for first, *_ in parts.values() for phone in _cells(first)[1:]}
    kept = {}
    for number, (line, *tails) in parts.items():
        if tails and not line:  # as in CMUdict's "#sharp-sign SH AA1 R P S AY1 N"
            line = "#" + tails.pop(0)
            phones = [p for p in _cells(line)[1:] if not _PROBABILITY.fullmatch(p)]
            if _is_prose(phones, known):
                continue
            if not all(_is_phone(phone, known) for phone in phones):
                raise _ambiguous(number, lines)
        tail = _cells(" ".join(tails))
        is_mark = len(tail) == 1 and tail[0].isdecimal()  # Kaldi's, for homophones
        if tail and not is_mark and not _is_prose(tail, known):
            raise _ambiguous(number, lines)
        kept[number] = line
    return kept


def _cells(text: str) -> list[str]:
    return re.findall(r'[^\s,;"]+', text)


def _is_phone(field: str, known: Container[str]) -> bool:
    return field in known or any(p.fullmatch(field) for p in (ARPABET, ARPABET_VOWEL))


def _is_prose(fields: list[str], known: Container[str]) -> bool:
    others = [field for field in fields if not _is_phone(field, known)]
    is_mostly_phones = 2 * len(others) < len(fields)
    return any(map(_WORD.search, others)) and not is_mostly_phones


def _ambiguous(number: int, lines: dict[int, str]) -> ValueError:
    return ValueError(
        f"line {number}: cannot tell whether '#' starts a comment in "
        f"{lines[number].strip()!r}. Remove the '#', or put the comment on a line of "
        "its own, after ';;;'."
    )


def _split_cells(lines: dict[int, str]) -> dict[int, list[str]]:
    """Return the fields of each entry, which a spreadsheet may have saved."""
    filled = {}
    for number, line in lines.items():
        line = line.rstrip(",; \t")
        if line.endswith('"'):  # elsewhere a quote is part of a word, or SAMPA's stress
            line = line.replace('"', "")
        if line.replace(",", " ").replace(";", " ").strip():
            filled[number] = line
    # CMUdict has words with punctuation, so it separates cells only if all lines agree.
    is_csv = all(_CSV_ROW.match(line) for line in filled.values())
    rows = {}
    for number, line in filled.items():
        if is_csv:
            line = re.sub("[,;]", "\t", line)
        if _STRAY_CELL.search(line):
            raise ValueError(
                f"line {number}: cannot tell the word from its phones in "
                f"{filled[number]!r}. Keep two columns, one word and then its phones, "
                "and no title."
            )
        if not _HEADER.fullmatch(line):
            rows[number] = line.split()
    return rows


def _entries(rows: dict[int, list[str]]) -> dict[int, Entry]:
    # A lone "1" is also a SAMPA phone, so the whole file decides what it means.
    seconds = {fields[1] for fields in rows.values() if len(fields) > 1}
    is_weighted = seconds == {"1"} or any(
        len(field) > 1 and _PROBABILITY.fullmatch(field) for field in seconds
    )
    entries = {}
    for number, (word, *phones) in rows.items():
        while is_weighted and phones and _PROBABILITY.fullmatch(phones[0]):
            del phones[0]
        if not phones:
            raise ValueError(
                f"line {number}: {word!r} has no phones. Each line holds a "
                "word and its phones, as in 'two T UW', or starts with '#'."
            )
        entries[number] = word, phones
    if not entries:
        raise ValueError("as a lexicon, is empty.")
    return entries


def _refuse_titles(entries: dict[int, Entry]) -> None:
    """Refuse a line whose phones are of another kind than most lines have."""
    sets = [set(phones) for _, phones in entries.values()]
    uses = Counter(phone for phones in sets for phone in phones)
    foreign = {phone for phone in uses if not _is_phone(phone, ())}
    wordy = set(filter(_TITLE_WORD.search, foreign))
    odd = set()
    first_word, first_phones = next(iter(entries.values()))
    # Fillers such as "<noise>" come first, and a whole-word unit bears its word's name.
    if first_word[0].isalnum() and 2 * sum(bool(s & wordy) for s in sets) <= len(sets):
        odd = {p for p in first_phones if p in wordy and uses[p] == 1} - {first_word}
    if 2 * sum(not s & foreign for s in sets) > len(sets):
        # One such phone would make every stress digit count as a tone.
        odd |= set(filter(re.compile(r"\w+\d").fullmatch, foreign))
        # A heading shares no phone with any other line.
        for word, phones in entries.values():
            if word[0].isalnum() and all(uses[phone] == 1 for phone in phones):
                named = {*_FILLERS, word.upper()}
                odd |= {p for p in foreign & set(phones) if p.upper() not in named}
    for number, (word, phones) in entries.items():
        if stray := sorted(odd.intersection(phones)):
            raise ValueError(
                f"line {number}: {stray[0]!r}, after {word!r}, is unlike the other "
                "lines' phones. If the line is a title, start it with ';;;'."
            )
