"""The `background_talkers` parameter, in which a mistyped label enrolls somebody."""

import unicodedata
from typing import Any

import numpy as np

from .._core import NONE, Rule, is_among

#: What the `background_talkers` parameter may be.
TALKERS = NONE | Rule(
    "a list of labels",
    lambda value: hasattr(value, "__len__") and not isinstance(value, str | bytes),
)


def check_background(estimator: Any, y: np.ndarray) -> np.ndarray:
    """Mask the estimator's `background_talkers` in its training labels.

    Every listed label, also those of the estimators inside it, must be in `y`. A clone
    may be fitted on a fold, so it tolerates some absent labels, unless they look like
    misspellings.
    """
    for name, talkers in estimator.get_params().items():
        if name.rpartition("__")[2] == "background_talkers":
            TALKERS.check(name, talkers)
            check_listed(talkers, y, is_fold=estimator._is_clone)
    return is_among(y, getattr(estimator, "background_talkers", None))


def check_listed(talkers: Any, y: np.ndarray, *, is_fold: bool) -> None:
    """Refuse background talkers who match nobody in `y`."""
    if talkers is None:
        return
    listed = [t.item() if isinstance(t, np.generic) else t for t in talkers]
    present = set(y.tolist())
    absent = [talker for talker in listed if talker not in present]
    if not absent:
        return
    if len(absent) == len(listed):
        raise ValueError(
            f"None of the background_talkers, such as {absent[0]!r}, is in y, whose "
            f"labels are like {y[:1].tolist()[0]!r}. Note that cross_val_predict, "
            "voting and stacking renumber the labels."
        )
    enrolled = {_spelling(talker): talker for talker in present.difference(listed)}
    for talker in absent:
        if _spelling(talker) in enrolled:
            raise ValueError(
                f"background_talkers lists {talker!r}, who is not in y. Did you mean "
                f"{enrolled[_spelling(talker)]!r}, who would be enrolled?"
            )
    if not is_fold:
        raise ValueError(
            f"{len(absent)} of the background_talkers, such as {absent[0]!r}, cannot "
            "be found in y. Correct or remove those labels."
        )


def _spelling(label: Any) -> str:
    """Drop a label's type, case, spacing and Unicode form."""
    return "".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
