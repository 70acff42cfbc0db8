"""The recordings and the network that the examples in ``guide/verifier.rst`` name."""

import doctest
import shutil
from pathlib import Path
from typing import Any

import pytest

SHARED = Path(__file__).parents[2] / "shared"
RECORDINGS = {
    "monday.flac": "61/61-70968-0000.flac",
    "tuesday.flac": "61/61-70968-0003.flac",
    "claim.flac": "61/61-70968-0004.flac",
    "other.flac": "8463/8463-294828-0017.flac",
}


@pytest.fixture(autouse=True)
def _working_folder(request: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    if request.node.path.name != "verifier.rst":
        return
    monkeypatch.chdir(request.getfixturevalue("tmp_path"))
    network = SHARED / "models" / "campplus.onnx"
    if network.is_file():
        download = "sklearn_talker.embeddings._network._download"
        monkeypatch.setattr(download, lambda address: str(network))
        for name, source in RECORDINGS.items():
            shutil.copy(SHARED / "corpora" / "sentences" / source, name)
    else:
        for example in request.node.dtest.examples:
            example.options[doctest.SKIP] = "pretrained" in example.source
