"""What is wrong with the text of a figure, once it is laid out."""

import math
import re
from itertools import combinations

from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D


def drawn_texts(figure):
    """Each with its outline, in pixels."""
    found, draw = [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            found.append((text.get_text(), _outline(text, renderer)))

    Text.draw = record
    try:
        figure.canvas.draw()
    finally:
        Text.draw = draw
    return found


def _outline(text, renderer):
    box, angle = text.get_window_extent(renderer), text.get_rotation()
    sine, cosine = abs(math.sin(math.radians(angle))), abs(math.cos(math.radians(angle)))
    width, height = (
        (a * cosine - b * sine) / (cosine**2 - sine**2) - 1.5 for a, b in (box.size, box.size[::-1])
    )
    place = Affine2D().translate(-0.5, -0.5).scale(width, height).rotate_deg(angle)
    return Path.unit_rectangle().transformed(place.translate(*box.get_points().mean(axis=0)))


def faults(figure):
    texts, page = drawn_texts(figure), figure.bbox
    return [
        *(f"raw: {text!r}" for text, _ in texts if re.search(r"[a-z]_[a-z]|[a-z]{2}\.[a-z]{2}", text)),
        *(f"clipped: {text!r}" for text, own in texts if page.count_contains(own.vertices) < len(own)),
        *(
            f"overlapping: {one!r} and {other!r}"
            for (one, first), (other, second) in combinations(texts, 2)
            # Edges that lie on one line may count as crossing, however far apart they are.
            if first.get_extents().overlaps(second.get_extents()) and first.intersects_path(second)
        ),
    ]
