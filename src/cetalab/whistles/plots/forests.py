"""Figures of how well the classifiers did."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cetalab import plotting
from cetalab.whistles.classification.paper_forest import SEARCHED_SIZES, best_size
from cetalab.whistles.classification.scores import Outcomes, encounter_scores
from cetalab.whistles.extras.comparisons import recall_table
from cetalab.whistles.plots.encounters import plot_encounter_votes
from cetalab.whistles.plots.keys import Models, explain_models, model_label, model_title, room_for
from cetalab.whistles.wording import abbreviations

BLUE = plotting.COLOURS[1]
CELL_INCHES = 0.4  # of a confusion matrix, to hold a percentage and a count
FIRST_TREE_SHOWN = 21  # the error of fewer trees is so high that it would flatten the rest


def plot_confusions(counts: Mapping[str, pd.DataFrame]) -> Figure:
    """Tables 5 and 6: the `confusion` of each model, by its name."""
    models = {name: list(matrix.index) for name, matrix in counts.items()}
    classes = max(models.values(), key=len)
    side = 0.7 + room_for(classes) + CELL_INCHES * np.clip(len(classes), 3, 8)
    columns = 3 if 3 * side <= plotting.PAGE_WIDTH else 2
    figure, axes = plotting.panels(len(models), columns=columns, height=side + 0.2)
    figure.set_figwidth(side * min(len(models), columns))
    for ax, (name, matrix) in zip(axes, counts.items(), strict=True):
        plotting.plot_confusion(matrix, ax=ax)
        ax.set_title(model_title(name, models), size=8)
        ax.set_anchor("N")
    explain_models(figure, models)
    return figure


def plot_tree_search(
    oob_errors: Sequence[np.ndarray], *, n_trees: int, ax: Axes | None = None
) -> Axes:
    """Out-of-bag error as trees are added, with the size that the paper's search picks."""
    ax = plotting.axes_or_new(ax, size=(plotting.PAGE_WIDTH, 2.5))
    for errors in oob_errors:
        sizes = np.arange(FIRST_TREE_SHOWN, len(errors) + 1)
        ax.plot(sizes, errors[sizes - 1], color="0.5", lw=0.7, label="one iteration's forest")
        best = best_size(errors)
        ax.plot(best, errors[best - 1], "o", color=plotting.COLOURS[4], label="size chosen")
    ax.axvline(n_trees, color=BLUE, ls="--", label=f"{n_trees} trees")
    ax.set(xlabel="Trees", ylabel="Out-of-bag error", xticks=SEARCHED_SIZES, xlim=(0, None))
    plotting.legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    plotting.explain(
        ax,
        "Each grey line is one iteration's forest as it grows: the share of its training whistles "
        "that are misclassified by the trees that did not draw them. The dot is the lowest error "
        "among the ten sizes that the paper searches, and the dashed line the size used without "
        "a search.",
    )
    return ax


def plot_intervals(intervals: pd.DataFrame, *, models: Models | None = None) -> Figure:
    """Accuracy with its 95% interval, beside chance, from `resampled_intervals`.

    Parameters
    ----------
    models
        From `model_classes`, to name each row by its populations.
    """
    names = intervals.index.unique("model")
    figure, axes = plotting.panels(2, columns=2, height=1.1 + 0.42 * len(names), sharey=True)
    for ax, (level, rows) in zip(axes, intervals.groupby("classifying", sort=False), strict=True):
        y = names.get_indexer(rows.index.get_level_values("model"))
        ax.hlines(y, rows["low"], rows["high"], color=BLUE, label="95% interval")
        ax.plot(rows["accuracy"], y, "o", color=BLUE, label="accuracy")
        ax.plot(rows["chance"], y, "k|", ms=10, mew=1.4, label="guessing")
        ax.set_title(level.capitalize())
        ax.set(xlabel="Classified right", xlim=(0, 1.02), ylim=(len(names) - 0.5, -0.5))
        ax.set_yticks(range(len(names)), [model_label(name, models) for name in names])
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.grid(axis="x")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "(a) Single whistles. (b) Whole encounters, by the vote of their whistles. A dot is a "
        "model's accuracy, its line the interval, and the black tick what guessing gets.",
    )
    explain_models(figure, models)
    return figure


def plot_uniform_settings(by_settings: Outcomes) -> Figure | None:
    """The outcomes of `matched_splits`: whistles right by population, and encounters' votes."""
    recalls = recall_table(by_settings)
    if recalls is None:
        return None
    by_class = recalls.filter(regex=" right$")
    classes = [name.removesuffix(" right") for name in by_class]
    shares = np.column_stack([recalls["accuracy"], by_class])
    heights = [0.3 * shares.shape[1], 1]
    figure, (top, bottom) = plotting.panels(
        2, columns=1, height=0.9 + sum(heights) / 2, height_ratios=heights
    )
    y = range(shares.shape[1])
    top.hlines(y, *shares, color="0.6")
    top.plot(shares[0], y, "o", color=BLUE, mfc="w", ms=6, label=recalls.index[0])
    top.plot(shares[1], y, "D", color=BLUE, label=recalls.index[1])
    top.axvline(1 / len(classes), color="k", ls="--", lw=0.9, label="Guessing")
    top.set_yticks(y, ["All whistles", *classes])
    top.set(title="Whistles", xlabel="Classified right", ylim=(len(y) - 0.5, -0.5))
    top.xaxis.set_major_formatter(PercentFormatter(1))
    top.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10]))
    top.margins(x=0.15)
    plotting.legend_above(figure, top)
    plotting.explain(
        figure,
        "(a) The share of held-out whistles that were classified right, in all and by population. "
        "Open circles are for whistles drawn from all rows, diamonds for as many drawn from rows "
        "with the commonest spectrogram settings; a grey line joins the two. The dashed line is "
        "guessing. (b) The votes of whole encounters in the same two runs.",
    )
    plot_encounter_votes(encounter_scores(by_settings), ax=bottom)
    bottom.set_title("Encounters")
    plotting.explain(figure, abbreviations(classes))
    return figure
