"""Transformers that give one row for each utterance."""

from ._ivector import IVector
from ._neural import NeuralEmbedding
from ._supervector import Supervector

__all__ = [
    "IVector",
    "NeuralEmbedding",
    "Supervector",
]
