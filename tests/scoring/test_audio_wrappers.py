"""The wrappers that take audio, and fusion with fixed weights."""

from typing import ClassVar

import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import sklearn_talker as st
from sklearn_talker import AugmentedClassifier, BandwidthSwitch
from sklearn_talker._core import background_talkers_of
from sklearn_talker.datasets import make_talkers
from sklearn_talker.features import NARROW, TELEPHONE, WIDE, to_telephone


def scorer(**options):
    return make_pipeline(st.MFCC(), st.VerificationClassifier(st.GMM(2), **options))


def narrowed(u, rate=8000):
    return u.with_data(
        soxr.resample(soxr.resample(u.data, 16000, 8000), 8000, rate), rate
    )


@pytest.fixture(scope="module")
def data():
    X = make_talkers(3, 4, n_words=4, sample_rate=16000, random_state=0).data
    return st.change_speed(X, 0.75), np.repeat(range(3), 4)  # so that all have bass


@pytest.fixture(scope="module")
def switch(data):
    return BandwidthSwitch(scorer()).fit(*data)


def test_a_trial_is_scored_in_the_widest_band_that_both_sides_fill(switch, data):
    X, _ = data
    added = [narrowed(X[0], 16000), to_telephone(X[4])]
    switch = st.with_talkers(switch, added, [3, 4])
    claims = [X[1], narrowed(X[1], 16000), to_telephone(X[1])]
    scores, parts = switch.score_samples(claims), switch.split(claims)
    for row, claim_band in enumerate([WIDE, NARROW, TELEPHONE]):
        for talker, band in enumerate([WIDE, WIDE, WIDE, NARROW, TELEPHONE]):
            band = min(band, claim_band)
            own = switch.estimators_[band].score_samples(parts[band][0])[row, talker]
            assert scores[row, talker] == pytest.approx(own, abs=1e-4)


def test_a_talker_fills_the_bands_that_hold_most_of_their_speech(switch, data):
    X, _ = data
    switch = st.with_talkers(switch, [X[0], *map(narrowed, X[1:4])], [3] * 4)
    wide = switch.estimators_[WIDE].score_samples(X[:1])[0]
    assert np.isclose(switch.score_samples(X[:1])[0], wide).tolist() == [1, 1, 1, 0]


def test_a_talker_is_forgotten_in_whichever_bands_know_them(switch, data):
    X, _ = data
    after = st.with_talkers(switch, [narrowed(X[0])], [-1]).forget(-1).forget(1)
    assert {tuple(part.classes_) for part in after.estimators_} == {(0, 2)}
    assert_allclose(after.score_samples(X), switch.score_samples(X)[:, ::2], atol=1e-5)


def test_upsampled_calls_train_one_band(data):
    X, y = data
    switch = BandwidthSwitch(scorer()).fit([narrowed(u, 16000) for u in X], y)
    assert switch.rates_ == [8000]
    with pytest.raises(ValueError, match=r"utterance 1 is narrow-band.*6000 Hz"):
        switch.score_samples([X[0], narrowed(X[0], 6000)])


def test_only_the_telephone_band_gets_its_parameters(data):
    X, y = data
    changes = {"mfcc__n_cepstra": 5}
    for speech, expected in [
        (X, [5, 20, 20]),
        ([narrowed(u) for u in X], [20]),
        ([(to_telephone if i % 2 else narrowed)(u) for i, u in enumerate(X)], [5]),
    ]:
        switch = BandwidthSwitch(scorer(), telephone_params=changes).fit(speech, y)
        assert [part[0].n_cepstra for part in switch.estimators_] == expected


def test_telephone_parameters_are_named_in_errors_and_left_unchanged(data):
    front_end = st.MFCC()
    changes = {"mfcc": front_end, "mfcc__n_cepstra": 5}
    BandwidthSwitch(scorer(), telephone_params=changes).fit(*data)
    assert front_end.n_cepstra == 20
    for changes in {"harmonics": "drop"}, {1: 2}:
        with pytest.raises(ValueError, match="telephone_params"):
            BandwidthSwitch(scorer(), telephone_params=changes).fit(*data)


class Listener(st.VerificationClassifier):
    heard: ClassVar = []

    def fit(self, X, y):
        self.heard[:] = X, y
        return super().fit(X, y)


def test_other_speeds_are_other_voices_and_degraded_copies_are_not(data):
    inner = make_pipeline(st.MFCC(), Listener(st.GMM(2)))
    AugmentedClassifier(inner, speeds=(0.5,), n_degraded=2, seconds=4).fit(*data)
    X, voices = Listener.heard
    frames = np.bincount(voices, [len(u.data) for u in X])
    assert len(frames) == 6
    assert_allclose(frames[:3] / 3, frames[3:] / 2, rtol=0.03)
    assert (frames[:3] / 3 > 300).all() and (frames[:3] / 3 < 700).all()
    assert len({u.data.tobytes() for u in X}) == len(X)


@pytest.mark.parametrize("inner", [scorer(), BandwidthSwitch(scorer())])
def test_only_the_real_talkers_are_enrolled_or_count_as_background(inner, data):
    X, y = data
    augmented = AugmentedClassifier(inner, seconds=2).fit(X[:8], y[:8])
    assert background_talkers_of(augmented) is None
    assert augmented.partial_fit(X[8:], y[8:]).classes_.tolist() == [0, 1, 2]
    assert augmented.score(X, y) > 0.6
    assert augmented.forget(1).score_samples(X).shape == (12, 2)


def test_background_talkers_are_listed_on_the_outside(data):
    augmented = AugmentedClassifier(scorer(), seconds=2, background_talkers=[1])
    assert augmented.fit(*data).classes_.tolist() == [0, 2]
    with pytest.raises(ValueError, match="not in the estimator inside"):
        AugmentedClassifier(scorer(background_talkers=[1])).fit(*data)
    with pytest.raises(ValueError, match="has no background_talkers"):
        AugmentedClassifier(make_pipeline(st.MFCC(), st.GMM())).fit(*data)


def test_fixed_weights_give_the_weighted_mean(cepstra, speech):
    X, y = cepstra[::20], speech.target[::20]  # too few to hold any out
    systems = [(f"gmm{n}", st.VerificationClassifier(st.GMM(n))) for n in (1, 2)]
    first, second = (clone(s).fit(X, y).score_samples(cepstra) for _, s in systems)
    fusion = st.ScoreFusion(systems, weights=[3, 1]).fit(X, y)
    assert_allclose(fusion.score_samples(cepstra), (3 * first + second) / 4, atol=1e-5)
    for weights in ([1], [0, 0], [2, -1], [1, np.nan]):
        with pytest.raises(ValueError, match="weights"):
            fusion.set_params(weights=weights).fit(X, y)


@pytest.mark.parametrize("weights", [None, [1, 3]])
def test_a_dropped_system_is_as_if_absent(cepstra, speech, weights):
    systems = [(f"gmm{n}", st.VerificationClassifier(st.GMM(n))) for n in (1, 2)]
    alone = st.ScoreFusion(systems[1:], weights=weights and [1])
    fusion = clone(st.ScoreFusion(systems, weights=weights).set_params(gmm1="drop"))
    assert fusion.get_params()["gmm1"] == "drop"
    with pytest.raises(ValueError, match="gmm1 is dropped"):
        fusion.set_params(gmm1__relevance=3)
    X, y = cepstra[::4], speech.target[::4]
    assert_allclose(*(f.fit(X, y).score_samples(X) for f in (fusion, alone)))
    with pytest.raises(ValueError, match="Every system is dropped"):
        fusion.set_params(gmm2="drop").fit(X, y)


def test_few_talkers_each_give_more_speech(data):
    inner, heard = make_pipeline(st.MFCC(), Listener(st.GMM(2))), []
    for options in (
        {"seconds": 2},
        {"seconds": 2, "least_seconds": 15},
        {"seconds": 5},
    ):
        AugmentedClassifier(inner, piece_seconds=1, **options).fit(*data)
        heard.append(len(Listener.heard[0]))
    assert heard[0] < heard[1] == heard[2]
