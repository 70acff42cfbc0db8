import hashlib
import io
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import soundfile

from sklearn_talker.datasets import _fetch, fetch_fsdd, fetch_librispeech, load_corpus


def audio(length, format):
    file = io.BytesIO()
    soundfile.write(file, np.zeros(length), 8000, format=format)
    return file.getvalue()


def pack(files, links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        for name in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, ".."
            tar.addfile(member)
    return packed.getvalue()


DIGITS = {
    f"v1/recordings/{name}.wav": audio(100 + index, "WAV")
    for index, name in enumerate(["4_ada_10", "2_ada_7", "0_bob_8", "4_ada_7"])
}
BOOKS = {}
for talker, chapter, count in [("61", "7", 3), ("61", "8", 2), ("9", "5", 1)]:
    folder = f"LibriSpeech/test-clean/{talker}/{chapter}"
    names = [f"{talker}-{chapter}-000{index}" for index in range(count)]
    BOOKS |= {f"{folder}/{name}.flac": audio(100, "FLAC") for name in names}
    lines = "".join(f"{name} SAY {name}\n" for name in names)
    BOOKS[f"{folder}/{talker}-{chapter}.trans.txt"] = lines.encode()


@pytest.fixture(autouse=True)
def replies(monkeypatch):
    """Point both fetchers at a loopback server, which sends these bodies in turn."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = replies.pop(0) if replies else None
            self.send_response(503 if body is None else 200)
            self.send_header(
                "Content-Length", "99" if body == b"cut" else len(body or "")
            )
            self.end_headers()
            self.wfile.write(body or b"")

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    url = f"http://127.0.0.1:{server.server_port}"
    digest = hashlib.sha256(b"".join(DIGITS[name] for name in sorted(DIGITS)))
    fsdd = _fetch._FSDD._replace(url=url, sha256=digest.hexdigest())
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(_fetch, "_FSDD", fsdd)
    monkeypatch.setattr(_fetch, "_LIBRISPEECH_URL", url)
    yield replies
    server.shutdown()
    server.server_close()


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if not path.is_dir())


def test_fsdd_downloads_once(replies, tmp_path, monkeypatch):
    replies.append(pack(DIGITS))
    corpus = fetch_fsdd(data_home=tmp_path)
    assert corpus.target.tolist() == ["ada", "ada", "ada", "bob"]
    assert corpus.role.tolist() == ["enroll", "enroll", "test", "test"]
    assert [u.transcript for u in corpus.data] == ["two", "four", "four", "zero"]
    assert [len(u.data) for u in corpus.data] == [101, 103, 100, 102]
    assert [path.name for path in (tmp_path / "fsdd").iterdir()] == ["recordings"]

    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    X, _ = fetch_fsdd(decode=False, return_X_y=True)  # the server would now refuse
    assert [os.fspath(file) for file in X] == corpus.paths.tolist()
    assert [file.transcript for file in X] == corpus.transcripts.tolist()


def test_fsdd_matches_the_reference_manifest(shared, tmp_path):
    (tmp_path / "fsdd").symlink_to(shared / "corpora" / "fsdd")
    fetched = fetch_fsdd(data_home=tmp_path, download_if_missing=False, decode=False)
    listed = load_corpus(tmp_path / "fsdd", decode=False)
    for field in ["paths", "target", "role", "transcripts"]:
        assert fetched[field].tolist() == listed[field].tolist()
    assert fetched.lexicon == listed.lexicon


def test_only_expected_files_are_unpacked(replies, tmp_path):
    strays = {"v1/recordings/../../../1_ada_1.wav": b"x", f"{tmp_path}/stray": b"x"}
    replies.append(pack(DIGITS | strays, links=["v1/recordings/9_ada_1.wav"]))
    fetch_fsdd(data_home=tmp_path / "home")
    assert files_in(tmp_path) == sorted(name.split("/")[-1] for name in DIGITS)


@pytest.mark.parametrize(
    ("fetch", "body", "message"),
    [
        (fetch_fsdd, None, "503"),
        (fetch_fsdd, b"cut", "only 3 out of 99 bytes"),
        (fetch_fsdd, b"<html>Log in</html>", "not a whole"),
        (fetch_fsdd, pack(DIGITS)[:150], "not a whole|checksum"),
        (fetch_fsdd, pack(DIGITS | {"v1/recordings/1_eve_1.wav": b"x"}), "checksum"),
        (fetch_librispeech, pack(BOOKS), "checksum"),
    ],
    ids=["refused", "dropped", "web page", "cut", "other files", "other archive"],
)
def test_failed_download_leaves_nothing(replies, tmp_path, fetch, body, message):
    replies.append(body)
    with pytest.raises(OSError, match=message):
        fetch(data_home=tmp_path, n_retries=0)
    assert files_in(tmp_path) == []
    with pytest.raises(OSError, match="download_if_missing"):
        fetch(data_home=tmp_path, download_if_missing=False)


def test_retries(replies, tmp_path):
    replies += [None, b"cut", pack(DIGITS)]
    with pytest.warns(UserWarning, match="Retry"):
        assert len(fetch_fsdd(data_home=tmp_path, n_retries=2, delay=0).data) == 4


def test_empty_cache(tmp_path):
    (tmp_path / "fsdd" / "recordings").mkdir(parents=True)
    with pytest.raises(OSError, match="no recordings"):
        fetch_fsdd(data_home=tmp_path)


def test_librispeech(replies, tmp_path, monkeypatch):
    replies.append(pack(BOOKS))
    digest = hashlib.sha256(replies[0]).hexdigest()
    monkeypatch.setitem(_fetch._LIBRISPEECH_SHA256, "test-clean", digest)
    assert len(fetch_librispeech(data_home=tmp_path, max_per_talker=None).data) == 6

    corpus = fetch_librispeech(data_home=tmp_path, max_per_talker=3)
    assert corpus.target.tolist() == ["61", "61", "61", "9"]
    assert corpus.chapters.tolist() == ["7", "7", "8", "5"]
    assert corpus.data[2].transcript == "SAY 61-8-0000"
    assert corpus.data[2].source.endswith("61-8-0000.flac")


@pytest.mark.parametrize(
    "bad", [{"subset": "a"}, {"max_per_talker": 0}, {"n_retries": -1}]
)
def test_bad_parameters(tmp_path, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        fetch_librispeech(data_home=tmp_path, **bad)
