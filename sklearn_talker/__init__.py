"""Talker (speaker) verification for scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from ._api import *  # noqa: F403
else:
    # The names load on first use. So the command line gives its help without importing
    # scikit-learn, and can report a failed import as an error and not as a refusal.
    def __getattr__(name: str) -> object:
        if name not in __dir__():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        api = import_module("._api", __name__)
        globals().update({n: getattr(api, n) for n in ["__all__", *api.__all__]})
        return list(globals())
