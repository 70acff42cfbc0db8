"""Pronunciation lexicons, and the words of a transcript."""

import os
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from ._lexicon_file import ARPABET, ARPABET_VOWEL, read_entries

Lexicon = dict[str, list[tuple[str, ...]]]

DIGIT_NAMES = (
    *("zero", "one", "two", "three", "four"),
    *("five", "six", "seven", "eight", "nine"),
)
_NUMERALS = {name: str(digit) for digit, name in enumerate(DIGIT_NAMES)}
_DIGIT_LEXICON = Path(__file__).with_name("digits.dict")

_NUMBERED_PHONE = re.compile(r"[^\W\d]+\d")

_VARIANT_MARK = re.compile(r"(?<=.)(\(\d+\))+$")
_APOSTROPHES = str.maketrans("\u2018\u2019\u02bc\u00b4", "''''")


def read_lexicon(path: str | os.PathLike[str], *, encoding: str = "utf-8") -> Lexicon:
    """Read a pronunciation lexicon in CMUdict or Kaldi format.

    Each line holds a word and then its phones. A variant repeats the word, bare or as
    ``zero(2)``. Comments (``;;;`` or ``#``) and Kaldi's pronunciation probabilities
    are dropped. ARPAbet phones lose their stress digits and are put in upper case;
    other phone sets keep their case and their tone numbers. A line that could be read
    in two ways, such as a title or a ``#`` between phones, is refused by its number.

    Parameters
    ----------
    path : str or path-like
        The lexicon file.
    encoding : str, default="utf-8"
        The file's encoding. Release 0.7b of CMUdict is ``"latin-1"``.

    Returns
    -------
    lexicon : dict of str to list of tuple of str
        The distinct pronunciations of each word, which is in lower case.

    See Also
    --------
    SubwordHMM : Spells transcripts with a lexicon.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn_talker import read_lexicon
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "lexicon.txt")
    ...     _ = path.write_text('''ZERO     Z IH1 R OW0
    ...                            ZERO(2)  Z IY1 R OW0''')
    ...     read_lexicon(path)
    {'zero': [('Z', 'IH', 'R', 'OW'), ('Z', 'IY', 'R', 'OW')]}
    """
    return _build_lexicon(read_entries(path, encoding))


def check_lexicon(lexicon: Any) -> Lexicon:
    """Return a path, a mapping or None (the English digits) as a `Lexicon`.

    A mapping gives each word a string of phones, a list of phones, or a list of
    variants in either form.
    """
    if lexicon is None:
        return read_lexicon(_DIGIT_LEXICON)
    if isinstance(lexicon, str | os.PathLike):
        return read_lexicon(lexicon)
    if not isinstance(lexicon, Mapping) or not lexicon:
        raise ValueError(
            "lexicon must be a path, a non-empty mapping from words to phones, or "
            f"None, got {lexicon!r}."
        )
    if _is_normalised(lexicon):
        return dict(lexicon)
    return _build_lexicon(
        [
            (word, phones)
            for word in lexicon
            for phones in _variants(word, lexicon[word])
        ]
    )


def _is_normalised(lexicon: Mapping) -> bool:
    """Recognise a `Lexicon` in bulk, far faster than building it again."""
    if set(map(type, lexicon)) != {str} or set(map(type, lexicon.values())) != {list}:
        return False
    variants = list(chain.from_iterable(lexicon.values()))
    if set(map(type, variants)) != {tuple} or () in variants or [] in lexicon.values():
        return False
    if set(map(type, chain.from_iterable(variants))) != {str}:
        return False
    words, phones = " ".join(lexicon), set(chain.from_iterable(variants))
    return (
        _fold(words).split() == list(lexicon)
        and not re.search(r"\(\d+\)", words)
        and all(name.split() == [p] for p, name in _phone_names(phones).items())
    )


def _variants(word: Any, entry: Any) -> list[list[str]]:
    try:
        is_single = isinstance(entry, str) or all(
            isinstance(phone, str) and len(phone.split()) == 1 for phone in entry
        )
        variants = [
            (variant if isinstance(variant, str) else " ".join(variant)).split()
            for variant in ([entry] if is_single else entry)
        ]
    except TypeError:
        variants = []
    if not (isinstance(word, str) and word.strip() and variants and all(variants)):
        raise ValueError(
            "A lexicon maps each word to its phones, as in {'two': 'T UW'}, or to a "
            f"list of variants, got {{{word!r}: {entry!r}}}."
        )
    return variants


def _build_lexicon(entries: list[tuple[str, list[str]]]) -> Lexicon:
    names = _phone_names({phone for _, phones in entries for phone in phones})
    lexicon: Lexicon = {}
    for word, phones in entries:
        variants = lexicon.setdefault(_VARIANT_MARK.sub("", _fold(word).strip()), [])
        variant = tuple(names[phone] for phone in phones)
        if variant not in variants:
            variants.append(variant)
    return lexicon


def _phone_names(phones: Iterable[str]) -> dict[str, str]:
    """Give each phone its standard spelling, judging by the whole phone set."""
    names = {phone: unicodedata.normalize("NFC", phone) for phone in phones}
    vowels = {p: match[1] for p in names if (match := ARPABET_VOWEL.fullmatch(p))}
    # Pinyin's "ao1" looks like a stressed vowel, but comes with "a1" or "ao3".
    if not any(_NUMBERED_PHONE.fullmatch(names[p]) for p in names.keys() - vowels):
        names |= vowels
    # Elsewhere case matters: "s" and "S" are two phones in SAMPA.
    if vowels and all(ARPABET.fullmatch(name) for name in names.values()):
        return {phone: name.upper() for phone, name in names.items()}
    return names


def _fold(text: str) -> str:
    """Remove differences of case, Unicode form and apostrophe style."""
    text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES))
    return unicodedata.normalize("NFKC", text.casefold()).translate(_APOSTROPHES)


def split_words(transcript: str, vocabulary: Container[str] = ()) -> list[str]:
    """Split a transcript as people type it into words as a `Lexicon` spells them.

    Punctuation is dropped and a single digit becomes its English name, unless
    `vocabulary` has the token as typed. Unknown words are left for the caller to
    report; among them is "42", which could be spoken in two ways.
    """
    words = []
    for token in _fold(transcript).split():
        spaced = "".join(" " if _is_separator(char) else char for char in token)
        start, stop = len(spaced) - len(spaced.lstrip()), len(spaced.rstrip())
        # "A.," is the letter "a." and "X-ray!" is "x-ray", where those are known.
        for form in (token, token[start : stop + 1], token[start:stop]):
            if form in vocabulary:
                words.append(form)
                break
        else:
            parts = (part for part in spaced.split() if part.strip("'"))
            words += [_respell(part, vocabulary) for part in parts]
    return words


def _is_separator(char: str) -> bool:
    """Tell punctuation and invisible marks from letters, accents and apostrophes."""
    category = unicodedata.category(char)
    is_joiner = char in "'\u200c\u200d"  # the last two are part of Persian words
    return (category[0] == "P" or category in ("Cc", "Cf")) and not is_joiner


def _respell(word: str, vocabulary: Container[str]) -> str:
    bare = word.strip("'")
    usual = DIGIT_NAMES[int(bare)] if len(bare) == 1 and bare.isdecimal() else bare
    forms = (word, bare, usual, _NUMERALS.get(usual, usual), f"{usual}.")
    return next((form for form in forms if form in vocabulary), usual)
