"""Removal of the silence in and around speech."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._core import (
    POSITIVE,
    SAMPLE_RATE,
    Utterance,
    atomic,
    check_recordings,
    forget_fit,
    number,
    object_array,
)
from .._kernels import block_variances, steady_ends
from ..io import check_waveform, waveform_rate
from ._sequences import SequenceTransformerMixin
from ._voice_share import voice_shares

_BLOCK_SECONDS = 0.01
_LEAST_KEPT = 4  # one block in so many, however little of a voice is found


class SpeechDetector(SequenceTransformerMixin, BaseEstimator):
    """Cut the quiet stretches out of each waveform, ahead of a front end.

    Levels are measured every 10 ms against the utterance's own peak, so gain, a DC
    offset, padding and the rest of the batch have no effect. Steady noise that fills
    a fifth of the recording is cut too, if it is 10 dB below the peak. A recording that
    is all silence is kept.

    Parameters
    ----------
    threshold : float, default=40
        How far below the peak, in dB, a sound still counts. The peak is the level
        that 50 ms of the recording reach, so one click does not set it.
    margin : float, default=0.02
        Seconds kept on each side of a sound.
    voice_share : float, default=0
        Also cut the moments in which a voice has less than this share of the power, as
        a small built-in network estimates it. At 0.5, most of the music, knocks and
        birdsong between words go. A quarter of what is loud enough always stays.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.

    See Also
    --------
    is_speech : Tells speech from noise and music.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_talker import SpeechDetector
    >>> padded = np.pad(np.cos(np.arange(4000)), 8000)
    >>> SpeechDetector(sample_rate=8000).fit_transform([padded])[0]
    Utterance(shape=(4000,), sample_rate=8000, transcript=None)
    """

    _rules: ClassVar = {
        "threshold": POSITIVE,
        "margin": number(0, 10),
        "voice_share": number(0, 1),
        "sample_rate": SAMPLE_RATE,
    }

    def __init__(
        self,
        threshold: float = 40,
        *,
        margin: float = 0.02,
        voice_share: float = 0,
        sample_rate: float | None = None,
    ) -> None:
        self.threshold = threshold
        self.margin = margin
        self.voice_share = voice_share
        self.sample_rate = sample_rate

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and the input; there is nothing to learn.

        Parameters
        ----------
        X : list of Utterance, path or waveform, or array of shape (n, n_samples)
            The recordings.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The transformer.
        """
        forget_fit(self)
        for position, item in enumerate(check_recordings(X, self, reset=True)):
            waveform_rate(position, item, self.sample_rate)
        return self

    @atomic
    def transform(self, X: Any) -> np.ndarray:
        """Keep the sounding parts of each recording.

        Parameters
        ----------
        X : list of Utterance, path or waveform, or array of shape (n, n_samples)
            The recordings.

        Returns
        -------
        waveforms : ndarray of shape (n,) or (n, n_samples)
            An `Utterance` for each recording. A 2-D `X` from which nothing was cut
            stays a 2-D array.
        """
        items = check_recordings(X, self, reset=False)
        utterances = [
            keep_speech(
                check_waveform(position, item, self.sample_rate),
                self.threshold,
                self.margin,
                self.voice_share,
            )
            for position, item in enumerate(items)
        ]
        if isinstance(items, np.ndarray) and all(
            len(utterance.data) == items.shape[1] for utterance in utterances
        ):
            return np.stack([utterance.data for utterance in utterances])
        return object_array(utterances)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def keep_speech(
    utterance: Utterance, threshold: float, margin: float, voice_share: float = 0
) -> Utterance:
    """Do the work of `SpeechDetector` on one checked waveform."""
    length = round(_BLOCK_SECONDS * (utterance.sample_rate or 0))
    samples = _without_padding(utterance.data, length)
    levels = block_variances(samples, length)
    is_loud = levels >= _least_level(levels, threshold)
    if voice_share:
        sounds = utterance.with_data(_blocks(samples, length, is_loud))
        is_loud[is_loud] = _is_voice(sounds, is_loud.sum(), voice_share)
    if reach := round(margin / _BLOCK_SECONDS):
        is_loud = np.convolve(is_loud, np.ones(2 * reach + 1))[reach:-reach] > 0
    return utterance.with_data(_blocks(samples, length, is_loud))


def _blocks(samples: np.ndarray, length: int, is_kept: np.ndarray) -> np.ndarray:
    """Join some of the blocks. The last takes in the samples that are left over."""
    if is_kept.all():
        return samples
    end, rows = len(is_kept) * length, np.flatnonzero(is_kept)
    blocks, rest = samples[:end].reshape(-1, length), samples[end:]
    size, n_rest = len(rows) * length, len(rest) * is_kept[-1]
    kept = np.empty(size + n_rest, samples.dtype)
    blocks.take(rows, 0, kept[:size].reshape(-1, length), "clip")  # unbuffered
    kept[size:] = rest[:n_rest]
    return kept


def _is_voice(sounds: Utterance, n_blocks: int, least_share: float) -> np.ndarray:
    shares = voice_shares(sounds).voice
    # Each block gets the mean of the three frames that cover it.
    frames = np.linspace(-2, len(shares) + 1, n_blocks + 2)
    shares = np.interp(frames, np.arange(len(shares)), shares)
    shares = (shares[:-2] + shares[1:-1] + shares[2:]) / 3
    return shares >= min(least_share, np.sort(shares)[-1 - n_blocks // _LEAST_KEPT])


def _least_level(levels: np.ndarray, threshold: float) -> float:
    """Return the level that is `threshold` dB down, or just above a steady noise."""
    peak = np.sort(levels)[-min(5, len(levels))]
    least = peak * 10 ** (-threshold / 10)
    # A 50 Hz buzz is steady only over its whole cycle, which takes two blocks.
    cycles = (levels[1:] + levels[:-1]) / 2
    sounding = np.sort(cycles[np.minimum(levels[1:], levels[:-1]) > 0])
    if len(sounding):
        quietest, quiet = sounding[len(sounding) // 20], sounding[len(sounding) // 5]
        if quiet < 2.5 * quietest:  # speech itself never holds one level so long
            return max(least, min(3 * quiet, peak / 10))
    return least


def _without_padding(samples: np.ndarray, shortest: int) -> np.ndarray:
    """Drop digital silence from the ends, so that frames fall where they would have."""
    runs = steady_ends(samples)
    start, stop = (run if run >= shortest else 0 for run in runs)
    inner = samples[start : len(samples) - stop]
    return inner if len(inner) else samples
