"""The figure of a confusion matrix."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cetalab.plotting.captions import explain
from cetalab.plotting.style import axes_or_new


def plot_confusion(counts: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw a confusion matrix (rows true) with row percentages and counts."""
    ax = axes_or_new(ax, size=(3.2, 3))
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    size = float(np.clip(44 / len(counts), 3, 8))
    for (row, column), share in np.ndenumerate(shares):
        text = f"{share:.0%}\n{counts.iat[row, column]:,}"
        colour = "w" if share > 0.6 else "k"
        ax.text(column, row, text, ha="center", va="center", color=colour, size=size)
    is_crowded = len(counts) * max(len(str(name)) for name in counts.columns) > 26
    ax.set_xticks(range(counts.shape[1]), counts.columns, rotation=90 if is_crowded else 0)
    ax.set_yticks(range(len(counts)), counts.index)
    ax.set(xlabel="Predicted", ylabel="True")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    explain(
        ax,
        "Rows are the true classes and columns the predicted ones, so right answers lie on the "
        "diagonal. Each cell gives its percentage of the row above its count, and is darker for "
        "a larger percentage.",
    )
    return ax
