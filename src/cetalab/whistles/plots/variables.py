"""Figures with a row for each variable."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from cetalab import plotting
from cetalab.whistles.classification.distributions import ALPHA
from cetalab.whistles.plots.forests import BLUE
from cetalab.whistles.plots.keys import Models, explain_models, model_title
from cetalab.whistles.wording import abbreviations, label_of

SMALLEST_P = 1e-16  # smaller ones are drawn here


def plot_importance(ranges: pd.DataFrame, *, models: Models | None = None) -> Figure | None:
    """Figure 3: the median and range of each variable's importance, from `importance_ranges`.

    Parameters
    ----------
    models
        From `model_classes`, to name each panel by its populations.
    """
    if ranges.empty:
        return None
    order = ranges["median"].groupby("variable").mean().sort_values().index
    names = ranges.index.unique("model")
    height = 1.1 + 0.17 * len(order)
    figure, axes = plotting.panels(len(names), columns=3, height=height, sharex=True, sharey=True)
    seldom = "median, if seldom in the top ten"
    for ax, model in zip(axes, names, strict=True):
        rows = ranges.loc[model]
        y = order.get_indexer(rows.index)
        median = rows["median"]
        is_often = rows["times_in_top_ten"] >= rows["times_in_top_ten"].max() / 4
        ax.hlines(y, rows["min"], rows["max"], color="0.55", label="range")
        ax.plot(median[is_often], y[is_often], "o", color=BLUE, label="median")
        ax.plot(median[~is_often], y[~is_often], "o", color=BLUE, mfc="w", label=seldom)
        ax.set_yticks(range(len(order)), order.map(label_of), size=7)
        ax.set_title(model_title(model, models), size=8)
        ax.grid(axis="y")
    figure.supxlabel("Mean decrease in accuracy (standard errors)")
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Importance is the accuracy that a forest loses when a variable is shuffled, in standard "
        "errors over its trees. A dot is the median and a line the range, over the iterations in "
        "which the variable was among the ten most important. An open dot marks one that was there "
        "less than a quarter as often as the most frequent.",
    )
    explain_models(figure, models)
    return figure


def plot_ks_tests(tests: pd.DataFrame) -> Figure | None:
    """Figure 4: the p of each of the `ks_tests`, as published and after correction."""
    if tests.empty:
        return None
    order = tests.groupby("variable")["p"].max().sort_values(ascending=False).index
    figure, axes = plotting.panels(2, columns=2, height=1.2 + 0.24 * len(order), sharey=True)
    pairs = tests["pair"].unique()
    # These are pairs, so they do not take the populations' colours.
    colours = dict(zip(pairs, sns.color_palette("magma", len(pairs)), strict=True))
    # Each pair has its own height within a row, so that no mark hides another.
    offsets = dict(zip(pairs, np.linspace(1, -1, len(pairs) + 2)[1:-1] / 2, strict=True))
    titles = {"p": "Uncorrected", "p_bonferroni": f"Corrected for {len(tests)} tests"}
    for ax, (column, title) in zip(axes, titles.items(), strict=True):
        for pair, marker in plotting.markers(pairs).items():
            rows = tests[tests["pair"] == pair]
            x = np.log10(rows[column].clip(SMALLEST_P))
            y = order.get_indexer(rows["variable"]) + offsets[pair]
            ax.plot(x, y, marker, color=colours[pair], mfc="none", mew=1, ms=4, label=pair)
        ax.axvline(np.log10(ALPHA), color="k", ls="--", lw=0.9, label=f"p = {ALPHA}")
        ax.set(title=title, xlabel="log₁₀ p", xlim=(-16.6, 0.6))
        ax.set_xticks([-16, -12, -8, -4, 0], ["≤ −16", "−12", "−8", "−4", "0"])
        ax.set_yticks(range(len(order)), order.map(label_of), size=7)
        for row in range(0, len(order), 2):
            ax.axhspan(row - 0.5, row + 0.5, color="0.94", lw=0, zorder=0)
        ax.set_ylim(-0.5, len(order) - 0.5)
    plotting.legend_above(figure, axes[0])
    plotting.explain(
        figure,
        "Each mark tests one variable between one pair of populations, and is significant if it "
        "lies left of the dashed line. (a) Each p value as it stands. (b) Multiplied by the number "
        "of tests (Bonferroni's correction). A pair has no mark where the variable was pruned "
        "within either population.",
    )
    plotting.explain(figure, abbreviations(name for pair in pairs for name in pair.split(" / ")))
    return figure
