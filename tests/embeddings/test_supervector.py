from copy import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import norm
from sklearn.preprocessing import normalize

from sklearn_talker import Supervector, SupervectorClassifier


@pytest.fixture
def data(rng):
    """Six talkers, whose utterances also shift widely along the first feature."""
    y = np.arange(120) % 6
    shifts = rng.normal(0, 0.5, (6, 16))[y]
    shifts[:, 0] += rng.normal(0, 3, len(y))
    return [
        shift + rng.normal(size=(rng.integers(150, 250), 16)) for shift in shifts
    ], y


@pytest.mark.parametrize(("aligned", "sharpness"), [(None, 1), ([5, 0, 2], 0.5)])
def test_statistics_match_their_definition(data, aligned, sharpness):
    X, y = data
    embedding = Supervector(3, aligned=aligned, sharpness=sharpness).fit(X)
    frames = np.vstack(X[2::6])[:, None]
    deviations = np.sqrt(embedding.covariances_)
    densities = norm.logpdf(frames, embedding.means_, deviations)
    densities = densities[..., aligned or slice(None)].sum(axis=2)
    shares = softmax(sharpness * (densities + np.log(embedding.weights_)), axis=1)
    sums = np.einsum("tg,tgd->gd", shares, (frames - embedding.means_) / deviations)
    expected = np.column_stack([shares.sum(axis=0), sums])
    assert_allclose(embedding.statistics(X, y)[2], expected, rtol=1e-3, atol=0.05)


def test_columns_that_do_not_align_are_measured_under_those_that_do(rng):
    sides = rng.choice([-1, 1], 600)
    frames = rng.normal(sides[:, None] * [12, 2], 2 + sides[:, None] * [0, 1]) + 1e3
    embedding = Supervector(2, aligned=[0]).fit([frames])
    order = embedding.means_[:, 0].argsort()
    for side, gaussian in zip([-1, 1], order, strict=True):
        own = frames[sides == side]
        assert_allclose(embedding.means_[gaussian], own.mean(axis=0), atol=0.01)
        assert_allclose(embedding.covariances_[gaussian], own.var(axis=0), rtol=0.01)
    with pytest.raises(ValueError, match="column 2, but frames have only 2"):
        Supervector(aligned=[0, 2]).fit([frames])


def test_an_exponent_of_one_gives_map_adapted_means(data):
    X, _ = data
    embedding = Supervector(1, relevance=50, exponent=1, power=1).fit(X)
    adapted = (X[0].sum(axis=0) + 50 * embedding.means_) / (len(X[0]) + 50)
    shift = (adapted - embedding.means_) / np.sqrt(embedding.covariances_)
    rows, _ = embedding.embed(embedding.statistics(X[:1], [0]))
    assert_allclose(rows, shift, atol=1e-4)
    assert_allclose(embedding.transform(X[:1]), normalize(shift), atol=1e-4)


def test_one_far_shift_does_not_outweigh_the_others(data):
    X, _ = data
    hummed = [frames + 8 * np.eye(16)[5] for frames in X[:2]]  # of two talkers

    def cosine(**options):
        return np.dot(*Supervector(1, **options).fit(X).transform(hummed))

    assert cosine(power=1) > 0.9 and cosine() < 0.6


def test_labels_teach_it_to_discount_a_nuisance(data):
    X, y = data
    plain = Supervector(1).fit_transform(X)
    compensated = Supervector(1).fit_transform(X, y)
    assert compensated[:, 0].std() < plain[:, 0].std() / 3
    is_same = y[:, None] == y
    assert (compensated @ compensated.T)[is_same].mean() > (plain @ plain.T)[
        is_same
    ].mean() + 0.05


def test_unembed_undoes_embed(data):
    embedding = Supervector(4).fit(*data)
    statistics = embedding.statistics(*data)
    restored = embedding.unembed(*embedding.embed(statistics), statistics[..., 0])
    assert_allclose(restored, statistics, rtol=1e-2, atol=0.5)


def test_a_row_does_not_depend_on_its_batch(data):
    X, y = data
    embedding = Supervector(4).fit(X, y)
    assert_allclose(
        embedding.transform(X[7:8])[0], embedding.transform(X)[7], atol=1e-4
    )


def test_a_talker_is_the_supervector_of_all_their_speech(data):
    X, y = data
    scorer = SupervectorClassifier(Supervector(4)).fit(X[:60], y[:60])
    scorer.partial_fit(X[60:], y[60:])
    talkers = scorer.embedding_.transform([np.vstack(X[t::6]) for t in range(6)])
    expected = scorer.embedding_.transform(X[:9]) @ talkers.T
    assert_allclose(scorer.score_samples(X[:9]), expected, atol=5e-3)


def test_compact_talkers_score_alike_after_many_small_updates(data):
    X, y = data
    exact, compact = (
        SupervectorClassifier(Supervector(32), compact=compact).fit(X[:60], y[:60])
        for compact in (False, True)
    )
    assert compact.supervectors_.nbytes == exact.supervectors_.nbytes / 4
    assert_allclose(compact.score_samples(X), exact.score_samples(X), atol=3e-3)
    for scorer in (exact, compact):
        for frames in X[60::6]:
            scorer.partial_fit([frames], [0])
    assert_allclose(compact.score_samples(X), exact.score_samples(X), atol=0.01)


def test_a_copy_that_shares_its_tables_is_not_changed_by_updates(data):
    X, y = data
    scorer = SupervectorClassifier(Supervector(2)).fit(X, y).partial_fit(X[:1], [7])
    first, before = copy(scorer), scorer.score_samples(X)
    with_eight = first.partial_fit(X[1:2], [8]).score_samples(X)
    copy(scorer).partial_fit(X[2:3], [9]).partial_fit(X[3:4], [7])
    copy(first).partial_fit(X[4:5], [8])
    assert (scorer.score_samples(X) == before).all()
    assert (first.score_samples(X) == with_eight).all()


def test_talkers_come_and_go_without_touching_the_others(data):
    X, y = data
    scorer = SupervectorClassifier(Supervector(1), background_talkers=[0, 5]).fit(X, y)
    before = scorer.score_samples(X)
    assert scorer.classes_.tolist() == [1, 2, 3, 4]
    scorer.partial_fit(X[5::6], [-1] * 20).forget(2)
    assert scorer.classes_.tolist() == [-1, 1, 3, 4]
    assert_allclose(scorer.score_samples(X)[:, 1:], before[:, [0, 2, 3]], atol=1e-5)
    assert set(scorer.predict(X[5::6])) == {-1}
