"""Saved files and exported talkers."""

import io
import json
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.preprocessing import normalize

from sklearn_talker import AudioFile, SupervectorClassifier, TalkerVerifier, load_audio
from sklearn_talker.decisions import locked
from sklearn_talker.decisions._archive import decode, encode
from sklearn_talker.scoring import scorers_in

RELEASED = Path(__file__).parent / "format_1"


def saved(verifier):
    verifier.save(file := io.BytesIO())
    return file.getvalue()


def rewritten(content, change):
    """Return an archive's bytes after `change(header, arrays)`."""
    arrays = dict(np.load(io.BytesIO(content)))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


@pytest.fixture(scope="module")
def small():
    """The bytes of a small verifier, in today's format."""
    return saved(TalkerVerifier.load(RELEASED / "single_band.talker"))


@pytest.fixture
def path(small, tmp_path):
    (tmp_path / "v.talker").write_bytes(small)
    return tmp_path / "v.talker"


def test_a_loaded_verifier_is_the_saved_one(verifier, voices, tmp_path):
    verifier.set_params(false_accept_rate=0.02, unknown_label="?")
    verifier.enroll(voices.stranger[:4], 'Zoë "007"\n../x').save(tmp_path / "v.talker")
    loaded = TalkerVerifier.load(tmp_path / "v.talker")
    assert loaded.get_params() == verifier.get_params()
    for each in (verifier, loaded):
        each.enroll(voices.claims[:2], voices.enrolled[0])
    X = voices.data[::5]
    assert_array_equal(loaded.classes_, verifier.classes_)
    assert_array_equal(loaded.score_samples(X), verifier.score_samples(X))
    assert_array_equal(loaded.identify(X), verifier.identify(X))


def test_a_file_and_a_talker_of_this_format_keep_opening():
    folder = RELEASED.with_name("format_2")  # from `make_talkers`; never regenerate it
    expected = json.loads((folder / "expected.json").read_text())
    claims = [RELEASED / "wide.flac", RELEASED / "narrow.flac"]
    verifier = TalkerVerifier.load(folder / "voices.talker")
    assert verifier.classes_.tolist() == expected["talkers"]
    assert verifier.threshold_ == pytest.approx(expected["threshold"], abs=1e-3)
    assert_allclose(verifier.score_samples(claims), expected["scores"], atol=0.05)
    assert len(verifier.make_prompt().split()) == 4
    verifier.forget("later").import_talker((folder / "later.bytes").read_bytes())
    assert_allclose(verifier.score_samples(claims), expected["scores"], atol=0.05)


def test_someone_can_start_from_background_talkers_alone(
    background_only, calls, tmp_path
):
    background_only.save(tmp_path / "start.talker")
    verifier = TalkerVerifier.load(tmp_path / "start.talker").enroll(calls.newcomer, 7)
    claims = [calls.newcomer[0], calls.stranger[0]]
    assert verifier.verify(claims, 7).tolist() == [True, False]


def test_the_lexicon_is_kept_even_with_too_few_talkers_to_use_it(voices, tmp_path):
    verifier = TalkerVerifier(lexicon=voices.lexicon).fit(voices.X[:2], voices.y[:2])
    verifier.save(tmp_path / "v.talker")
    assert TalkerVerifier.load(tmp_path / "v.talker").lexicon == voices.lexicon


def test_the_file_is_private_and_forgets_names(verifier, voices, tmp_path):
    path = tmp_path / "v.talker"
    path.touch(0o666)
    verifier.forget(voices.enrolled[0]).save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert voices.enrolled[0].encode() not in path.read_bytes()
    assert voices.enrolled[1].encode() in path.read_bytes()


def test_a_failed_save_keeps_the_old_file(verifier, tmp_path, monkeypatch):
    def disk_full(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left on device")

    path = tmp_path / "v.talker"
    path.write_text("old")
    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.raises(OSError, match="No space"):
        verifier.save(path)
    assert "".join(file.read_text() for file in tmp_path.iterdir()) == "old"


def test_the_next_save_removes_what_a_killed_one_left(path, small):
    script = """
import os, sys, sklearn_talker
os.fsync = lambda _: os._exit(9)
sklearn_talker.TalkerVerifier.load(sys.argv[1]).forget("talker01").save(sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.read_bytes() == small

    def holders():
        return [f for f in path.parent.iterdir() if b"talker00" in f.read_bytes()]

    assert {stat.S_IMODE(f.stat().st_mode) for f in holders() if f != path} == {0o600}
    TalkerVerifier.load(path).forget("talker00").save(path)
    assert not holders()


def test_a_stale_save_is_refused(path, calls):
    link = path.with_name("link.talker")
    link.symlink_to(path)
    first, second = TalkerVerifier.load(path), TalkerVerifier.load(link)
    first.forget("talker00").save(path)
    first.enroll(calls.newcomer[:1], "ada").save(path)
    for name in (path, link):
        with pytest.raises(ValueError, match=r"has changed since.*overwrite=True"):
            second.save(name)
    assert TalkerVerifier.load(path).classes_.tolist() == ["ada", "talker01"]
    second.save(path.with_name("copy.talker"))
    second.save(link, overwrite=True)
    assert TalkerVerifier.load(path).classes_.tolist() == ["talker00", "talker01"]
    with pytest.raises(ValueError, match="has changed since"):
        first.save(path)


def test_a_stale_save_is_refused_after_loading_from_an_open_file(path):
    with path.open("rb") as file:
        stale = TalkerVerifier.load(file)
    TalkerVerifier.load(path).forget("talker00").save(path)
    with pytest.raises(ValueError, match="has changed since"):
        stale.save(path)


def test_a_save_waits_for_another_and_then_sees_its_change(path):
    first, second = TalkerVerifier.load(path), TalkerVerifier.load(path)
    with ThreadPoolExecutor(1) as pool, locked(path):
        wait([late := pool.submit(second.forget("talker01").save, path)], 0.3)
        first.forget("talker00").save(path)
    assert "has changed since" in str(late.exception())


def test_a_missing_folder_is_not_made(path):
    with pytest.raises(FileNotFoundError):
        TalkerVerifier.load(path).save(path.parent / "typo" / "v.talker")


def test_a_stream_that_cannot_rewind_is_saved_to_and_loaded_from(small):
    class Stream(io.RawIOBase):
        def __init__(self, file):
            self.read, self.write = file.read, file.write

    verifier = TalkerVerifier.load(Stream(io.BytesIO(small)))
    verifier.save(Stream(file := io.BytesIO()))
    assert len(TalkerVerifier.load(io.BytesIO(file.getvalue())).classes_) == 2


def best_match(verifier, speech):
    """Return the highest cosine of the speech's supervectors with any stored row."""
    scorers = scorers_in(verifier.state_.trained.scorer)
    sizes = [
        s.embedding_.center_.size
        for s in scorers
        if isinstance(s, SupervectorClassifier)
    ]
    whole = np.hstack([u.data for u in speech])
    row = verifier.transform([speech[0].with_data(whole)])[0]
    probes = np.split(row, np.cumsum(sizes)[:-1])
    return max(
        np.abs(normalize(array.reshape(-1, len(p))) @ normalize([p])[0]).max()
        for array in np.load(io.BytesIO(saved(verifier))).values()
        for p in probes
        if array.size and array.size % len(p) == 0 and array.dtype.kind in "fi"
    )


@pytest.mark.parametrize("way", ["fit", "background", "enroll", "local", "migrated"])
def test_nothing_in_the_file_matches_a_forgotten_talker(verifier, voices, way):
    talker = {"fit": voices.enrolled[0], "background": voices.background[0]}.get(way)
    speech = voices.X[voices.y == talker]
    if way == "migrated":
        verifier = TalkerVerifier.load(RELEASED / "voices.talker")
        talker, speech = "talker00", [load_audio(RELEASED / "wide.flac")]
    elif way == "enroll":
        verifier.enroll(speech := voices.stranger, talker := "Ada Lovelace")
    elif way == "local":
        verifier.add_local_voices(speech := voices.stranger, [talker := "Ada L."] * 8)
    assert best_match(verifier, speech) > 0.7
    assert best_match(verifier.forget(talker), speech) < 0.55
    # A background talker is still listed in the parameters, as the user gave them.
    assert saved(verifier).count(talker.encode()) == (way == "background")


def test_forgetting_a_newcomer_restores_every_array(verifier, voices):
    before = np.load(io.BytesIO(saved(verifier)))
    after = np.load(
        io.BytesIO(saved(verifier.enroll(voices.stranger, "a").forget("a")))
    )
    assert before.keys() == after.keys()
    for name in before:
        assert_array_equal(after[name], before[name])


@pytest.mark.parametrize(
    "labels", [[1, 2**63 + 1, 2**63 + 2], [-1, 2**64 - 2, 2**64 - 1], [0, 1, 10**30]]
)
def test_long_integer_labels_stay_exact(calls, labels):
    X = calls.X[:18:6]
    verifier = TalkerVerifier().fit(X[:2], labels[:2]).enroll(X[2:], labels[2])
    loaded = TalkerVerifier.load(io.BytesIO(saved(verifier)))
    loaded.forget(labels[1]).import_talker(verifier.export_talker(labels[1]))
    for each in (verifier, loaded):
        assert repr(each.classes_.tolist()) == repr(labels)
        assert each.predict(X).tolist() == labels


def test_an_exported_talker_moves_whole(verifier, fitted, voices):
    twin = TalkerVerifier.load(io.BytesIO(saved(fitted)))
    verifier.enroll(voices.stranger, "ada")
    for talker in ("ada", voices.enrolled[1], "ada"):
        twin.import_talker(memoryview(verifier.export_talker(talker)))
    scores = verifier.score_samples(voices.claims)
    assert_allclose(twin.score_samples(voices.claims), scores, atol=1e-4)
    for name, column in verifier.report().items():
        assert_array_equal(twin.report()[name], column)


def test_the_wrong_bytes_are_not_imported(verifier, voices, small, unchanged):
    own = verifier.export_talker(voices.enrolled[0])
    others = TalkerVerifier.load(io.BytesIO(small)).export_talker("talker00")
    newer = rewritten(own, lambda header, _: header.update(version=99))
    problems = {
        others: "other training",
        small: "not an exported talker",
        own[:-99]: "damaged",
        newer: "version 99.*upgrade",
    }
    with unchanged(verifier):
        for data, message in problems.items():
            with pytest.raises(ValueError, match=message):
                verifier.import_talker(data)
    with pytest.raises(ValueError, match="not a saved TalkerVerifier"):
        TalkerVerifier.load(io.BytesIO(own))


def test_an_imported_label_must_be_of_the_same_kind(untrained, say):
    data = clone(untrained).enroll(say(0), 7).export_talker(7)
    with pytest.raises(ValueError, match="all text or all numbers"):
        untrained.enroll(say(1), "ada").import_talker(data)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_corrupted_file_is_refused_or_unharmed(small, where, cut):
    content, at = bytearray(small), int(where * len(small))
    content[at:] = b"" if cut else bytes([content[at] ^ 0xFF]) + content[at + 1 :]
    try:
        verifier = TalkerVerifier.load(io.BytesIO(content))
    except ValueError as error:
        assert "damaged" in str(error)
    else:  # the byte was padding or a time stamp
        again, whole = (np.load(io.BytesIO(c)) for c in (saved(verifier), small))
        assert all(np.array_equal(again[name], whole[name]) for name in whole)


@pytest.mark.parametrize(
    "spoil", [lambda a: a[..., :-1], lambda a: a * np.nan, lambda a: a.astype(object)]
)
def test_every_array_is_checked_before_a_kernel_sees_it(small, spoil):
    for name in np.load(io.BytesIO(small)).keys() - {"header"}:
        content = rewritten(small, lambda _, a, n=name: a.update({n: spoil(a[n])}))
        with pytest.raises(ValueError, match="damaged"):
            TalkerVerifier.load(io.BytesIO(content))


def test_a_file_can_name_only_our_own_classes():
    with pytest.raises(KeyError, match="Path"):
        decode({"class": "Path", "given": {}, "learned": {}}, {})


def test_a_span_of_a_file_is_stored_as_a_span():
    noise = AudioFile(Path("street.wav"), start=1, end=2)
    assert repr(decode(*encode([noise]))) == repr([noise])
