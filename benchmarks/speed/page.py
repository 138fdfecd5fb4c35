"""The results as Markdown tables and a chart."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from cetalab import plotting

OURS = "cetalab"
READING = "reading"
FUNCTIONS = "Functions"
FIRST = "First notebook"
# What a first notebook may take: this many times its functions, and these seconds more.
ALLOWED_TIMES = 1.3
ALLOWED_S = 6


def functions(results: pd.DataFrame) -> str:
    rows = []
    for (stage, size), case in results.groupby(["stage", "input"], sort=False):
        seconds = case.pivot(index="entrant", columns="cores", values="seconds")
        ratios = seconds / seconds.loc[OURS]
        memory = case.groupby("entrant")["peak_mb"].max()
        peers = [
            f"{name} {' / '.join(map(_figure, ratios.loc[name].dropna())) or 'not run'}"
            + f" (and {_figure(memory[name])} MB)" * pd.notna(memory[name])
            for name in case["entrant"].unique()
            if name not in (OURS, READING)
        ]
        rows.append(
            {
                "Stage": stage,
                "Input": size,
                "Seconds": " / ".join(map(_figure, seconds.loc[OURS])),
                "Gain from 2 cores": _figure(seconds.at[OURS, 1] / seconds.loc[OURS].get(2, pd.NA)),
                "MB": _figure(memory[OURS]),
                "Peer ÷ ours": "; ".join(peers),
                "Ours ÷ reading": _figure(1 / ratios[1].get(READING, pd.NA)),
            }
        )
    return _markdown(pd.DataFrame(rows))


def interfaces(results: pd.DataFrame) -> str:
    table = results.assign(cell=_cells(results)).pivot_table(
        "cell", ["stage", "input"], "entrant", "first", sort=False
    )
    functions_s = results[results["entrant"] == FUNCTIONS].set_index(["stage", "input"])["seconds"]
    aim = (ALLOWED_TIMES * functions_s + ALLOWED_S).map(_figure) + " s"
    table.insert(table.columns.get_loc(FIRST) + 1, "Its aim", aim)
    return _markdown(table.rename_axis(["Study", "Input"]).reset_index())


def commands(results: pd.DataFrame) -> str:
    return _markdown(pd.DataFrame({"Command": results["stage"], "Takes": _cells(results)}))


def save_chart(results: pd.DataFrame, path: Path) -> None:
    """The fastest real peer of each case, on the most cores that it was timed on."""
    case = ["stage", "input"]
    results = results[results["cores"] == results.groupby(case)["cores"].transform("max")]
    ours = results[results["entrant"] == OURS].set_index(case)["seconds"]
    peers = results[~results["entrant"].str.match(f"{OURS}|{READING}|plain")].dropna(
        subset="seconds"
    )
    fastest = peers.loc[peers.groupby(case, sort=False)["seconds"].idxmin()].set_index(case)
    ratio = fastest["seconds"] / ours[fastest.index]
    plotting.use_style()
    figure, ax = plt.subplots(figsize=(1.3 * plotting.PAGE_WIDTH, 0.8 + 0.22 * len(ratio)))
    # What an input says in brackets is left to the table.
    names = [f"{stage}: {size.partition(' (')[0]}" for stage, size in ratio.index]
    bars = ax.barh(names, ratio - 1, left=1, color=plotting.COLOURS[1])
    ax.bar_label(bars, ratio.map(_figure) + "× " + fastest["entrant"], padding=3, size=7)
    ax.axvline(2, color="0.6", lw=0.6, ls=":", zorder=0)
    ax.set(xscale="log", xlim=(min(1, ratio.min() / 40), 20 * ratio.max()), yinverted=True)
    ax.set_xlabel("Times as fast as the fastest peer")
    ax.xaxis.set_major_formatter("{x:g}")
    figure.savefig(path, dpi=150, metadata={"Software": None})


def _cells(results: pd.DataFrame) -> pd.Series:
    memory = results["peak_mb"].map(lambda mb: f", {mb / 1000:.2f} GB" if mb > 100 else "")
    return results["seconds"].map(_figure) + " s" + memory


def _figure(value: float) -> str:
    """Two significant digits, or the whole number."""
    return "" if pd.isna(value) else f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def _markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
