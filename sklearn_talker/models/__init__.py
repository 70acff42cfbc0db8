"""Models of one talker's frames, with `fit` and `score_samples`."""

from ._alignment import Alignment
from ._autoregressive import AutoregressiveHMM
from ._base import Statistics, TalkerModel
from ._cosine import CosineModel
from ._discrete import DiscreteHMM
from ._ergodic import ErgodicHMM
from ._gmm import GMM
from ._subword import SubwordHMM
from ._vq import VQCodebook

__all__ = [
    "GMM",
    "Alignment",
    "AutoregressiveHMM",
    "CosineModel",
    "DiscreteHMM",
    "ErgodicHMM",
    "Statistics",
    "SubwordHMM",
    "TalkerModel",
    "VQCodebook",
]
