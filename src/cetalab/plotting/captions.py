"""What lets a figure stand alone in print: a letter on each panel, and a caption."""

import re
from itertools import count
from string import ascii_lowercase

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def explain(drawing: Figure | Axes, text: str) -> None:
    """Say what each panel and mark of a figure shows. ``run.figure`` adds it to the caption.

    It is kept beside the code that draws, so that the two change together. Panels are (a), (b)
    and so on, in reading order.
    """
    figure = drawing.get_figure(root=True)
    assert figure is not None
    if text not in (earlier := explanation(figure)):
        figure.set_label(f"{earlier} {text}".strip())


def explanation(figure: Figure) -> str:
    """All that `explain` has said of it."""
    return str(figure.get_label())


def letter_panels(figure: Figure, letters: str | None = None) -> None:
    """Begin each panel's title with its letter, unless there is only one panel.

    ``letters`` are those of a paper whose figure has other panels too. Without them, panels that
    are lettered already stay as they are.
    """
    panels = _in_reading_order(figure)
    if letters is None and (len(panels) < 2 or any(map(_is_lettered, panels))):
        return
    for ax, letter in zip(panels, letters or map(_letter, count()), strict=False):
        if ax.get_title("left"):
            title = ax._left_title  # type: ignore[attr-defined]  # set_title would reset its font
            title.set_text(f"({letter}) {title.get_text()}")
        else:
            ax.set_title(f"({letter})", loc="left")


def _is_lettered(ax: Axes) -> bool:
    return bool(re.match(r"\([a-z]+\)", ax.get_title("left")))


def _in_reading_order(figure: Figure) -> list[Axes]:
    """Without colour bars, keys on axes of their own, and second scales of one panel."""
    by_corner: dict[tuple[float, float], Axes] = {}
    for ax in figure.axes:
        place = ax.get_subplotspec()
        if place is None or hasattr(ax, "_colorbar") or not (ax.axison or ax.has_data()):
            continue
        box = place.get_position(figure)
        by_corner.setdefault((-round(box.y1, 2), round(box.x0, 3)), ax)
    return [by_corner[corner] for corner in sorted(by_corner)]


def _letter(number: int) -> str:
    n_rounds, place = divmod(number, len(ascii_lowercase))
    return ascii_lowercase[place] * (n_rounds + 1)
