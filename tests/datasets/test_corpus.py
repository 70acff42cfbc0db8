import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sklearn_talker.datasets import load_corpus

FILES = ["007/a.wav", "007/day 2/b.WAV", "José/c.flac"]
MANIFEST = """\
path,talker,role,transcript
007/a.wav,007,enroll,four two
007/day 2/b.WAV,007,test,
José/c.flac,José,background,nine
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for number, name in enumerate(FILES, start=1):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, np.zeros(100 * number), 8000)
    for junk in [".DS_Store", "007/._a.wav", "007/notes.txt", "007/.old/a.wav"]:
        (folder / junk).parent.mkdir(exist_ok=True)
        (folder / junk).write_text("junk")
    shutil.copytree(folder / "007", folder / "__MACOSX")
    return folder


def load(folder, content, **options):
    path = folder / "list.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_corpus(path, **options)


def test_talker_folders(folder):
    corpus = load_corpus(folder)
    assert corpus.target.tolist() == ["007", "007", "José"]
    assert corpus.paths.tolist() == [str(folder / name) for name in FILES]
    assert [len(utterance.data) for utterance in corpus.data] == [100, 200, 300]
    assert corpus.transcripts.tolist() == [None] * 3
    assert corpus.role is None and corpus.lexicon is None


def test_lazy_paths_are_absolute(folder, monkeypatch):
    monkeypatch.chdir(folder)
    X, y = load_corpus(".", decode=False, return_X_y=True)
    assert X.tolist() == [str(Path.cwd() / name) for name in FILES]
    assert y.tolist() == ["007", "007", "José"]


def test_folder_uses_its_manifest_and_lexicon(folder, tmp_path):
    (tmp_path / "Manifest.csv").write_text(f"path,talker\n{folder / FILES[0]},NA\n")
    (tmp_path / "lexicon.txt").write_text("two T UW1\n")
    corpus = load_corpus(tmp_path)
    assert corpus.target.tolist() == ["NA"]
    assert corpus.lexicon == {"two": [("T", "UW")]}
    assert corpus.role is None


def test_files_outside_talker_folders(folder, tmp_path):
    shutil.copy(folder / FILES[0], tmp_path)
    with pytest.raises(ValueError, match="no talker folders"):
        load_corpus(tmp_path)
    shutil.copytree(folder / "007", tmp_path / "ada")
    with pytest.warns(UserWarning, match=r"no talker, such as a\.wav"):
        assert len(load_corpus(tmp_path).data) == 2


def test_missing_corpus(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        load_corpus(tmp_path / "nowhere")


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST,
        "\ufeff" + MANIFEST.replace("\n", "\r\n"),
        "sep=;\n" + MANIFEST.replace(",", ";"),
        MANIFEST.replace(",", "\t"),
        MANIFEST.replace(",", " , "),
        MANIFEST.replace("/", "\\"),
        MANIFEST.replace("path,talker", '"Path","TALKER"').replace("test", "Test"),
        MANIFEST.replace("\n", ",,\n\n,,,\n"),
        MANIFEST.replace("test,", "test"),
        MANIFEST.replace("é", "e\u0301"),
        MANIFEST.replace("José/", "path,talker,role,transcript\nJosé/"),
        "My recordings\n\n" + "".join(f"x,{s}\n" for s in MANIFEST.splitlines()),
    ],
)
def test_spellings_of_one_manifest(folder, text):
    corpus = load(folder, text)
    assert [len(utterance.data) for utterance in corpus.data] == [100, 200, 300]
    assert corpus.target.tolist() == ["007", "007", "José"]
    assert corpus.role.tolist() == ["enroll", "test", "background"]
    assert corpus.transcripts.tolist() == ["four two", None, "nine"]
    assert [u.transcript for u in corpus.data] == ["four two", None, "nine"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header"),
        (MANIFEST.replace("talker", "speaker"), "'talker'.*begins 'path,speaker"),
        (MANIFEST.replace("role", "talker"), "two columns named 'talker'"),
        ("path,talker\n", "no recordings"),
        (MANIFEST.replace("four two", "four, two"), "line 2: .*double quotes"),
        (MANIFEST.replace("four two", '"four two'), "line 2: .*quote"),
        (MANIFEST.replace(",José", ","), "line 4: the talker is blank"),
        (MANIFEST.replace("enroll", "enrol"), "line 2: role .*got 'enrol'"),
        (MANIFEST.replace("test", ""), "line 3: role"),
        (MANIFEST.encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_bad_manifests(folder, text, message):
    with pytest.raises(ValueError, match=f"list.csv.*{message}"):
        load(folder, text)


def test_named_encoding(folder):
    assert (
        load(folder, MANIFEST.encode("cp1252"), encoding="cp1252").target[2] == "José"
    )


def test_missing_file_is_found_without_decoding(folder):
    with pytest.raises(FileNotFoundError, match=r"line 4: .*d\.flac"):
        load(folder, MANIFEST.replace("c.flac", "d.flac"), decode=False)


@given(st.integers(0, len(MANIFEST)), st.text() | st.text(',;"\n\r\0\\ '))
def test_any_edit_gives_a_corpus_or_an_error_naming_the_manifest(folder, at, edit):
    try:
        corpus = load(folder, MANIFEST[:at] + edit + MANIFEST[at:], decode=False)
    except (ValueError, FileNotFoundError) as error:
        assert "list.csv" in str(error)
    else:
        assert all(corpus.target) and all(Path(p).is_file() for p in corpus.data)
