"""Labels that keep clear of each other. Importing this module needs matplotlib."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.text import Text

#: The labels stay between these fractions of the axes' height.
_TOP, _BOTTOM = 0.98, 0.2

#: The room that a label takes beyond its letters, as a share of their height.
_MARGIN = 0.35


class StaggeredLabels(Artist):
    """Move each of `texts` down to the first row in which it touches no other.

    Earlier texts choose first, and one that finds no row is hidden. It is an artist
    that draws nothing, so that it runs after every change of layout, size or zoom.
    """

    def __init__(self, texts: Sequence[Text]) -> None:
        super().__init__()
        self.texts = texts
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        """Place the labels, which are drawn later."""
        frame = self.axes.bbox  # type: ignore[union-attr]
        texts = [text for text in self.texts if text.axes]  # those not removed
        boxes = []
        for text in texts:
            text.set_visible(True)  # or it has no extent
            boxes.append(text.get_window_extent(renderer))
        height = max((box.height for box in boxes), default=1)
        step = (1 + _MARGIN) * height / frame.height
        rows: list[list[tuple[float, float]]] = [
            [] for _ in range(max(1, int((_TOP - _BOTTOM) / step)))
        ]
        for text, box in zip(texts, boxes, strict=True):
            left, right = box.padded(_MARGIN * height / 2).intervalx
            free = (
                number
                for number, row in enumerate(rows)
                if all(right <= start or stop <= left for start, stop in row)
            )
            number = next(free, None) if frame.containsx((left + right) / 2) else None
            text.set_visible(number is not None)
            if number is not None:
                rows[number].append((left, right))
                text.set_y(_TOP - number * step)
