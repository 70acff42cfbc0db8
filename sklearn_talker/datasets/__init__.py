"""Speech corpora: your own, public ones, and synthetic talkers."""

from ._corpus import load_corpus
from ._fetch import fetch_fsdd, fetch_librispeech
from ._synthetic import make_talkers

__all__ = ["fetch_fsdd", "fetch_librispeech", "load_corpus", "make_talkers"]
