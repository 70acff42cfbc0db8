"""What the displays share."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Text properties under which a name such as "$x_1$" is drawn as it is written.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def get_axes(ax: "Axes | None") -> "Axes":
    """Return `ax`, or the axes of a new figure."""
    if ax is not None:
        return ax
    try:
        import matplotlib.pyplot as plt
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib: pip install 'sklearn-talker[plot]'."
        ) from error
    return plt.subplots(layout="constrained")[1]


def add_legend(ax: "Axes") -> None:
    """Draw a legend whose labels stay plain text."""
    for text in ax.legend(loc="upper right").get_texts():
        text.set(**PLAIN_TEXT)
