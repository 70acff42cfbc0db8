import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_talker.io import read_lexicon
from sklearn_talker.io._lexicon import DIGIT_NAMES, check_lexicon, split_words

CLEAN = {"zero": [("Z", "IH", "R", "OW"), ("Z", "IY", "R", "OW")], "oh": [("OW",)]}
ROWS = [("zero", "Z IH1 R OW0"), ("zero", "Z IY1 R OW0"), ("oh", "OW1")]


def table(row_format):
    return "".join(row_format.format(*row) for row in ROWS)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.txt"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_lexicon(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        ";;; credit\nZERO  Z IH1 R OW0\nZERO(1)  Z IY1 R OW0\nOH  OW1",
        "# digits\nzero Z IH1 R OW0 # usual\nzero(2) Z IY1 R OW0\n#off\noh OW1",
        table("{} {}\n") + "oh(2) OW0",
        table("{} {}\n").lower(),
        table("{} 0.5 {}\n"),
        table("{} 1\t{}\n"),
        table("{}\t1.0\t2e-05\t1.13\t1\t{}\n"),
        "\ufeff" + table(" {}\t{} \r\n\r\n"),
        table("{}\u00a0{}\r"),
        "Word;Pronunciation\r\n;\r\n" + table("{};{};\r\n"),
        table("{},{}\n"),
        table('"{}","{}"\n'),
        table('"{}"\t"{}"\n'),
        table("{} {};;\n"),
        "#digits in English\n## a b\n" + table("{} {} # place, old French\n"),
    ],
)
def test_spellings_of_one_lexicon(read, text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    ("text", "word", "phones"),
    [
        ("#HASH-MARK  HH AE1 SH\nA  AH0", "#hash-mark", "HH AE SH"),
        ("#sharp-sign SH AA1 R P\na AH0", "#sharp-sign", "SH AA R P"),
        ("#diese 1.0 d j e z\ndiese 1.0 d j e z", "#diese", "d j e z"),
        ("<noise> noise\na AH0", "<noise>", "noise"),
        ("noise NSN\na AH0\nb B IY1", "noise", "NSN"),
        ("three three\na a", "three", "three"),
        (";SEMI-COLON  S EH1 M IY0\nA  AH0", ";semi-colon", "S EH M IY"),
        ('"QUOTE  K W OW1 T\nA  AH0', '"quote', "K W OW T"),
        ("<UNK> SPN\nto T UW #1", "to", "T UW"),
        ("熬 ao2\n袄 ao3", "熬", "ao2"),  # tones, not stress
        ("妈 m a1\n麻 m a2", "麻", "m a2"),
        ("oeuf 9 f\nchasse S a s", "oeuf", "9 f"),  # SAMPA
        ("y 1\nchasse S a s", "y", "1"),
        ("chasse S a s", "chasse", "S a s"),
        ("sifr s\u02e4 i f r\nsix S IH1 K S", "sifr", "s\u02e4 i f r"),
        ("CAFE\u0301 k a f e\u0301", "café", "k a f é"),
    ],
)
def test_entries_that_look_like_something_else(read, text, word, phones):
    assert read(text)[word] == [tuple(phones.split())]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (";;; nothing\n", "empty"),
        ("oh OW\n\ntwo\n", "line 3: 'two' has no phones"),
        ("oh 1.0 OW\ntwo 1.0\n", "line 2: 'two' has no phones"),
        (table("{1}\t{0}\n"), "line 1: .*two columns"),
        (table("{};{};checked\n"), "line 1: .*two columns"),
        ("My words\n" + table("{};{}\n"), "line 2: .*no title"),
        ("Digits v2\n" + table("{} {}\n"), "line 1: 'v2'.*title"),
        (table("{} {}\n") + "Part B2\n", "line 4: 'B2'.*title"),
        (table("{} {}\n") + "two T UW3\n", "line 4: 'UW3'"),
        ("\nMy own words\n" + table("{} {}\n"), "line 2: 'own'.*title"),
        ("CMUdict 2024\n" + table("{} {}\n"), "line 1: '2024'.*title"),
        ("Petit lexique\nchasse S a s", "line 1: 'lexique'.*title"),
        ("be b i:\nbbc b i: # b i: # s i:", "line 2: .*'#'"),
        ("be b i:\nbbc b i: # b i: # sss i:", "line 2: .*'#'"),
        ("sap S A: p s\n#sharp-sign S A: p s aIn", "line 2: .*'#'"),
        ("LEXICON FOR ASR\n" + table("{} {}\n"), "line 1: 'ASR'.*title"),
        ("Lexicon (en)\n" + table("{} {}\n"), "line 1: .*title"),
        (table("{} {}\n") + "More words\ntwo T UW1", "line 4: 'words'.*title"),
        ("oh OW1 # OW0 W", "line 1: .*'#'"),
        ("chasse S a s\n#diese d j e z", "line 2: .*'#'"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(ValueError, match=f"lexicon.txt.*{message}"):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_must_be_named(read, encoding):
    content = "DÉJÀ  D EY2 ZH AA1".encode(encoding)
    with pytest.raises(ValueError, match=r"lexicon\.txt.*Save it as UTF-8"):
        read(content)
    assert read(content, encoding=encoding) == {"déjà": [("D", "EY", "ZH", "AA")]}


def test_shipped_digits():
    lexicon = check_lexicon(None)
    assert set(lexicon) == {*DIGIT_NAMES, "oh"}
    assert lexicon.items() >= CLEAN.items()


def test_real_lexicon_covers_its_transcripts(shared):
    folder = shared / "corpora" / "sentences"
    lexicon = check_lexicon(folder / "lexicon.txt")
    assert len({p for v in lexicon.values() for phones in v for p in phones}) == 39
    words = split_words("He began a confused complaint.", lexicon)
    assert len(words) == 5 and all(word in lexicon for word in words)


@pytest.mark.parametrize(
    "mapping",
    [
        CLEAN,
        CLEAN | {"oh": [("OW1",)]},
        CLEAN | {"OH": [("OW",)]},
        CLEAN | {"oh(2)": [("OW",)]},
        CLEAN | {"zero": [("Z IH R OW",), ("Z IY R OW",)]},
        {"ZERO": ["Z IH1 R OW0", "Z IY1 R OW0"], "Oh": "OW1"},
        {"zero": ["Z", "IH", "R", "OW"], "zero(2)": "Z IY R OW", "oh": ("OW",)},
    ],
)
def test_mappings(mapping):
    assert check_lexicon(mapping) == CLEAN


@pytest.mark.parametrize(
    "lexicon", [{}, 3, ["oh"], {"oh": ""}, {"oh": []}, {"oh": [[1]]}, {0: "OW"}]
)
def test_bad_mappings(lexicon):
    with pytest.raises(ValueError, match="lexicon"):
        check_lexicon(lexicon)


@pytest.mark.parametrize(
    ("transcript", "vocabulary", "words"),
    [
        ("Four, two.", (), "four two"),
        ("4 2", (), "four two"),
        ("FOUR-two", DIGIT_NAMES, "four two"),
        ("4,2", DIGIT_NAMES, "four two"),
        ("\u201cfour\u201d \u2013 'two'\u200b", (), "four two"),
        ("\uff14\u00a0\u0662", (), "four two"),
        ("four 2", {"4", "2"}, "4 2"),
        ("four 4", {"4", "four"}, "four 4"),
        ("Don\u2019t", (), "don't"),
        ("'Tis, 'tis", {"'tis"}, "'tis 'tis"),
        ("CAFE\u0301", (), "café"),
        ("नमस्ते।", (), "नमस्ते"),
        ("A. B.", {"a", "b"}, "a b"),
        ("A., B a", {"a", "a.", "b."}, "a. b. a"),
        ("(X-ray!)", {"x-ray"}, "x-ray"),
        ("42 Fuor", DIGIT_NAMES, "42 fuor"),
        (" ... ", (), ""),
    ],
)
def test_split_words(transcript, vocabulary, words):
    assert split_words(transcript, vocabulary) == words.split()


PIECES = [*' \t\n\r,;"#', "oh", "OW1", "ow", "a1", "1", "0.5", "(2)", "É", "\ufeff"]


@given(st.binary() | st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_file_gives_a_stable_lexicon_or_a_value_error(read, content):
    try:
        lexicon = read(content)
    except ValueError as error:
        assert "lexicon.txt" in str(error)
    else:
        assert check_lexicon(lexicon) == lexicon


@given(st.text())
def test_splitting_twice_changes_nothing(transcript):
    words = split_words(transcript)
    assert split_words(" ".join(words)) == words
