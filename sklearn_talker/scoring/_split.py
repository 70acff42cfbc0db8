"""Cross-validation with impostors whom the models have never heard."""

from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state

from .._core import (
    FLAG,
    Rule,
    check_labels,
    check_rules,
    integer,
    is_among,
    number,
    rows_by_talker,
)
from ._background import TALKERS, check_listed


class TalkerSplit(BaseCrossValidator):
    """Split each talker's utterances, and hold some talkers out as impostors.

    In each split, an enrolled talker gives one fold of their utterances to the test
    side and the rest to training. Talkers take turns as impostors, who are only
    tested. Both sides keep the order of `X`.

    Given `groups`, folds are made of whole recording days. Talkers who have the same
    days hold out the same ones, and a talker with fewer days than splits holds a day
    out more than once.

    Parameters
    ----------
    n_splits : int, default=5
        The number of splits, at least 2.
    impostor_share : float, default=0.25
        The share of talkers held out of each split, not counting the background. Any
        share above 0 holds out at least one.
    background_talkers : collection, default=None
        Talkers who are always in training and never tested, whatever their days. A
        label that matches nobody is an error.
    shuffle : bool, default=False
        Deal talkers, and utterances or days, at random rather than in order.
    random_state : int, RandomState or None, default=None
        Seeds the shuffle.

    See Also
    --------
    eer_scorer : Scores the splits, with the held-out talkers as impostors.
    sklearn.model_selection.StratifiedKFold : Splits with no unheard impostors.

    Examples
    --------
    >>> from sklearn_talker import TalkerSplit
    >>> y = ["ada", "ada", "bob", "bob", "eve", "eve", "zed"]
    >>> cv = TalkerSplit(n_splits=2, background_talkers=["zed"])
    >>> for train, test in cv.split(y, y):
    ...     print(train, test)
    [3 5 6] [0 1 2 4]
    [0 4 6] [1 2 3 5]
    """

    # Receive `groups` under metadata routing without being asked, as GroupKFold does.
    __metadata_request__split: ClassVar = {"groups": True}

    _rules: ClassVar = {
        "n_splits": integer(2),
        "impostor_share": Rule(
            "a number in [0, 1)", lambda v: number().allows(v) and v < 1
        ),
        "background_talkers": TALKERS,
        "shuffle": FLAG,
    }

    #: Whether `clone` made it, in which case it may split a fold of an outer split.
    _is_clone = False

    def __init__(
        self,
        n_splits: int = 5,
        *,
        impostor_share: float = 0.25,
        background_talkers: Collection | None = None,
        shuffle: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        if random_state is not None and not shuffle:
            raise ValueError("random_state has no effect unless shuffle=True.")
        self.n_splits = n_splits
        self.impostor_share = impostor_share
        self.background_talkers = background_talkers
        self.shuffle = shuffle
        self.random_state = random_state
        check_rules(self)

    def __sklearn_clone__(self) -> Self:
        twin = deepcopy(self)
        twin._is_clone = True
        return twin

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits.

        Parameters
        ----------
        X, y, groups : object
            Ignored.

        Returns
        -------
        int
            `n_splits`.
        """
        return self.n_splits

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Generate the rows of each split.

        Parameters
        ----------
        X : sequence of length n_utterances
            The utterances, which are only counted.
        y : array-like of shape (n_utterances,)
            Who spoke each.
        groups : array-like of shape (n_utterances,), default=None
            The recording day of each. Talkers may share labels or have their own.

        Yields
        ------
        train, test : ndarray of int
            Rows of `X`, in rising order.
        """
        y = check_labels(y, len(X))
        check_listed(self.background_talkers, y, is_fold=self._is_clone)
        rng = check_random_state(self.random_state)
        days = _number_days(y, groups)
        is_background = is_among(y, self.background_talkers)
        rows = rows_by_talker(y)
        talkers = [talker for talker in rows if not is_background[rows[talker][0]]]
        n_impostors = self._count_impostors(len(talkers))
        if self.shuffle:
            days = rng.permutation(days.max() + 1)[days]
            talkers = [talkers[i] for i in rng.permutation(len(talkers))]

        unit = "utterances" if groups is None else "recording days"
        held_out = self._hold_out(days, {t: rows[t] for t in talkers}, unit)
        for split, is_held_out in enumerate(held_out):
            turn = range(split * n_impostors, (split + 1) * n_impostors)
            is_impostor = is_among(y, [talkers[i % len(talkers)] for i in turn])
            train = ~(is_held_out | is_impostor | is_background)
            # Impostors also speak on every day on which no one was enrolled.
            test = is_held_out | is_impostor & ~np.isin(days, days[train])
            yield np.flatnonzero(train | is_background), np.flatnonzero(test)

    def _count_impostors(self, n_talkers: int) -> int:
        if n_talkers < 2:
            raise ValueError(
                "Impostor trials need at least 2 talkers outside background_talkers, "
                f"got {n_talkers}."
            )
        share = self.impostor_share
        n_impostors = max(1, round(share * n_talkers)) if share else 0
        if n_impostors == n_talkers:
            raise ValueError(
                f"impostor_share={share} leaves none of the {n_talkers} talkers to "
                "enroll. Lower it."
            )
        return n_impostors

    def _hold_out(
        self, days: np.ndarray, rows: dict[Any, list[int]], unit: str
    ) -> np.ndarray:
        """Mask each talker's test fold, with shape (n_splits, n_utterances)."""
        held_out = np.zeros((self.n_splits, len(days)), dtype=bool)
        splits = np.arange(self.n_splits)[:, None]
        most_folds = 0
        for talker, own_rows in rows.items():
            own_days, rank = np.unique(days[own_rows], return_inverse=True)
            if len(own_days) < 2:
                raise ValueError(
                    f"Talker {talker!r} needs at least 2 {unit}, to be on both sides "
                    "of a split. Remove them, or list them in background_talkers."
                )
            n_folds = min(self.n_splits, len(own_days))
            held_out[:, own_rows] = rank * n_folds // len(own_days) == splits % n_folds
            most_folds = max(most_folds, n_folds)
        if most_folds < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits}, but no talker has more than {most_folds} "
                f"{unit}. Lower it."
            )
        return held_out


def _number_days(y: np.ndarray, groups: ArrayLike | None) -> np.ndarray:
    """Turn day labels into integers. Without labels, each utterance has its own."""
    if groups is None:
        return np.arange(len(y))
    if np.ndim(groups) != 1:
        raise ValueError(f"groups must be 1-D, got shape {np.shape(groups)}.")
    check_consistent_length(y, groups)
    return np.unique(groups, return_inverse=True)[1]
