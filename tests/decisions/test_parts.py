"""The verifier around other scorers and networks, and inside scikit-learn."""

import io
import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sklearn_talker as st
from sklearn_talker import GMM, MFCC, TalkerVerifier, VerificationClassifier
from sklearn_talker.datasets import make_talkers

LEXICON = make_talkers(1, 1).lexicon


def subword(**options):
    model = st.SubwordHMM(n_states=2, n_mixtures=1, **options)
    return make_pipeline(st.LPCCepstrum(), st.Deltas(), VerificationClassifier(model))


def gmm(*steps, wrapper=lambda scorer: scorer):
    front_end = st.LPCCepstrum(), *steps
    return make_pipeline(*front_end, wrapper(VerificationClassifier(GMM(8))))


def small_recipe():
    recipe = st.make_recipe()
    sizes = {name: 16 for name in recipe.get_params() if name.endswith("n_mixtures")}
    return recipe.set_params(scorer__speeds=(), scorer__seconds=6, **sizes)


SCORERS = {
    "acoustic units": subword(n_units=4),
    "phones": subword(units="phone", lexicon=LEXICON, text_dependent=True),
    "i-vector": make_pipeline(
        MFCC(), st.IVector(10, n_mixtures=8), st.PLDAClassifier()
    ),
    "cohort": gmm(wrapper=st.CohortNormalizer),
    "calibrator": gmm(wrapper=st.ScoreCalibrator),
    "fusion": st.ScoreFusion([("gmm", gmm()), ("hmm", subword(n_units=2))]),
    "recipe": small_recipe(),
}


def reloaded(verifier, **options):
    verifier.save(file := io.BytesIO())
    return TalkerVerifier.load(io.BytesIO(file.getvalue()), **options)


@pytest.mark.parametrize("name", SCORERS)
def test_any_scorer_gets_thresholds_enrollment_and_a_file(name, calls):
    verifier = TalkerVerifier(estimator=SCORERS[name], false_accept_rate=0.1)
    verifier.fit(calls.X, calls.y)
    assert not hasattr(SCORERS[name], "classes_")
    assert verifier.verify(calls.claims, calls.claimed).mean() > 0.5
    assert verifier.verify(calls.claims, np.roll(calls.claimed, 4)).mean() <= 0.2

    loaded, X = reloaded(verifier), calls.newcomer
    assert repr(loaded) == repr(verifier)
    for each in (verifier, loaded):
        each.enroll(X[:4], 7).enroll(X[4:7], 7).forget(0)
    assert loaded.classes_.tolist() == list(range(1, 8))
    scores = verifier.score_samples(X[7:])
    others = loaded.score_samples(calls.claims[::2])[:, -1]
    assert scores[:, -1].mean() > others.mean() + others.std()
    assert_allclose(loaded.score_samples(X[7:]), scores, atol=1e-9)
    assert_allclose(np.linalg.norm(loaded.transform(X[:2]), axis=1), 1, atol=1e-5)
    assert np.isfinite(loaded.score_pairs(X[:2], calls.claims[:2])).all()

    if name == "cohort":
        with pytest.raises(ValueError, match="CohortNormalizer"):
            verifier.export_talker(7)
    else:
        loaded.forget(7).import_talker(verifier.export_talker(7))
        assert_allclose(loaded.score_samples(X[7:]), scores, atol=1e-4)


def test_a_foreign_step_works_but_is_not_saved(calls, tmp_path):
    scorer = gmm(FunctionTransformer(lambda X: X))
    verifier = TalkerVerifier(estimator=scorer).fit(calls.X, calls.y)
    assert verifier.score(calls.claims, calls.claimed) > 0.5
    with pytest.raises(ValueError, match=r"FunctionTransformer without pickle.*joblib"):
        verifier.save(tmp_path / "v.talker")
    assert not any(file.stat().st_size for file in tmp_path.iterdir())


@pytest.mark.parametrize(
    "scorer",
    [
        make_pipeline(MFCC(), GMM(2)),
        make_pipeline(MFCC(), VerificationClassifier(GMM(2), background_talkers=[0])),
    ],
)
def test_an_estimator_that_does_not_score_everyone_is_refused(scorer, calls):
    with pytest.raises(ValueError, match="against every talker"):
        TalkerVerifier(estimator=scorer).fit(calls.X[:12], calls.y[:12])


def test_talker_models_need_some_voices_to_describe_another(calls):
    verifier = TalkerVerifier(estimator=gmm()).fit(calls.X[:6], calls.y[:6])
    with pytest.raises(ValueError, match="at least 3"):
        verifier.transform(calls.X[:1])


def test_a_search_tunes_the_recipe(calls):
    recipe = small_recipe()
    grid = {"scorer__n_degraded": [0, 1]}
    cv = st.TalkerSplit(2)
    search = GridSearchCV(recipe, grid, scoring=st.eer_scorer, cv=cv, refit=False)
    scores = search.fit(calls.X, calls.y).cv_results_["mean_test_score"]
    assert scores.min() > -0.35 and scores[0] != scores[1]


def test_a_search_tunes_the_scorer_inside_a_verifier(calls):
    verifier = TalkerVerifier(estimator=gmm(), background_talkers=[5, 6])
    grid = {"estimator__verificationclassifier__estimator__n_mixtures": [1, 8]}
    search = GridSearchCV(verifier, grid, scoring=st.eer_scorer, cv=st.TalkerSplit(2))
    scores = search.fit(calls.X, calls.y).cv_results_["mean_test_score"]
    assert scores.min() > -0.45 and scores[0] != scores[1]
    assert search.best_estimator_.classes_.tolist() == list(range(5))


def test_a_search_can_be_the_estimator(calls):
    grid = {"lpccepstrum__n_cepstra": [10]}
    search = GridSearchCV(gmm(), grid, scoring=st.eer_scorer, cv=2)
    verifier = TalkerVerifier(estimator=search).fit(calls.X, calls.y)
    assert verifier.score(calls.claims, calls.claimed) > 0.5
    assert 7 in verifier.enroll(calls.newcomer, 7).classes_


def test_a_pickle_is_the_verifier_and_a_clone_is_blank(verifier, voices):
    twin = pickle.loads(pickle.dumps(verifier))
    scores = verifier.score_samples(voices.claims)
    assert_array_equal(twin.score_samples(voices.claims), scores)
    assert len(twin.forget(voices.enrolled[0]).classes_) < len(verifier.classes_)
    with pytest.raises(NotFittedError, match="fit or, given an embedding, enroll"):
        clone(verifier).verify(voices.claims, voices.claimed)


def test_a_fit_on_few_talkers_uses_the_network_alone(untrained, say):
    enrolled = clone(untrained).enroll(say(0, "hum"), 0)
    untrained.fit(say(0, "hum"), [0] * 6)
    claims = say(0, "hum")[:2] + say(1, "hum")[:2]
    assert_allclose(untrained.score_samples(claims), enrolled.score_samples(claims))
    assert untrained.verify(claims, 0).tolist() == [True, True, False, False]


def test_a_fit_on_enough_talkers_fuses_the_two(network, say):
    X, y = [u for t in range(7) for u in say(t)[:4]], np.repeat(range(7), 4)
    claims = [say(talker)[5] for talker in range(7)]
    both = TalkerVerifier(estimator=gmm(), embedding=network, embedding_weight=0.6)
    both.fit(X, y)
    scores = both.score_samples(claims)
    assert both.verify(claims, list(range(7))).mean() > 0.5
    assert both.transform(claims).shape == (7, 256)
    for change in [
        {"estimator": subword(n_units=2)},
        {"embedding__seed": 1},
        {"embedding_weight": 0},
    ]:
        other = clone(both).set_params(**change).fit(X, y).score_samples(claims)
        assert np.corrcoef(scores.ravel(), other.ravel())[0, 1] < 0.999


def test_an_embedding_set_or_removed_later_is_refused(untrained, verifier, say):
    verifier.set_params(embedding=untrained.embedding)
    untrained.enroll(say(0), "ada").set_params(embedding=None)
    for each in (verifier, untrained):
        with pytest.raises(ValueError, match="set or removed"):
            each.score_samples(say(0))


def test_a_talker_from_another_network_is_refused(untrained, say):
    data = untrained.enroll(say(0), "ada").export_talker("ada")
    assert clone(untrained).import_talker(data).classes_.tolist() == ["ada"]
    with pytest.raises(ValueError, match="another network"):
        clone(untrained).set_params(embedding__seed=1).import_talker(data)


def test_a_talker_from_other_settings_is_refused(calls):
    def fit(**options):
        scorer = st.SupervectorClassifier(st.Supervector(4, **options))
        verifier = TalkerVerifier(estimator=make_pipeline(MFCC(), scorer))
        return verifier.fit(calls.X[:12], calls.y[:12])

    data = fit().export_talker(0)
    fit().import_talker(data)
    with pytest.raises(ValueError, match="other training"):
        fit(exponent=0.1).import_talker(data)


def test_a_file_refuses_an_embedding_that_was_trained_otherwise(calls):
    first, second = (
        FrozenEstimator(make_pipeline(MFCC(), st.Supervector(8)).fit(X))
        for X in (calls.X[:20], calls.X[20:])
    )
    verifier = TalkerVerifier(embedding=first).enroll(calls.newcomer[:1], "ada")
    scores = verifier.score_samples(calls.claims)
    for loaded in (reloaded(verifier), reloaded(verifier, embedding=first)):
        assert_array_equal(loaded.score_samples(calls.claims), scores)
    with pytest.raises(ValueError, match="another network"):
        reloaded(verifier, embedding=second)


def test_a_file_follows_its_network_and_refuses_another(shared, tmp_path):
    pytest.importorskip("onnxruntime")
    model = tmp_path / "first.onnx"
    shutil.copy(shared / "models" / "campplus.onnx", model)
    corpus = st.datasets.load_corpus(shared / "corpora" / "sentences", decode=False)
    paths = corpus.data[corpus.role == "enroll"]
    talkers = corpus.target[corpus.role == "enroll"]
    own, other = (st.load_audio(paths[i], end=3) for i in (0, -1))
    assert talkers[0] != talkers[-1]
    claims = [st.load_audio(paths[0], start=0.5, end=3.5), other]

    verifier = TalkerVerifier(embedding=st.NeuralEmbedding(model)).enroll([own], "ada")
    assert verifier.verify(claims, "ada").tolist() == [True, False]
    verifier.save(tmp_path / "v.talker")
    moved = st.NeuralEmbedding(model.rename(tmp_path / "moved.onnx"))
    loaded = TalkerVerifier.load(tmp_path / "v.talker", embedding=moved)
    assert loaded.compare([own, own], claims).tolist() == [True, False]

    model.write_bytes(moved.model.read_bytes() + b"\x32\x01x")  # adds a doc string
    for embedding in (None, st.NeuralEmbedding(model)):
        with pytest.raises(ValueError, match="another network"):
            TalkerVerifier.load(tmp_path / "v.talker", embedding=embedding)
