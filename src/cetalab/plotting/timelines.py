"""The figure of when each site, encounter or tag recorded."""

import matplotlib.dates
import numpy as np
from matplotlib.axes import Axes

from cetalab import plotting
from cetalab.io.inventory import RECORDER, UNDATED, UTC, Inventory

MOST_ROWS = 40  # of a timeline
CLOCKS = {UTC: "UTC", RECORDER: "the recorder's clock"}


def plot_timeline(inventory: Inventory, *, ax: Axes | None = None) -> Axes:
    """When each group recorded, with a mark on each file that has a problem."""
    stretches = inventory.stretches().query("clock != @UNDATED")
    names = stretches.index.unique()
    shown = names[:MOST_ROWS]
    ax = plotting.axes_or_new(ax, size=(plotting.PAGE_WIDTH, 0.9 + 0.17 * len(shown)))
    stretches = stretches.loc[shown]
    starts, ends = (matplotlib.dates.date2num(stretches[edge]) for edge in ("start", "end"))
    rows = shown.get_indexer(stretches.index)
    colour = plotting.COLOURS[1]
    ax.hlines(rows, starts, ends, colour, lw=7, label="recorded")
    ax.plot(starts, rows, "|", color=colour, ms=7)  # which keeps a short stretch in sight
    plotting.explain(
        ax,
        f"Each row is one {inventory.group}. Blue bars are the times at which it was recorded, and "
        "a recording that is too short for a bar shows as a thin line.",
    )
    table = inventory.table[inventory.table[inventory.group].isin(shown)].query("clock != @UNDATED")
    troubled = table[table["path"].isin({problem.file for problem in inventory.problems})]
    if len(troubled):
        at = shown.get_indexer(troubled[inventory.group])
        ax.plot(troubled["start"], at, "x", color=plotting.COLOURS[4], label="file with a problem")
        plotting.explain(ax, "A cross marks the start of a file that has a problem.")
    plotting.legend(ax, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, ncols=2)
    ax.xaxis_date()
    ax.set_yticks(np.arange(len(shown)), list(map(str, shown)))
    clocks = " or ".join(CLOCKS[clock] for clock in sorted(set(stretches["clock"])))
    # What is left out goes under the axis, since the key takes the room beside the title.
    below = [f"Time ({clocks})"]
    if len(names) > len(shown):
        below.append(f"Only the first {len(shown)} of {len(names)} are drawn.")
    if n_undated := (inventory.table["clock"] == UNDATED).sum():
        below.append(f"{n_undated} undated file(s) are not drawn.")
    ax.set(ylim=(len(shown) - 0.4, -0.6), xlabel="\n".join(below))
    ax.set_title(f"Recorded time by {inventory.group}")
    return ax
