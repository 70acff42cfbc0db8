import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import soundfile

import sklearn_talker
from sklearn_talker import NeuralEmbedding, TalkerVerifier
from sklearn_talker._cli import _arguments, _commands, main
from sklearn_talker.datasets import make_talkers

GUIDE = Path(__file__).parents[1] / "docs" / "guide" / "command_line.rst"
SCRIPT = "import sys; from sklearn_talker._cli import main; sys.exit(main())"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run(*words, stderr=io.StringIO):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(stderr()) as err:
        status = main(list(map(str, words)))
    return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())


def rows(*words, status=0):
    result = run(*words, "--json")
    assert (result.status, result.err) == (status, "")
    return json.loads(result.out)


def error(*words):
    result = run(*words)
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith("sklearn-talker: error: ")
    assert result.err[:-1].isprintable()
    return result.err


def talkers(file):
    return [row["talker"] for row in rows("list", file)]


def process(*words, before="pass", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [sys.executable, "-c", f"import sys; {before}; {SCRIPT}"]
    return subprocess.run([*command, *map(str, words)], text=True, **options)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Talkers 0 and 1 enroll, 2 to 5 are background, and 6 and 7 are strangers."""
    folder = tmp_path_factory.mktemp("corpus")
    corpus = make_talkers(8, 7, n_words=4, random_state=1)
    lines, corpus.files = ["path,talker,role,transcript"], [[] for _ in range(8)]
    for row, utterance in enumerate(corpus.data):
        (talker, take), path = divmod(row, 7), folder / f"{row}.wav"
        soundfile.write(path, utterance.data, 8000)
        role = "enroll" if talker < 2 else "background"
        role = "test" if take == 0 or talker > 5 else role
        lines.append(f"{path.name},{talker},{role},{utterance.transcript}")
        corpus.files[talker].append(path)
    (folder / "manifest.csv").write_text("\n".join(lines))
    spellings = [f"{word} {' '.join(v[0])}" for word, v in corpus.lexicon.items()]
    (folder / "words.txt").write_text("\n".join(spellings))
    corpus.folder, corpus.saved = folder, folder / "voices.talker"
    corpus.fitted = rows("fit", corpus.saved, folder)
    return corpus


@pytest.fixture
def file(corpus, tmp_path):
    return Path(shutil.copy(corpus.saved, tmp_path))


@pytest.fixture
def model(shared):
    if not (path := shared / "models" / "campplus.onnx").is_file():
        pytest.skip("needs the network in ../shared")
    return path


def test_fit_follows_the_roles(corpus):
    verifier = TalkerVerifier.load(corpus.saved)
    assert [row["talker"] for row in corpus.fitted] == ["0", "1"]
    assert verifier.background_talkers == ["2", "3", "4", "5"]
    assert not verifier.verbose


def test_fit_replaces_a_file_only_if_told_and_with_one_that_decides(
    corpus, file, tmp_path
):
    few = tmp_path / "few.csv"
    few.write_text(f"path,talker\n{corpus.files[0][0]},a\n{corpus.files[1][0]},b")
    assert "--overwrite" in error("fit", file, corpus.folder)
    assert "from 2 talker" in error("fit", file, few, "--overwrite")
    assert file.read_bytes() == corpus.saved.read_bytes()


def test_prompted_login_after_a_background_fit(corpus, file):
    options = "--overwrite", "--background", "--lexicon", corpus.folder / "words.txt"
    fitted = run("fit", file, corpus.folder, *options, stderr=Terminal)
    assert (fitted.status, fitted.out) == (0, "")
    assert "100%" in fitted.err
    assert not TalkerVerifier.load(file).verbose
    rows("enroll", file, "ada", *corpus.files[0])
    prompt = run("prompt", file, "--words", 5).out.split()
    assert len(prompt) == 5
    assert set(prompt) <= corpus.lexicon.keys()

    claim, said = corpus.files[0][1], corpus.transcripts[1]
    other = " ".join(sorted(corpus.lexicon.keys() - set(said.split()))[:4])
    rows("verify", file, "ada", claim, "--prompt", said)
    rows("identify", file, claim, "--prompt", said)
    (row,) = rows("verify", file, "ada", claim, "--prompt", other, status=1)
    assert row["reason"] == "wrong words"
    rows("identify", file, claim, "--prompt", other, status=1)
    assert "--prompt" in error("verify", file, "ada", claim)


def test_decisions_are_the_librarys_and_one_refusal_sets_the_status(corpus, file):
    own, stranger = corpus.files[0][1], corpus.files[6][0]
    verifier = TalkerVerifier.load(file).set_params(unknown_label="nobody")
    verifier.save(file)
    rows("verify", file, 0, own)
    found = rows("verify", file, 0, own, stranger, status=1)
    for name, column in verifier.explain([own, stranger], "0").items():
        assert [row[name] for row in found] == pytest.approx(column.tolist())
    assert rows("identify", file, own, stranger, status=1) == [
        {"accepted": True, "talker": "0", "file": str(own)},
        {"accepted": False, "talker": None, "file": str(stranger)},
    ]
    rows("compare", own, own, "--verifier", file)
    (pair,) = rows("compare", own, stranger, "--verifier", file, status=1)
    assert pair["score"] == pytest.approx(verifier.score_pairs([own], [stranger])[0])


def test_only_a_command_that_saves_keeps_its_rate(corpus, file):
    strict = "--false-accept-rate", "1e-300"
    rows("verify", file, 0, corpus.files[0][0], *strict, status=1)
    assert file.read_bytes() == corpus.saved.read_bytes()
    rows("enroll", file, 0, corpus.files[0][0], *strict)
    assert TalkerVerifier.load(file).false_accept_rate == 1e-300


def test_a_local_voice_is_kept_but_not_enrolled(corpus, file):
    assert rows("enroll", file, "guest", *corpus.files[6], "--local") == []
    assert "not enrolled" in error("verify", file, "guest", corpus.files[6][0])
    rows("forget", file, "guest")
    error("forget", file, "guest")


def test_numbers_that_a_program_saved_can_be_named(corpus, file):
    verifier = TalkerVerifier.load(file).forget("0").forget("1")
    verifier.enroll(corpus.files[0], 70).add_local_voices(corpus.files[7], [9] * 7)
    verifier.save(file)
    rows("verify", file, 70, corpus.files[0][1])
    error("verify", file, "070", corpus.files[0][1])
    rows("enroll", file, 80, *corpus.files[1])
    assert "all text or all numbers" in error("enroll", file, "ada", *corpus.files[6])
    rows("forget", file, 70)
    rows("forget", file, 9)
    assert talkers(file) == [80]


def test_labels_and_file_names_stay_text(corpus, file, tmp_path):
    label, shown = "e\u0301\x1b[2J\nyes\u202e", r"é\x1b[2J\nyes\u202e"
    claim = shutil.copy(corpus.files[6][0], tmp_path / "a\nyes\x07.wav")
    for words, n_lines in [
        (["enroll", file, label, *corpus.files[6]], 2),
        (["list", file], 4),
        (["identify", file, claim], 2),
    ]:
        lines = run(*words).out.splitlines()
        assert len(lines) == n_lines
        assert all(map(str.isprintable, lines))
        assert shown in lines[-1]
    assert talkers(file)[-1] == "é" + label[2:]
    assert r"a\nyes\x07" in error("list", claim)
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii")):
        assert main(["list", str(file)]) == 0


def test_a_warning_is_one_line(corpus, tmp_path):
    (tmp_path / "ada").mkdir()
    for name in ("ada/1.wav", "lo\nose.wav"):
        shutil.copy(corpus.files[0][0], tmp_path / name)
    warning, _ = run("fit", tmp_path / "new.talker", tmp_path).err.splitlines()
    assert warning.startswith("sklearn-talker: warning: Left out 1 file")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "COMMAND"),
        ("verify FILE 0", "required: audio"),
        ("verify FILE --help AUDIO AUDIO", "unrecognized"),
        ("verify FILE 0 AUDIO missing.wav", "missing.wav"),
        ("verify FILE 0 FILE", "voices.talker"),
        ("verify FILE nobody AUDIO", "not enrolled"),
        ("verify FILE 0 AUDIO --prompt one", "lexicon"),
        ("verify FILE 0 AUDIO --false-accept-rate nan", "false_accept_rate"),
        ("enroll FILE ' ' AUDIO", "blank"),
        ("enroll FILE ada AUDIO --model net.onnx", "network"),
        ("enroll AUDIO ada AUDIO", "not a saved TalkerVerifier"),
        ("enroll new.talker ada AUDIO --model missing.onnx", "missing.onnx"),
        ("forget new.talker ada", "new.talker"),
    ],
)
def test_an_error_names_its_cause_and_changes_nothing(
    corpus, file, monkeypatch, line, cause
):
    monkeypatch.chdir(file.parent)
    names = {"FILE": file, "AUDIO": corpus.files[0][0]}
    assert cause in error(*(names.get(word, word) for word in shlex.split(line)))
    assert file.read_bytes() == corpus.saved.read_bytes()
    assert not Path("new.talker").exists()


@pytest.mark.parametrize(
    "exception", [KeyError(), MemoryError(), KeyboardInterrupt(), SystemExit(0)]
)
def test_any_exception_is_an_error(monkeypatch, exception):
    def fail(*args, **kwargs):
        raise exception

    monkeypatch.setattr(TalkerVerifier, "load", fail)
    assert type(exception).__name__ in error("list", "voices.talker")


def test_help_needs_no_dependency_and_a_missing_one_is_an_error():
    before = "sys.modules['numpy'] = None"
    assert "--prompt" in process("verify", "--help", before=before).stdout
    assert process("--version").stdout.strip() == sklearn_talker.__version__
    result = process("list", "voices.talker", before=before)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


def test_a_closed_pipe_is_an_error(corpus):
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:  # noqa: PTH123
        result = process("list", corpus.saved, stdout=pipe, stderr=pipe, env=buffered)
    assert result.returncode == 2


def test_long_work_shows_progress_only_on_a_terminal(corpus, monkeypatch):
    monkeypatch.setattr(_commands, "_FILES_A_STEP", 2)
    words = "identify", corpus.saved, *corpus.files[0][1:4]
    assert [row["file"] for row in rows(*words)] == list(map(str, words[2:]))
    assert "0/3" in run(*words, stderr=Terminal).err
    assert not run(*words[:-1], stderr=Terminal).err


def test_two_commands_at_once_lose_nothing(corpus, file, monkeypatch):
    load, both_loaded = TalkerVerifier.load, threading.Barrier(2)

    def load_and_wait(*args, **kwargs):
        verifier = load(*args, **kwargs)
        with suppress(threading.BrokenBarrierError):  # which the lock must cause
            both_loaded.wait(0.5)
        return verifier

    monkeypatch.setattr(TalkerVerifier, "load", load_and_wait)
    (link := file.with_name("link.talker")).symlink_to(file)
    commands = ["enroll", file, "ada", *corpus.files[6]], ["forget", link, "0"]
    with ThreadPoolExecutor(2) as pool:
        arguments = [_arguments.parse(list(map(str, words))) for words in commands]
        list(pool.map(_commands.run, arguments))
    assert talkers(file) == ["1", "ada"]


def test_a_network_is_found_from_any_folder_and_after_a_move(
    corpus, model, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("net.onnx").symlink_to(model)
    file, claim = tmp_path / "new.talker", corpus.files[0][0]
    rows("enroll", file, "ada", claim, "--model", "net.onnx")
    monkeypatch.chdir(corpus.folder)
    rows("verify", file, "ada", claim)
    (tmp_path / "net.onnx").unlink()
    assert "net.onnx" in error("verify", file, "ada", claim)
    rows("enroll", file, "ada", claim, "--model", model)
    assert TalkerVerifier.load(file).embedding.model == str(model)


def test_the_guides_first_commands_with_the_default_network(
    shared, model, tmp_path, monkeypatch
):
    asked = set()

    def download(address):
        asked.add(address)
        return str(model)

    monkeypatch.setattr("sklearn_talker.embeddings._network._download", download)
    monkeypatch.chdir(tmp_path)
    sentences = shared / "corpora" / "sentences"
    for name, source in {
        "monday": "61/61-70968-0000",
        "tuesday": "61/61-70968-0003",
        "claim": "61/61-70968-0004",
        "other": "8463/8463-294828-0017",
    }.items():
        shutil.copy(sentences / f"{source}.flac", f"{name}.wav")
    block = GUIDE.read_text().split(".. code-block:: console\n\n")[1].split("\n\n")[0]
    lines = [line.split() for line in block.splitlines() if line.startswith("   $")]
    assert [run(*line[2:]).status for line in lines] == [1, 0, 0, 1, 0, 0]
    assert asked == {NeuralEmbedding().model}
