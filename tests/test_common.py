"""scikit-learn's own checks on every public estimator, and rules for the package.

To add an estimator, list a small instance in `ESTIMATORS`. If it refuses a 2-D `X`,
wrap it in `adapted`, with a function that turns the rows of a table into its input.
"""

import ast
import os
import shutil
import subprocess
import sys
from functools import wraps
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_array
from sklearn.utils.estimator_checks import parametrize_with_checks

import sklearn_talker as st

PACKAGE = Path(st.__file__).parent
TAKE_X = ["fit", "partial_fit", "transform", "score_samples"]


def as_frames(table):
    """Let each row be an utterance of four equal frames."""
    return np.repeat(table[:, None], 4, axis=1)


def as_lags(table):
    """Let each row be four frames of its own autocorrelation."""
    table = table.astype(float)
    width = table.shape[1]
    lags = [(table[:, k:] * table[:, : width - k]).sum(axis=1) for k in range(width)]
    return as_frames(np.column_stack(lags))


def as_sounds(table):
    """Let each row be an 80 ms chord, with a note in its own band for each column."""
    bands = np.arange(table.shape[1]) + (1 + np.tanh(table.astype(float) / 2)) / 2
    times = np.arange(640 + table.shape[1])
    notes = np.sin(bands[..., None] / table.shape[1] * 2.5 * times)
    return np.where(
        np.isfinite(bands + table).all(axis=1)[:, None], notes.sum(axis=1), np.nan
    )


def adapted(estimator, reshape=as_frames):
    """Return `estimator` as a subclass whose methods first `reshape` a 2-D `X`."""
    base = type(estimator)

    def reshaping(method):
        @wraps(method)
        def call(self, X, *args, **kwargs):
            if getattr(X, "ndim", 2) != 3:  # or else another method has reshaped it
                X = reshape(check_array(X, ensure_all_finite=False))
            return method(self, X, *args, **kwargs)

        return call

    name = f"Adapted{base.__name__}"
    methods = {m: reshaping(getattr(base, m)) for m in TAKE_X if hasattr(base, m)}
    # Pickle will look for the class here.
    methods |= {"__module__": __name__, "makes_sounds": reshape is as_sounds}
    globals()[name] = type(name, (base,), methods)
    return globals()[name](**estimator.get_params(deep=False))


AUDIO_SCORER = make_pipeline(st.MFCC(), st.VerificationClassifier(st.GMM(1)))

ESTIMATORS = [
    st.LPCCepstrum(sample_rate=8000),
    st.MFCC(sample_rate=8000),
    st.FilterBank(8, sample_rate=8000),
    st.Autocorrelation(sample_rate=8000),
    st.SpeechDetector(sample_rate=8000),
    st.FrameUnion([("mel", st.MFCC(sample_rate=8000))]),
    st.FuzzyQuantizer(2),
    st.CepstralNormalizer("corpus", scale=True),
    adapted(st.CepstralNormalizer(prior_seconds=1)),
    adapted(st.Deltas()),
    st.Supervector(2),
    st.IVector(2, n_mixtures=2),
    st.GMM(2),
    st.VQCodebook(2),
    st.CosineModel(),
    adapted(st.ErgodicHMM(2, 1)),
    adapted(st.DiscreteHMM(2)),
    adapted(st.AutoregressiveHMM(2, 1), as_lags),
    adapted(st.SubwordHMM(n_units=2, n_states=1, n_mixtures=1)),
    st.VerificationClassifier(st.GMM(1)),
    st.CosineClassifier(),
    st.PLDAClassifier(),
    st.SupervectorClassifier(st.Supervector(2)),
    st.CohortNormalizer(st.VerificationClassifier(st.GMM(1))),
    st.ScoreCalibrator(st.VerificationClassifier(st.GMM(1))),
    st.ScoreFusion([("gmm", st.VerificationClassifier(st.GMM(1)))]),
    adapted(st.BandwidthSwitch(AUDIO_SCORER, sample_rate=8000), as_sounds),
    adapted(
        st.AugmentedClassifier(
            AUDIO_SCORER, speeds=(0.98,), n_degraded=0, sample_rate=8000
        ),
        as_sounds,
    ),
    adapted(st.TalkerVerifier(sample_rate=8000), as_sounds),
]


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_check(estimator, check):
    if getattr(estimator, "makes_sounds", False) and "n_features_in" in repr(check):
        # The sounds are longer than the rows, which can be taken for waveforms too.
        estimator = type(estimator).__base__(**estimator.get_params(deep=False))
    check(estimator)


@pytest.mark.parametrize(
    "kind",
    [
        value
        for value in (getattr(st, name) for name in st.__all__)
        if isinstance(value, type) and issubclass(value, BaseEstimator)
        if value is not st.NeuralEmbedding  # its own tests check it, with a network
    ],
)
def test_every_public_estimator_is_checked(kind):
    assert any(isinstance(estimator, kind) for estimator in ESTIMATORS)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
def test_an_invalid_parameter_is_named(estimator, rng):
    X, y = rng.random((20, 3)), np.arange(20) % 2
    # scikit-learn words the errors for two of these, and a lexicon is read if needed.
    exempt = {"random_state", "cv", "lexicon"}
    for name in estimator.get_params(deep=False).keys() - exempt:
        with pytest.raises(ValueError, match=f"{name} must be"):
            clone(estimator).set_params(**{name: object()}).fit(X, y)


def test_nothing_private_is_imported_from_scikit_learn():
    imported = {
        f"{getattr(node, 'module', None) or ''}.{alias.name}".lstrip(".")
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    from_sklearn = {name for name in imported if name.startswith("sklearn.")}
    assert "sklearn.base.BaseEstimator" in from_sklearn
    assert not {name for name in from_sklearn if "._" in name}


#: From the bottom. A folder may import only from the layers before its own.
LAYERS = [
    {"_kernels"},
    {"_core"},
    {"io"},
    {"datasets", "features"},
    {"models"},
    {"embeddings"},
    {"scoring"},
    {"decisions", "evaluation"},
    {"_cli"},
]


def imports_of(path):
    """Yield each imported name of the package, as the parts after its own name."""
    here = path.relative_to(PACKAGE.parent).parts
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None)
            start = [*here[: -level if level else 0], *filter(None, [module])]
            for alias in node.names:
                top, *parts = ".".join([*start, alias.name]).split(".")
                if top == PACKAGE.name and parts != ["__version__"]:
                    yield parts


def test_folders_import_one_way_and_only_what_is_exported():
    height = {folder: i for i, layer in enumerate(LAYERS) for folder in layer}
    assert height.keys() == {p.parent.name for p in PACKAGE.glob("*/__init__.py")}
    crossings = [
        (path, parts)
        for path in PACKAGE.glob("*/*.py")
        for parts in imports_of(path)
        if parts[0] != path.parent.name
    ]
    assert len(crossings) > 100
    for path, (folder, *names) in crossings:
        assert height[folder] < height[path.parent.name], path
        exported = import_module(f"{PACKAGE.name}.{folder}").__all__
        assert not names or ".".join(names) in exported, path


def test_kernels_run_where_no_cache_folder_is_writable(tmp_path):
    copy = tmp_path / PACKAGE.name
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops even the superuser.
    blocked = copy / "_kernels" / "__pycache__"
    blocked.touch()
    folders = ["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME", "LOCALAPPDATA"]
    script = """
import sklearn_talker as st
print(st.__file__, st.Deltas(3).fit_transform([[[0.0], [2.0]]])[0].data[0])
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | dict.fromkeys(folders, str(blocked)),
        text=True,
    )
    assert output.strip() == f"{copy / '__init__.py'} [0. 1.]"
