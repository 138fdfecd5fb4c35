"""Figures with a place for each encounter."""

import math
from collections.abc import Sequence

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cetalab import plotting
from cetalab.whistles.classification.splits import Split
from cetalab.whistles.extras.inferred_settings import NOT_REVEALED
from cetalab.whistles.plots.keys import Models, explain_models, fills, model_label, room_for
from cetalab.whistles.wording import abbreviations, label_of

EASY_TO_PICTURE = ["FREQQUARTER3", "DURATION", "FREQPOSSLOPEMEAN"]
PALE_BLUE = "#a9cfe8"
ROLES = {"learnt from": PALE_BLUE, "held out": "#f5c26b", "not drawn": "0.93"}
ON_WHITE = {"facecolor": "w", "linewidth": 0, "pad": 1.5}  # for a number on any colour
LINE_CHARACTERS = 60  # that fit across a figure; also the most upright names that do
MOST_COUNTED = 24  # encounters, beyond which a grid's cells are too small for their counts


def plot_encounters(whistles: pd.DataFrame, variables: Sequence[str]) -> Figure:
    """Box plots, by encounter, of three variables that are easy to picture."""
    shown = [name for name in EASY_TO_PICTURE if name in variables] or variables[:3]
    figure, axes = plotting.panels(len(shown), columns=1, height=1.55, sharex=True)
    groups = dict(list(whistles.groupby("encounter")))
    fill_of = fills(whistles["population"].astype("category").cat.categories)
    for ax, variable in zip(axes, shown, strict=True):
        drawn = ax.boxplot(
            [group[variable] for group in groups.values()],
            whis=(5, 95),
            showfliers=False,
            showcaps=False,
            patch_artist=True,
            widths=0.6,
            medianprops={"color": "k"},
            boxprops={"linewidth": 0},
            manage_ticks=False,
        )
        for box, group in zip(drawn["boxes"], groups.values(), strict=True):
            population = group["population"].iloc[0]
            box.set(**fill_of[population], label=population)
        ax.set_title(label_of(variable, with_unit=True))
    _label_encounters(axes[-1], list(groups), start=1)
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each box holds the middle half of one encounter's whistles, and is coloured by its "
        "population. The line across it is the median, and the upright line runs from the 5th to "
        "the 95th percentile.",
    )
    plotting.explain(figure, abbreviations(fill_of))
    return figure


def plot_scheme(
    whistles: pd.DataFrame, split: Split, *, n_variables: int, n_iterations: int
) -> Figure:
    """Figure 1: the steps of an iteration, under the encounters that one split drew."""
    figure, (top, bottom) = plotting.panels(2, columns=1, height=1.45)
    _draw_roles(top, whistles, split)
    steps = [
        "Draw equally many\nencounters from\neach population",
        f"Prune the {n_variables}\nvariables by\ntheir correlation",
        f"Grow a forest on\n{len(split.train):,} whistles\nof some encounters",
        f"Classify the\n{len(split.test):,} whistles\nof the others",
        "Give each held-out\nencounter its\nwhistles' plurality",
    ]
    _draw_loop(bottom, steps, f" {n_iterations} iterations ")
    plotting.explain(
        figure,
        "(a) Each box is an encounter, in the row of its population, and is coloured by its part "
        "in one iteration. (b) The steps of an iteration, from left to right, with the numbers of "
        "that one. The plurality is the population with most votes.",
    )
    plotting.explain(figure, abbreviations(whistles["population"]))
    return figure


def plot_whistle_votes(
    predicted: pd.Series, encounter: pd.Series, *, ax: Axes | None = None
) -> Axes:
    """For each encounter, how many of its whistles `classify` gave to each class."""
    counts = pd.crosstab(encounter, predicted)
    ax = plotting.axes_or_new(ax, size=(5, 1.1 + 0.32 * len(counts)))
    fill_of = fills(predicted.astype("category").cat.categories)
    for name, left in (counts.cumsum(axis=1) - counts).items():
        bars = ax.barh(range(len(counts)), counts[name], left=left, label=name, **fill_of[name])
        numbers = [str(n) if n else "" for n in counts[name]]
        ax.bar_label(bars, numbers, label_type="center", bbox=ON_WHITE)
    ax.set_yticks(range(len(counts)), counts.index)
    ax.invert_yaxis()
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Whistles", ylabel="Encounter")
    plotting.legend(ax, title="Classified as", loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
    plotting.explain(
        ax,
        "Each bar is one encounter. Its parts give the number of whistles that were assigned to "
        "each population, and the longest part wins the vote.",
    )
    plotting.explain(ax, abbreviations(fill_of))
    return ax


def plot_encounter_votes(
    scores: pd.DataFrame, *, models: Models | None = None, ax: Axes | None = None
) -> Axes | None:
    """Table 8 as a grid of times right of times tested, from `encounter_scores`.

    Parameters
    ----------
    models
        From `model_classes`, to name each row by its populations.
    """
    if scores.empty:
        return None
    shares = scores["share"].unstack().sort_index(axis=1)
    n_models, n_encounters = shares.shape
    height = 0.7 + 0.45 * n_models + room_for(shares.columns)
    ax = plotting.axes_or_new(ax, size=(plotting.PAGE_WIDTH, height))
    image = ax.imshow(shares, cmap="Blues", vmin=-0.08, vmax=1, aspect="auto")
    if n_encounters <= MOST_COUNTED:
        for (model, encounter), row in scores.iterrows():
            ax.text(
                shares.columns.get_loc(encounter),
                shares.index.get_loc(model),
                f"{row.right}/{row.tested}",
                ha="center",
                va="center",
                size=min(6.5, 104 / n_encounters),
                color="w" if row.share > 0.6 else "k",
            )
    _label_encounters(ax, list(shares.columns), start=0)
    ax.set_yticks(range(n_models), [model_label(name, models) for name in shares.index])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(
        image, format=PercentFormatter(1), label="Voted right", pad=0.01, aspect=10
    )
    bar.ax.set_ylim(0, 1)
    explanation = "Each column is an encounter, shaded by how often its vote named its population."
    if n_encounters <= MOST_COUNTED:
        explanation += " The numbers are the times right, of the times that it was held out."
    if shares.isna().any(axis=None):
        explanation += " A white cell was not tested."
    plotting.explain(ax, explanation)
    explain_models(ax, models)
    return ax


def plot_settings(counts: pd.DataFrame | None, *, ax: Axes | None = None) -> Axes | None:
    """How many whistles of each encounter were measured with each setting: `settings_table`."""
    if counts is None:
        return None
    ax = plotting.axes_or_new(ax, size=(plotting.PAGE_WIDTH, 2.4 + room_for(counts.index)))
    n_rarer = len(counts.columns.drop(NOT_REVEALED, errors="ignore")) - 1
    palette = [PALE_BLUE, *sns.color_palette("magma", n_rarer)]
    colours = dict(zip(counts, palette, strict=False)) | {NOT_REVEALED: "0.6"}
    for name, bottom in (counts.cumsum(axis=1) - counts).items():
        ax.bar(range(len(counts)), counts[name], bottom=bottom, color=colours[name], label=name)
    _label_encounters(ax, list(counts.index), start=0)
    ax.set_ylabel("Whistles")
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.legend(title="Bin width, hop", loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
    plotting.explain(
        ax,
        "Each bar divides an encounter's whistles by the step in frequency (bin width) and in time "
        "(hop) of the spectrogram on which they were traced. The commonest setting is pale blue.",
    )
    if NOT_REVEALED in counts:
        plotting.explain(ax, "Grey is for whistles whose measurements do not reveal it.")
    return ax


def _draw_roles(ax: Axes, whistles: pd.DataFrame, split: Split) -> None:
    """A row of encounters for each population, coloured by their part in the split."""
    encounter = whistles["encounter"]
    role_of = dict.fromkeys(encounter.iloc[split.train], "learnt from")
    role_of |= dict.fromkeys(encounter.iloc[split.test], "held out")
    rows = {
        population: list(own.drop_duplicates().sort_values())
        for population, own in encounter.groupby(whistles["population"])
    }
    widest = max(map(len, rows.values()))
    for row, names in enumerate(rows.values()):
        for column, name in enumerate(names):
            fill = ROLES[role_of.get(name, "not drawn")]
            ax.add_patch(Rectangle((column, row - 0.42), 0.92, 0.84, facecolor=fill))
            if widest * len(str(name)) <= LINE_CHARACTERS:
                ax.text(column + 0.46, row, name, ha="center", va="center")
    ax.set(xlim=(0, widest), ylim=(len(rows) - 0.5, -0.5), xticks=[])
    ax.set_yticks(range(len(rows)), list(rows))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title("The encounters of one iteration")
    handles = [Patch(facecolor=fill, label=role) for role, fill in ROLES.items()]
    ax.legend(handles=handles, loc="center left", bbox_to_anchor=(1, 0.5))


def _draw_loop(ax: Axes, steps: list[str], on_the_way_back: str) -> None:
    last = len(steps) - 1
    ax.set(xlim=(-0.45, last + 0.45), ylim=(-1.3, 0.8))
    ax.set_axis_off()
    ax.set_title("The steps of every iteration")
    arrow = {"arrowstyle": "-|>", "color": "0.3", "shrinkA": 0, "shrinkB": 0}
    for x, step in enumerate(steps):
        box = Rectangle((x - 0.42, -0.55), 0.84, 1.1, facecolor="w", edgecolor="0.3", lw=0.8)
        ax.add_patch(box)
        ax.text(x, 0, step, ha="center", va="center", size=6.5)
        if x:
            ax.annotate("", (x - 0.42, 0), (x - 0.58, 0), arrowprops=arrow)
    ax.plot([last, last, 0], [-0.55, -0.95, -0.95], color="0.3", lw=1)
    ax.annotate("", (0, -0.55), (0, -0.95), arrowprops=arrow)
    ax.text(last / 2, -0.95, on_the_way_back, ha="center", va="center", backgroundcolor="w")


def _label_encounters(ax: Axes, names: list[str], *, start: int) -> None:
    every = math.ceil(len(names) / LINE_CHARACTERS)
    is_crowded = len(names) * max(len(str(name)) for name in names) > LINE_CHARACTERS
    places = range(start, start + len(names), every)
    ax.set_xticks(places, names[::every], rotation=90 if is_crowded else 0)
    label = "Encounter" if every == 1 else f"Encounter (one in {every} is named)"
    ax.set(xlabel=label, xlim=(start - 0.5, start + len(names) - 0.5))
