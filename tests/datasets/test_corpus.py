import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from sklearn_talker.datasets import load_corpus
from sklearn_talker.io import load_audio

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


RAMP = np.arange(16_000, dtype=np.float32) / 2**15
SPANS = "path,talker,transcript,start,end\na.wav,ada,one,1.5,\na.wav,bob,,,0.25\n"
KALDI = {
    "wav.scp": "call a.wav\r\n",
    "segments": "v call 0 0.25\n\nu\tcall 1.5 -1 0\n",
    "utt2spk": "\ufeffu ada\nv  bob",
    "text": "u one\nv\n",
}


def write(folder, files):
    soundfile.write(folder / "a.wav", RAMP, 8000)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize("decode", [True, False])
@pytest.mark.parametrize(
    "files",
    [
        {"manifest.csv": SPANS},
        {"manifest.csv": SPANS.replace(",", ";").replace(".5", ",5")},
        KALDI,
    ],
    ids=["manifest", "decimal comma", "kaldi"],
)
def test_spans(tmp_path, files, decode):
    corpus = load_corpus(write(tmp_path, files), decode=decode, n_jobs=2)
    assert corpus.target.tolist() == ["ada", "bob"]
    assert [item.transcript for item in corpus.data] == ["one", None]
    late, early = corpus.data if decode else map(load_audio, corpus.data)
    assert_array_equal(late.data, RAMP[12_000:])
    assert_array_equal(early.data, RAMP[:2000])
    assert (late.start, late.transcript) == (1.5, "one")


@pytest.mark.parametrize("start", ["0:01", "-1", "nan", '"1,5"', "0.25"])
def test_bad_times(tmp_path, start):
    write(tmp_path, {"manifest.csv": SPANS.replace(",,,", f",,{start},")})
    with pytest.raises(ValueError, match="line 3: start and end must be seconds"):
        load_corpus(tmp_path, decode=False)


def test_kaldi_folder_of_whole_files(tmp_path, monkeypatch):
    (data := tmp_path / "data" / "train").mkdir(parents=True)
    write(data, {"wav.scp": "u data/train/my a.wav", "utt2spk": "u 007"})
    (data / "a.wav").rename(data / "my a.wav")
    monkeypatch.chdir(tmp_path)
    corpus = load_corpus("data/train")
    assert (corpus.ids.tolist(), corpus.target.tolist()) == (["u"], ["007"])
    assert_array_equal(corpus.data[0].data, RAMP)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wav.scp", "call touch ran |", "line 1: 'touch ran \\|' is a piped command"),
        ("wav.scp", "call b.wav", "line 1: there is no file b.wav"),
        ("wav.scp", "call", "line 1: expected"),
        ("segments", "u other 0 1", "line 1: the recording 'other' is not in"),
        ("segments", "u call 0", "line 1: expected"),
        ("segments", "u call 2 1", "line 1: start and end"),
        ("utt2spk", "u ada\nv bob\nu cy", "line 3: 'u' is listed twice"),
        ("utt2spk", "u ada\nv bob\nw cy", "line 3: 'w' is not in .*segments"),
        ("utt2spk", "u ada\nv bob cy", "line 2: expected"),
        ("text", "w one", "line 1: 'w' is not in .*utt2spk"),
    ],
)
def test_bad_kaldi_folders(tmp_path, monkeypatch, name, text, message):
    monkeypatch.chdir(write(tmp_path, KALDI | {name: text}))
    with pytest.raises((ValueError, FileNotFoundError), match=f"{name}, {message}"):
        load_corpus(tmp_path)
    assert not (tmp_path / "ran").exists()
