"""The best known recipe, from audio to decisions."""

from ._recipe import make_recipe
from ._storage import locked
from ._verifier import TalkerVerifier

__all__ = ["TalkerVerifier", "locked", "make_recipe"]
