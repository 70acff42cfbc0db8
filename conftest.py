"""The real recordings and the network, for the tests and the manual's examples."""

import doctest
import shutil
from pathlib import Path
from typing import Any

import pytest

SHARED = Path(__file__).parents[1] / "shared"
NETWORK = SHARED / "models" / "campplus.onnx"
RECORDINGS = {
    "ada-1.flac": "61/61-70968-0000.flac",
    "ada-2.flac": "61/61-70968-0003.flac",
    "claim.flac": "61/61-70968-0004.flac",
    "eve.flac": "8463/8463-294828-0017.flac",
}


@pytest.fixture(scope="session")
def shared() -> Path:
    """Return the folder of real recordings that sits beside the checkout."""
    if not (SHARED / "corpora").is_dir():
        pytest.skip("needs the real recordings in ../shared")
    return SHARED


@pytest.fixture
def example_files(
    shared: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Work among the recordings that the examples name, with the network at hand."""
    download = "sklearn_talker.embeddings._network._download"
    monkeypatch.setattr(download, lambda address: str(NETWORK))
    monkeypatch.chdir(tmp_path)
    for name, source in RECORDINGS.items():
        shutil.copy(shared / "corpora" / "sentences" / source, name)


@pytest.fixture(autouse=True)
def _verifier_guide(request: Any) -> None:
    """Run the guide in a folder of its own, and without the network if need be."""
    if request.node.path.name != "verifier.rst":
        return
    if NETWORK.is_file():
        request.getfixturevalue("example_files")
        return
    request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
    for example in request.node.dtest.examples:
        example.options[doctest.SKIP] = "pretrained" in example.source
