"""Probabilistic linear discriminant analysis (PLDA) of embeddings."""

from typing import Any, ClassVar, Self

import numpy as np
import scipy.linalg
from sklearn.utils.validation import check_is_fitted

from .._core import POSITIVE, atomic, check_labels, forget_fit, integer, is_among
from ._background import TALKERS, check_background
from ._rows import RowScorer, check_rows, make_room, sum_by_talker, unit_rows


class PLDAClassifier(RowScorer):
    """Score embeddings by the likelihood ratio of a two-covariance model.

    Rows are centred, projected by linear discriminant analysis (LDA) and scaled to
    unit length. Each is then modelled as a talker's Gaussian mean plus Gaussian noise.
    The ratio is exact under that model for any number of enrollment recordings.

    It needs at least two talkers to train, and pays off with hundreds who have several
    recordings each. It also runs on fewer rows than features.

    Parameters
    ----------
    n_components : int, default=200
        The most dimensions that LDA keeps.
    shrinkage : float, default=1.0
        How hard each covariance is drawn towards a multiple of the identity, counted
        in imagined rows for each dimension. Its effect fades as the data grow. Try
        more if each training talker's recordings come from one day.
    background_talkers : list, default=None
        Labels in `y` that train the model and are not enrolled. A label that matches
        nobody is an error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_talkers,)
        The enrolled talkers, sorted.
    mean_ : ndarray of shape (n_features,)
        The mean training row.
    scalings_ : ndarray of shape (n_features, n_dimensions)
        The LDA projection.
    center_ : ndarray of shape (n_dimensions,)
        The mean training row after length normalisation.
    basis_ : ndarray of shape (n_dimensions, n_dimensions)
        Takes normalised rows, less `center_`, to the model's space. There the
        covariance within a talker is the identity, and that between them is diagonal.
    between_variances_ : ndarray of shape (n_dimensions,)
        That diagonal.
    sums_ : ndarray of shape (n_talkers, n_dimensions)
        The sum of each talker's rows in the model's space.
    counts_ : ndarray of shape (n_talkers,)
        The number of those rows.
    n_features_in_ : int
        The width of a row.

    See Also
    --------
    CosineClassifier : Needs no training.
    IVector : The embedding that PLDA usually follows.
    ScoreCalibrator : Corrects the ratios where speech does not follow the model.

    Notes
    -----
    The covariances are estimated in closed form, from the scatter of rows about their
    talker's mean and that of the means. A talker with one recording adds only to the
    second.

    References
    ----------
    S. Ioffe, "Probabilistic linear discriminant analysis", ECCV, 2006.

    N. Brümmer and E. de Villiers, "The speaker partitioning problem", Odyssey, 2010.

    D. Garcia-Romero and C. Y. Espy-Wilson, "Analysis of i-vector length normalization
    in speaker recognition systems", Interspeech, 2011.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import PLDAClassifier
    >>> rng = np.random.RandomState(0)
    >>> y = np.arange(30).repeat(4)
    >>> X = rng.normal(size=(30, 10))[y] + rng.normal(0, 0.3, size=(120, 10))
    >>> plda = PLDAClassifier(background_talkers=range(2, 30)).fit(X[1:], y[1:])
    >>> plda.score_samples(X[:1]) > 0
    array([[ True, False]])
    """

    _per_talker = ("sums_", "counts_")
    _rules: ClassVar = {
        "n_components": integer(),
        "shrinkage": POSITIVE,
        "background_talkers": TALKERS,
    }

    def __init__(
        self,
        n_components: int = 200,
        *,
        shrinkage: float = 1.0,
        background_talkers: Any = None,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.background_talkers = background_talkers

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Train the model on all the talkers, and enroll those outside the background.

        Parameters
        ----------
        X : array-like of shape (n_utterances, n_features)
            An embedding of each utterance.
        y : array-like of shape (n_utterances,)
            Who spoke each.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        forget_fit(self)
        X = check_rows(self, X, reset=True)
        y = check_labels(y, len(X))
        check_background(self, y)
        if (y == y[0]).all():
            raise ValueError(
                "PLDA learns how talkers differ, but y has only 1 class. Add "
                "background talkers, or use CosineClassifier."
            )
        if (X[0] == X).all():
            raise ValueError("PLDA can learn nothing from rows that are all the same.")
        self.mean_ = X.mean(axis=0, dtype=float)
        directions, _ = _discriminants(X - self.mean_, y, self.shrinkage)
        self.scalings_ = directions[:, : self.n_components].copy()
        rows = self._normalize(X)
        self.center_ = rows.mean(axis=0)
        self.basis_, self.between_variances_ = _discriminants(
            rows - self.center_, y, self.shrinkage
        )
        self.classes_ = y[:0].copy()
        self.sums_, self.counts_ = np.empty((0, self.basis_.shape[1])), np.empty(0)
        self._enroll(X, y)
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Update known talkers and add new ones.

        The first call is a `fit`. After it the model stays as it is, so other talkers'
        scores do not change.

        Parameters
        ----------
        X : array-like of shape (n_utterances, n_features)
            An embedding of each new utterance.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        classes : None
            Ignored: a talker joins `classes_` with their first utterance.

        Returns
        -------
        self : object
            The updated classifier.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y)
        X = check_rows(self, X, reset=False)
        self._enroll(X, check_labels(y, len(X)))
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """Score each utterance against each talker.

        Parameters
        ----------
        X : array-like of shape (n_utterances, n_features)
            An embedding of each utterance.

        Returns
        -------
        ratios : ndarray of shape (n_utterances, n_talkers)
            Natural-log likelihood ratios of that talker against a stranger.
        """
        check_is_fitted(self)
        rows = self._project(check_rows(self, X, reset=False))
        prior = self.between_variances_
        posterior = prior / (1 + self.counts_[:, None] * prior)
        own = _log_densities(rows, posterior * self.sums_, 1 + posterior)
        return own - _log_densities(rows, np.zeros((1, len(prior))), 1 + prior[None])

    def _normalize(self, X: np.ndarray) -> np.ndarray:
        return unit_rows((X - self.mean_) @ self.scalings_)

    def _project(self, X: np.ndarray) -> np.ndarray:
        return (self._normalize(X) - self.center_) @ self.basis_

    def _enroll(self, X: np.ndarray, y: np.ndarray) -> None:
        kept = ~is_among(y, self.background_talkers)
        rows, y = self._project(X[kept]), y[kept]
        classes, sums, counts = make_room(self.classes_, y, self.sums_, self.counts_)
        places, n_added, added = sum_by_talker(classes, y, rows, np.ones(len(y)))
        sums[places] += added
        counts[places] += n_added
        self.classes_, self.sums_, self.counts_ = classes, sums, counts


def _discriminants(
    rows: np.ndarray, y: np.ndarray, shrinkage: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return directions for centred rows, best first, and the variance between talkers.

    Along each, the variance within a talker is 1.
    """
    n_rows, width = rows.shape
    if width > n_rows:  # work in the span of the rows, where covariances are small
        span = scipy.linalg.orth(rows.T)
        directions, variances = _discriminants(rows @ span, y, shrinkage)
        return span @ directions, variances
    talkers, owners = np.unique(y, return_inverse=True)
    _, counts, sums = sum_by_talker(talkers, y, rows, np.ones(n_rows))
    means = sums / counts[:, None]
    # Until the data say otherwise, half of the variance is within talkers.
    guess = np.mean(rows**2) / 2
    within = _covariance(rows - means[owners], n_rows - len(talkers), guess, shrinkage)
    of_means = _covariance(means, len(talkers) - 1, guess, shrinkage)
    ratios, directions = scipy.linalg.eigh(of_means, within)
    # A talker's observed mean also holds 1 / count of the noise.
    variances = np.maximum(ratios - np.mean(1 / counts), 0)
    return directions[:, ::-1], variances[::-1]


def _covariance(
    offsets: np.ndarray, n_free: int, guess: float, shrinkage: float
) -> np.ndarray:
    """Estimate a covariance of full rank from offsets with `n_free` free rows."""
    scatter, width = offsets.T @ offsets, offsets.shape[1]
    level = (np.trace(scatter) / width + guess) / (n_free + 1)
    n_imagined = shrinkage * width
    return (scatter + n_imagined * level * np.eye(width)) / (n_free + n_imagined)


def _log_densities(
    rows: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """Score rows under diagonal Gaussians, up to a constant: (n_rows, n_gaussians)."""
    offsets = np.sum(means**2 / variances + np.log(variances), axis=1)
    return rows @ (means / variances).T - (rows**2 @ (1 / variances).T + offsets) / 2
