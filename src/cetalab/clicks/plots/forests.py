"""What a classifier learnt, how it voted, and what it relied on."""

import textwrap
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, ScalarFormatter

from cetalab import plotting
from cetalab.clicks.classification.protocol import VOTES, classes_in
from cetalab.clicks.classification.ratios import bands_named, has_all_bands, ratio_label
from cetalab.clicks.plots.conventions import NARROW_TITLE_WIDTH, TITLE_WIDTH
from cetalab.clicks.plots.ratios import draw_events, label_bands, two_to_draw
from cetalab.forest import Forest

GRID = 80  # points along each ratio at which a classifier is asked
VOTES_TITLE_WIDTH = 40  # characters of its small type that fit above half a page
PALE = 0.18  # the opacity of a background
IMPORTANCES = {
    "permutation_scaled": "Mean decrease in accuracy (standard errors)",
    "gini": "Mean decrease in Gini impurity",
}
IMPORTANCES_EXPLAINED = (
    "(a) The accuracy that a tree loses, on events that it did not draw, when that ratio is "
    "shuffled. (b) How much the splits on that ratio helped to sort the training events. In both, "
    "more means more important."
)


def plot_split(
    classifier: Any, ratios: pd.DataFrame, table: pd.DataFrame, train: np.ndarray, test: np.ndarray
) -> Figure:
    """The events of `one_split`: those that a fitted classifier learnt from, and the others.

    With exactly two ratios, the background has the colour of the class that it would name there.
    """
    figure, axes = plotting.panels(2, columns=2, height=3.1, sharex=True, sharey=True)
    shown = two_to_draw(ratios, table["species"])
    for ax, (role, rows) in zip(
        axes, {"Trained on": train, "Tested on": test}.items(), strict=True
    ):
        draw_events(ax, shown.iloc[rows], table["species"].iloc[rows])
        sites = table["site"].iloc[rows].unique()
        where = f"of {sites[0]}" if len(sites) == 1 else f"of {len(sites)} sites"
        ax.set_title(f"{role} {len(rows):,} events\n{textwrap.fill(where, TITLE_WIDTH)}")
    axes[1].set_ylabel("")
    plotting.explain(
        figure,
        "Each mark is one event, shown by its true class. (a) The events that the classifier "
        "learnt from. (b) Those on which it is tested.",
    )
    if ratios.shape[1] == 2:
        _draw_regions(axes, classifier, ratios.columns)
        plotting.explain(
            figure,
            "The background has the colour of the class that it would name there, so an event on "
            "another class's colour is a mistake.",
        )
    plotting.legend_above(figure, axes[0])
    return figure


def plot_oob_traces(classifiers: Mapping[str, Any]) -> Figure | None:
    """Out-of-bag error as trees are added, overall and by class, if the classifiers are forests."""
    if not all(isinstance(classifier, Forest) for classifier in classifiers.values()):
        return None
    figure, axes = plotting.panels(len(classifiers), columns=3, height=2.3, sharey=True)
    for ax, (name, forest) in zip(axes, classifiers.items(), strict=True):
        n_trees = np.arange(forest.n_estimators) + 1
        overall, *by_class = forest.oob_error_trace_.T
        for number, (species, colour) in enumerate(plotting.colours(forest.classes_).items()):
            line = plotting.LINES[number % 3]  # the fourth is for all classes
            ax.plot(n_trees, by_class[number], line, color=colour, lw=1, label=species)
        ax.plot(n_trees, overall, ":", color="k", lw=1, label="overall")
        ax.set(title=textwrap.fill(name, NARROW_TITLE_WIDTH), xscale="log", xlabel="Trees")
        ax.minorticks_off()  # they take as long to draw as all the rest
        ax.xaxis.set_major_formatter(ScalarFormatter())
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.supylabel("Out-of-bag error")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each panel is one forest. Its lines are the share of events that are named wrongly by the "
        "trees that did not draw them, for each class and overall. A line that keeps jumping "
        "between two levels is one event whose vote is close to a tie.",
    )
    return figure


def plot_votes(votes: pd.DataFrame | None) -> Figure | None:
    """Figures S1 and S2: each event's votes, in a panel for each model and true class."""
    if votes is None:
        return None
    colours = plotting.colours(classes_in(votes))
    groups = [
        (model, species, rows)
        for model, of_model in votes.groupby("model", sort=False)
        for species, rows in of_model.groupby("species")
    ]
    columns = min(len(colours), 3)
    figure, axes = plotting.panels(len(groups), columns=columns, height=1.85, sharey=True)
    for ax, (model, species, rows) in zip(axes, groups, strict=True):
        _draw_votes(ax, rows.sort_values("true_share", ascending=False), species, colours)
        width = VOTES_TITLE_WIDTH if columns < 3 else NARROW_TITLE_WIDTH
        ax.set_title(f"{textwrap.fill(model, width)}\n{species} events", size=8)
    figure.supxlabel("Events, from most to least certain")
    figure.supylabel("Share of the votes")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each panel has the events of one true class, as one classifier judged them. Each column "
        "is an event, filled by the share of the votes for each class, with its true class at the "
        "bottom. The dashed line is half of the votes.",
    )
    return figure


def plot_importance(importance: pd.DataFrame | None) -> Figure | None:
    """`ratio_importance` in each forest, by permutation and by Gini impurity."""
    if importance is None:
        return None
    if has_all_bands(importance.index.unique("ratio")):
        return _importance_of_bands(importance)
    table = importance.rename(index=partial(ratio_label, unit=""), level="ratio").reset_index()
    figure, axes = plotting.panels(2, columns=2, height=1.2 + 0.17 * len(table), sharey=True)
    for ax, (column, label) in zip(axes, IMPORTANCES.items(), strict=True):
        sns.barplot(table, x=column, y="model", hue="ratio", palette="magma", errorbar=None, ax=ax)
        ax.set(xlabel=label, ylabel=None)
    plotting.legend_above(figure, axes[0])
    for ax in axes:
        ax.legend([], []).remove()
    plotting.explain(figure, f"Each forest has a bar for each ratio. {IMPORTANCES_EXPLAINED}")
    return figure


def plot_accuracy_by_draw(by_draw: pd.DataFrame | None) -> Figure | None:
    """From `accuracy_by_draw`: the events wrong, against those that a tree draws of each class."""
    if by_draw is None:
        return None
    groups = by_draw.reset_index().groupby("model", sort=False)
    figure, axes = plotting.panels(len(groups), columns=3, height=2, sharey=True)
    ring: dict[str, Any] = {"ms": 9, "mfc": "none", "color": plotting.COLOURS[4]}
    for ax, (model, rows) in zip(axes, groups, strict=True):
        used = rows[rows["used"]]
        ax.plot(rows["sample_size"], rows["wrong"], "o-", color="0.35", label="size tried")
        ax.plot(used["sample_size"], used["wrong"], "o", label="size in use", **ring)
        ax.set_title(textwrap.fill(model, NARROW_TITLE_WIDTH))
        ax.set(ylim=(-0.3, by_draw["wrong"].max() + 1))
        ax.margins(x=0.1)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    figure.supxlabel("Events of each class that a tree draws")
    figure.supylabel("Events wrong")
    plotting.legend_above(figure, *axes)
    plotting.explain(
        figure,
        "Each panel is one set of training events. Each dot is a forest whose trees draw that many "
        "events of each class, and gives its out-of-bag mistakes. A ring marks the size in use.",
    )
    return figure


def _importance_of_bands(importance: pd.DataFrame) -> Figure:
    figure, axes = plotting.panels(2, columns=2, height=3.1)
    colours = plotting.colours(importance.index.unique("model"))
    markers = plotting.markers(colours)
    for ax, (column, label) in zip(axes, IMPORTANCES.items(), strict=True):
        for model, rows in importance.groupby("model", sort=False):
            bands_khz = bands_named(rows.index.get_level_values("ratio"))
            line = f"{markers[model]}-"
            ax.plot(bands_khz[:-1], rows[column], line, color=colours[model], ms=3, label=model)
        ax.set_ylabel(label)
        label_bands(ax)
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each line is one forest, with a mark for the ratio of each band to the next. "
        f"{IMPORTANCES_EXPLAINED}",
    )
    return figure


def _draw_regions(axes: list[Axes], classifier: Any, names: pd.Index) -> None:
    extent = *axes[0].get_xlim(), *axes[0].get_ylim()
    x, y = np.meshgrid(np.linspace(*extent[:2], GRID), np.linspace(*extent[2:], GRID))
    named = classifier.predict(pd.DataFrame(np.column_stack([x.ravel(), y.ravel()]), columns=names))
    colours = plotting.colours(classifier.classes_)
    numbers = pd.Index(colours).get_indexer(named).reshape(x.shape)
    for name, colour in colours.items():
        axes[0].fill([], [], color=colour, alpha=PALE, lw=0, label=f"named {name}")
    for ax in axes:
        ax.imshow(
            numbers,
            cmap=ListedColormap(list(colours.values())),
            vmin=-0.5,
            vmax=len(colours) - 0.5,
            alpha=PALE,
            extent=extent,
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )


def _draw_votes(ax: Axes, votes: pd.DataFrame, species: str, colours: dict[str, str]) -> None:
    """A column for each event, with the votes for its true class at the bottom."""
    edges = np.arange(len(votes) + 1) + 0.5
    below = np.zeros(len(votes))
    for name in sorted(colours, key=lambda name: name != species):
        above = below + votes[VOTES + name].to_numpy()
        label = f"votes for {name}"
        ax.stairs(above, edges, baseline=below, fill=True, color=colours[name], label=label)
        below = above
    ax.axhline(0.5, color="k", lw=0.7, ls="--", label="half")
    ax.set(xlim=edges[[0, -1]], ylim=(0, 1), yticks=[0, 0.5, 1])
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
