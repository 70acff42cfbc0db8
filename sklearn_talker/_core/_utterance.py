"""The sample type: one utterance."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

#: Rows per second of frames that do not state their rate.
DEFAULT_FRAME_RATE = 100.0


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Utterance:
    """One stretch of speech, as a waveform or as frames.

    Parameters
    ----------
    data : array-like of shape (n_samples,) or (n_frames, n_features)
        A mono waveform, or one row of features per frame.
    sample_rate : float, default=None
        Rows of `data` per second. A waveform without a rate needs the estimator's
        `sample_rate`; frames without one count as 100 a second.
    transcript : str, default=None
        The words spoken. Transformers carry it forward.
    source : str, default=None
        Where the speech came from, such as a path. Error messages quote it.
    start : float, default=0.0
        Where it begins in its source, in seconds. Transformers carry it forward.

    See Also
    --------
    load_audio : Reads one from a file.
    AudioFile : An utterance that is not yet decoded.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import Utterance
    >>> Utterance(np.zeros(4000), sample_rate=8000, transcript="four two")
    Utterance(shape=(4000,), sample_rate=8000, transcript='four two')
    """

    data: np.ndarray
    _: KW_ONLY
    sample_rate: float | None = None
    transcript: str | None = None
    source: str | None = None
    start: float = 0.0

    def __post_init__(self) -> None:
        if not hasattr(self.data, "tocsr"):  # codeword memberships stay sparse
            object.__setattr__(self, "data", np.asarray(self.data))
        if self.data.ndim not in (1, 2):
            raise ValueError(
                "An utterance holds a waveform (1-D) or frames (2-D), got data of "
                f"shape {self.data.shape}. To read a file, use load_audio(path)."
            )
        rate = self.sample_rate
        if rate is not None and (isinstance(rate, str) or not 0 < rate < np.inf):
            raise ValueError(f"sample_rate must be a positive number, got {rate!r}.")
        check_transcript(self.transcript)

    def with_data(
        self, data: np.ndarray, sample_rate: float | None = None
    ) -> "Utterance":
        """Return the same utterance in another form, as a transformer does.

        Parameters
        ----------
        data : array-like of shape (n_samples,) or (n_frames, n_features)
            The new waveform or frames.
        sample_rate : float, default=None
            Rows of `data` per second, if that has changed.

        Returns
        -------
        utterance : Utterance
            A copy with the same transcript, source and start.
        """
        return Utterance(
            data,
            sample_rate=sample_rate or self.sample_rate,
            transcript=self.transcript,
            source=self.source,
            start=self.start,
        )

    def __repr__(self) -> str:
        return (
            f"Utterance(shape={self.data.shape}, sample_rate={self.sample_rate}, "
            f"transcript={self.transcript!r})"
        )


def check_transcript(transcript: object) -> None:
    """Refuse what is neither text nor None."""
    if not isinstance(transcript, str | None):
        raise ValueError(f"transcript must be a string of words, got {transcript!r}.")
