"""Files of format version 1."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils import Bunch

from sklearn_talker import TalkerVerifier, load_audio
from sklearn_talker.embeddings import _supervector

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


@pytest.fixture(params=["voices", "single_band", "middle_band", "late"])
def released(request):
    """A file, with its claims and what the release that wrote it made of them."""
    name = request.param
    file = "expected" if name == "voices" else name
    case = Bunch(**json.loads((RELEASED / f"{file}.json").read_text()))
    words = case.get("transcripts") or dict.fromkeys(case.claims)
    case.claims = [load_audio(RELEASED / n, transcript=w) for n, w in words.items()]
    case.path = RELEASED / f"{name}.talker"
    case.verifier = TalkerVerifier.load(case.path)
    return case


def test_a_released_file_knows_its_talkers(released):
    verifier, claims = released.verifier, released.claims
    assert verifier.classes_.tolist() == released.talkers
    for name, named in zip(verifier.predict(claims), released.identified, strict=True):
        assert named in (name, None)
    assert set(verifier.report()["advice"]) == {"more speech and more local voices"}


def test_mixtures_and_statistics_carry_over(released):
    switch = released.verifier.state_.trained.scorer[-1]
    arrays = np.load(released.path)
    assert len(switch.estimators_) == sum(n.endswith("/talkers") for n in arrays)
    for band, fusion in enumerate(switch.estimators_):
        rows = []
        for stream, (*_, scorer) in enumerate(fusion.estimators_):
            embedding, name = scorer.embedding_, f"band{band}/stream{stream}"
            assert_array_equal(embedding.means_, arrays[f"{name}/means"])
            assert_array_equal(embedding.directions_, arrays[f"{name}/directions"])
            statistics = embedding.unembed(
                scorer.supervectors_, scorer.nuisances_, scorer.counts_
            )
            rows.append(statistics.reshape(len(statistics), -1))
        assert_allclose(np.hstack(rows), arrays[f"band{band}/talkers"], atol=0.05)


@pytest.fixture
def undamped(monkeypatch):
    """Score with linear supervectors, as version 1 did."""
    damped = _supervector.damped_shifts
    monkeypatch.setattr(_supervector, "damped_shifts", lambda *a: damped(*a[:-1], 1.0))


def test_a_released_file_keeps_its_order_of_talkers(undamped, released):
    first, second = released.verifier.score_samples(released.claims)[0, -2:]
    assert first > second  # every first claim is by talker00, and not talker01


def test_new_speech_gets_the_features_that_the_voiceprints_had(claims, undamped):
    verifier = TalkerVerifier.load(RELEASED / "voices.talker")
    # These claims are the very recordings that enrolled the two.
    raw = verifier.state_.trained.scores(claims)
    assert raw[0, 1] > 0.7 and raw[1, 0] > 0.7
    assert verifier.identify(claims).tolist() == ["talker00", "later"]
    assert not verifier.verify(
        claims, ["talker00", "later"], prompts=["four", "five"]
    ).any()


def test_a_migrated_verifier_enrolls_exports_and_saves(released, voices):
    verifier, claims = released.verifier, released.claims
    data = verifier.export_talker("talker01")
    scores = verifier.score_samples(claims)
    twin = TalkerVerifier.load(released.path).forget("talker01").import_talker(data)
    assert_allclose(twin.score_samples(claims), scores, atol=1e-4)

    verifier.forget("talker00").enroll(voices.stranger[:1], "new")
    assert verifier.predict(voices.stranger[:1]) == "new"
    verifier.save(file := io.BytesIO())
    loaded = TalkerVerifier.load(io.BytesIO(file.getvalue()))
    assert_array_equal(loaded.score_samples(claims), verifier.score_samples(claims))


def test_no_migrated_talker_vouches_for_the_surroundings_of_another(released):
    assert not released.verifier.report()["local_voices"].any()


def test_new_speech_shows_a_migrated_talkers_surroundings():
    verifier = TalkerVerifier.load(RELEASED / "single_band.talker")
    claim = load_audio(RELEASED / "single_band-talker01.flac")
    verifier.enroll([claim], "talker01").enroll([claim], "twin")
    assert_allclose(*verifier.state_.voices.traits[1:])


def test_a_single_word_meets_a_higher_bar_than_with_todays_features():
    verifier = TalkerVerifier.load(RELEASED / "single_band.talker")
    claims = [load_audio(RELEASED / "single_band-talker01.flac", end=0.5)]
    verifier.state_.voices.murk[:] = 0  # as if they were known to be clean
    scores, backend = verifier.score_samples(claims), verifier.state_.trained
    backend = backend._replace(prior=backend.prior._replace(head_start=1e-3))
    verifier.state_ = verifier.state_._replace(trained=backend)
    assert scores[0, 1] < verifier.score_samples(claims)[0, 1] - 0.5


def test_a_tune_beside_a_claim_is_cut(claims):
    backend = TalkerVerifier.load(RELEASED / "voices.talker").state_.trained
    word = claims[0]
    tune = word.data.std() * np.sin(np.cumsum(np.repeat([0.2, 0.15, 0.25], 4000)))
    alone, beside = backend.scores([word, word.with_data(np.append(word.data, tune))])
    assert beside[1] > 0.8 * alone[1]


def test_a_released_talker_may_have_been_in_a_noisy_place():
    voices = TalkerVerifier.load(RELEASED / "voices.talker").state_.voices
    assert (voices.murk > 0.3).all()


def test_a_newer_file_asks_for_an_upgrade(scratch):
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        TalkerVerifier.load(
            rewritten(scratch, lambda header, _: header.update(version=99))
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
        whole = TalkerVerifier.load(RELEASED / "voices.talker")
        assert_array_equal(scores, whole.score_samples(claims))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda array: array[..., :-1] if array.ndim else array[None],
        lambda array: array[:0] if array.ndim else array.astype(str)[None],
        lambda array: array * np.nan,
    ],
)
def test_every_array_is_checked_before_a_kernel_sees_it(scratch, spoil):
    unused = "header", "cohort", "slope", "intercept", "penalty", "tail", "threshold"
    for name in np.load(RELEASED / "voices.talker"):
        if name.endswith(unused):
            continue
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
