import re
import subprocess
import sys

import pytest
import soundfile

from sklearn_talker.__main__ import main
from sklearn_talker.datasets import make_talkers


@pytest.fixture
def rows(tmp_path):
    """Write four talkers' folders, and return their manifest rows."""
    corpus = make_talkers(4, 8, n_words=2, random_state=0)
    rows = []
    for i, (utterance, talker) in enumerate(
        zip(corpus.data, corpus.target, strict=True)
    ):
        (tmp_path / talker).mkdir(exist_ok=True)
        path = f"{talker}/{i}.wav"
        soundfile.write(tmp_path / path, utterance.data, utterance.sample_rate)
        role = "background" if talker == "talker03" else corpus.role[i]
        rows.append([path, talker, role, utterance.transcript])
    return rows


def run_on_manifest(folder, rows):
    lines = ["path,talker,role,transcript", *map(",".join, rows)]
    (folder / "manifest.csv").write_text("\n".join(lines))
    main([str(folder / "manifest.csv")])


def test_default_figures_are_called_synthetic():
    command = [sys.executable, "-m", "sklearn_talker"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert run.stdout.startswith("Synthetic")
    assert "Models" in run.stderr
    eers = re.findall(r"([\d.]+)%", run.stdout)
    assert len(eers) == 5 * 3
    assert 0 < max(map(float, eers)) < 30


def test_background_rows_are_not_enrolled(tmp_path, rows, capsys):
    run_on_manifest(tmp_path, rows)
    out = capsys.readouterr().out
    assert "3 enrolled, 1 background" in out
    assert re.search(r"Utterances a trial +1 +3\n", out)  # no one has 7 to test
    assert "Phone" in out


@pytest.mark.parametrize("transcript", ["", "aardvark"])
def test_phones_need_every_word(tmp_path, rows, capsys, transcript):
    rows[0][3] = transcript
    run_on_manifest(tmp_path, rows)
    assert "Phone" not in capsys.readouterr().out


def test_folders_are_split_in_half(tmp_path, rows, capsys):
    for path, *_ in rows[1:8]:
        (tmp_path / path).unlink()
    main([str(tmp_path)])
    out = capsys.readouterr().out
    assert "3 enrolled, 1 background. Recordings: 13 to train, 12 to test" in out


@pytest.mark.parametrize("name", ["missing", "talker00", "talker00/0.wav"])
def test_bad_path_is_a_one_line_error(tmp_path, rows, capsys, name):
    with pytest.raises(SystemExit, match="1"):
        main([str(tmp_path / name)])
    assert re.fullmatch(f"error: .*{tmp_path.name}.*\n", capsys.readouterr().err)


def test_missing_role_is_named(tmp_path, rows, capsys):
    with pytest.raises(SystemExit, match="1"):
        run_on_manifest(tmp_path, [row for row in rows if row[2] != "test"])
    assert capsys.readouterr().err == "error: No recording has the role 'test'.\n"
