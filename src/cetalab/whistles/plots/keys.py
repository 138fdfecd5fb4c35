"""How the figures mark populations and name models."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cetalab import plotting
from cetalab.whistles.wording import abbreviations, joined

type Models = Mapping[str, Sequence[str]]  # as from `model_classes`

# The fifth colour is vermilion, which some readers cannot tell from the third, green.
HATCHES = ["", "", "", "", "///", "...", "xxx", "\\\\\\"]
LABEL_CHARACTERS = 16  # in a line of a model's name
CHARACTER_INCHES = 0.07  # of a tick's label


def fills(classes: Iterable[str]) -> dict[str, dict[str, Any]]:
    """How to fill each class's bars or boxes."""
    colours = plotting.colours(classes).items()
    return {
        name: {"facecolor": colour, "hatch": hatch}
        for (name, colour), hatch in zip(colours, cycle(HATCHES))
    }


def model_label(name: str, models: Models | None) -> str:
    """A model by the populations that it tells apart, if they are known.

    Examples
    --------
    >>> model_label("RF_PM", {"RF_PM": ["Pelagic", "MHI"]})
    'Pelagic and MHI'
    """
    if not models:
        return name
    classes = models[name]
    if len(classes) > 3:
        return "All populations"
    longest = max(len(f"{each} and") for each in classes)
    return fill(joined(classes), max(LABEL_CHARACTERS, longest))


def model_title(name: str, models: Models | None) -> str:
    """The same in short lines, to stand above a narrow panel."""
    return fill(model_label(name, models), LABEL_CHARACTERS)


def room_for(labels: Iterable[object]) -> float:
    """The inches that the longest of them takes."""
    return CHARACTER_INCHES * max(len(str(label)) for label in labels)


def explain_models(drawing: Figure | Axes, models: Models | None) -> None:
    """Say how `model_label` names the models."""
    if not models:
        return
    plotting.explain(drawing, "Each model is named by the populations that it tells apart.")
    plotting.explain(drawing, abbreviations(name for each in models.values() for name in each))
