import json
import stat
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_talker import TalkerVerifier, load_audio

#: Written by the first release, from `make_talkers`. Never regenerate these.
RELEASED = Path(__file__).parent / "format_1"
EXPECTED = json.loads((RELEASED / "expected.json").read_text())


@pytest.fixture(scope="module")
def claims():
    return [
        load_audio(RELEASED / name, transcript=text)
        for name, text in EXPECTED["transcripts"].items()
    ]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "voices.talker"


def rewritten(path, change):
    """Save the released file at `path`, after `change(header, arrays)`."""
    arrays = dict(np.load(RELEASED / "voices.talker"))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays)
    return path


def test_a_file_of_format_1_gives_the_same_scores_and_decisions(claims):
    verifier = TalkerVerifier.load(RELEASED / "voices.talker")
    assert verifier.classes_.tolist() == EXPECTED["talkers"]
    assert_allclose(verifier.score_samples(claims), EXPECTED["scores"], atol=2e-3)
    assert verifier.threshold_ == pytest.approx(EXPECTED["threshold"])
    assert verifier.identify(claims).tolist() == EXPECTED["identified"]
    verifier.forget("talker00").enroll(claims[:1], "new")
    assert verifier.predict(claims[:1]) == "new"


def test_a_loaded_verifier_is_the_saved_one(verifier, voices, tmp_path):
    verifier.set_params(false_accept_rate=0.02, unknown_label="?")
    verifier.enroll(voices.stranger[:4], 'Zoë "007"\n../x').save(tmp_path / "v.talker")
    loaded = TalkerVerifier.load(tmp_path / "v.talker")
    assert loaded.get_params() == verifier.get_params()
    for each in (verifier, loaded):
        each.enroll(voices.stranger[4:], voices.enrolled[0])
    assert_array_equal(loaded.classes_, verifier.classes_)
    assert_array_equal(
        loaded.score_samples(voices.data), verifier.score_samples(voices.data)
    )
    assert_array_equal(loaded.identify(voices.data), verifier.identify(voices.data))


def test_someone_can_start_from_background_talkers_alone(voices, tmp_path):
    codes = np.unique(voices.y, return_inverse=True)[1]
    start = TalkerVerifier(background_talkers=np.arange(8)).fit(voices.X, codes)
    start.save(tmp_path / "start.talker")
    verifier = TalkerVerifier.load(tmp_path / "start.talker").enroll(voices.stranger, 8)
    assert verifier.verify([voices.stranger[0], voices.X[0]], 8).tolist() == [
        True,
        False,
    ]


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
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_newer_file_asks_for_an_upgrade(scratch):
    with pytest.raises(ValueError, match=r"version 2.*upgrade"):
        TalkerVerifier.load(
            rewritten(scratch, lambda header, _: header.update(version=2))
        )


def test_a_pickle_inside_is_never_run(scratch):
    payload = {"band0/slope": np.array([Path("x")])}
    with pytest.raises(ValueError, match=r"damaged.*allow_pickle"):
        TalkerVerifier.load(
            rewritten(scratch, lambda _, arrays: arrays.update(payload))
        )


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_corrupted_file_is_refused_or_unharmed(scratch, claims, where, cut):
    content = bytearray((RELEASED / "voices.talker").read_bytes())
    at = int(where * len(content))
    content[at:] = b"" if cut else bytes([content[at] ^ 0xFF]) + content[at + 1 :]
    scratch.write_bytes(content)
    try:
        scores = TalkerVerifier.load(scratch).score_samples(claims)
    except ValueError as error:
        assert "damaged" in str(error)
    else:  # the byte was padding or a time stamp
        assert_allclose(scores, EXPECTED["scores"], atol=2e-3)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda array: array[..., :-1] if array.ndim else array[None],
        lambda array: array[:0] if array.ndim else array.astype(str)[None],
        lambda array: array * np.nan,
    ],
)
def test_every_array_is_checked_before_a_kernel_sees_it(scratch, spoil):
    for name in np.load(RELEASED / "voices.talker").keys() - {"header"}:
        path = rewritten(
            scratch, lambda _, a, name=name: a.update({name: spoil(a[name])})
        )
        with pytest.raises(ValueError, match="damaged"):
            TalkerVerifier.load(path)


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@given(st.data(), JSON)
def test_any_header_gives_decisions_or_a_value_error(scratch, claims, data, value):
    def change(header, _):
        part = data.draw(
            st.sampled_from([header, header["parameters"], header["prompt"]])
        )
        part[data.draw(st.sampled_from(sorted(part)))] = value

    try:
        names = TalkerVerifier.load(rewritten(scratch, change)).identify(claims)
    except ValueError:
        return
    assert len(names) == len(claims)
