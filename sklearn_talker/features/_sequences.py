"""What the transformers that give a sequence for each utterance share."""

from typing import Self

from sklearn.base import TransformerMixin

from .._core import NONE, one_of


class SequenceTransformerMixin(TransformerMixin):
    """A transformer whose output is no table, and so has no columns to name."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's choice of container, and go on giving sequences.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, default=None
            It takes effect from the first step that gives one row an utterance.

        Returns
        -------
        self : object
            The transformer, unchanged.
        """
        (NONE | one_of("default", "pandas", "polars")).check("transform", transform)
        return self
