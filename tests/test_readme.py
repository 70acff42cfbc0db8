"""The README's session with a network. ``.ci/run`` runs its other examples."""

import doctest
import shutil
from pathlib import Path

README = Path(__file__).parents[1] / "README.md"
RECORDINGS = {
    "ada-1.flac": "61/61-70968-0000.flac",
    "ada-2.flac": "61/61-70968-0003.flac",
    "claim.flac": "61/61-70968-0004.flac",
    "eve.flac": "8463/8463-294828-0017.flac",
}


def test_the_first_screen_runs(shared, tmp_path, monkeypatch):
    network = str(shared / "models" / "campplus.onnx")
    download = "sklearn_talker.embeddings._network._download"
    monkeypatch.setattr(download, lambda address: network)
    monkeypatch.chdir(tmp_path)
    for name, source in RECORDINGS.items():
        shutil.copy(shared / "corpora" / "sentences" / source, name)
    text = README.read_text("utf-8").replace("```", "")
    session = doctest.DocTestParser().get_doctest(text, {}, README.name, None, 0)
    n_failed, n_tried = doctest.DocTestRunner().run(session)
    assert n_tried and not n_failed
