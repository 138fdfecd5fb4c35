"""Set each published value beside ours, and judge it by a tolerance fixed before the run.

The claims are in ``data/claims/NOTEBOOK.csv``; ``data/README.md`` explains its columns.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cetalab.notebook.packaged import ROOT

COLUMNS = ["claim", "source", "published", "ours", "tolerance", "verdict", "note", "group"]
VERDICTS = ["reproduced", "differs", "not checked"]
MAIN = "main result"
RESULTS = [MAIN, "result"]
# What is counted apart, since agreeing with a file or on a number of rows is no replication.
COUNTED = {
    "Results of the paper": RESULTS,
    "Counts of its data": ["count"],
    "Values in the authors' files": ["authors' files"],
}
GROUPS = [group for groups in COUNTED.values() for group in groups]
NOT_PUBLISHED = {"simulated": "Simulated data.", "own": "Your own data, not the authors'."}
NOT_RECOGNISED = "Some of your data is the authors', but this run could not compute this from it."
CHANGED = "Run with changed or quick parameters"
UNEXPECTED = "Outside the tolerance in this run, for no known reason; try another seed."


@dataclass(frozen=True)
class OverSeeds:
    """A result that depends on the seed: its value under each."""

    values: Collection[Any]


@dataclass(frozen=True)
class Supplied:
    """A result on data that the user supplied and that we recognise as the authors'."""

    value: Any


def read_claims(notebook: str) -> pd.DataFrame:
    """The published values that a notebook checks; none for one of the user's own."""
    path = ROOT / "data" / "claims" / f"{notebook}.csv"
    if not path.is_file():
        return pd.DataFrame(columns=["claim"])
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8")


def judge(
    claims: pd.DataFrame,
    ours: Mapping[str, Any],
    *,
    kind: str,
    changed: Collection[str],
    unlike_the_paper: Collection[str] = (),
) -> pd.DataFrame:
    """Return the scorecard for results keyed like the claims, with the main results first.

    Only the published data earns verdicts, and only for claims that rest on no parameter in
    ``changed`` and need none in ``unlike_the_paper``. Results from other data are not shown, so
    that none can pass for a reproduction.
    """
    has_supplied = any(isinstance(value, Supplied) for value in ours.values())
    rows = []
    for claim in claims.itertuples():
        shown = ""
        verdict = "not checked"
        unsettled = _why_unsettled(claim, changed, unlike_the_paper)
        value = ours.get(claim.key)
        if kind != "published" and not isinstance(value, Supplied):
            note = NOT_RECOGNISED if has_supplied else NOT_PUBLISHED[kind]
        elif value is None:
            note = _changed(claim, changed) or claim.note or "This run did not compute it."
        else:
            shown, agrees = _compare(claim, value.value if isinstance(value, Supplied) else value)
            if unsettled or not claim.tolerance:
                note = unsettled or claim.note
            elif agrees:
                verdict = "reproduced"
                note = claim.note
            else:
                verdict = "differs"
                note = claim.why_differs or UNEXPECTED
        judged = [shown, _rule(claim), verdict, note]
        rows.append([claim.claim, claim.source, claim.published, *judged, claim.group])
    rows.sort(key=lambda row: GROUPS.index(row[-1]))
    return pd.DataFrame(rows, columns=COLUMNS)


def sums(rows: Sequence[Mapping[Any, str]]) -> list[str]:
    """A sentence for each kind of published value among a scorecard's rows.

    Examples
    --------
    >>> sums([{"group": "count", "verdict": "differs"}])
    ['Counts of its data: 0 reproduced, 1 differing, 0 not checked.']
    """
    sentences = []
    for name, groups in COUNTED.items():
        counts = Counter(row["verdict"] for row in rows if row["group"] in groups)
        if counts:
            agreeing, differing, unchecked = (counts[verdict] for verdict in VERDICTS)
            sentences.append(
                f"{name}: {agreeing} reproduced, {differing} differing, {unchecked} not checked."
            )
    return sentences


def totals(scorecard: pd.DataFrame) -> dict[str, int]:
    return {verdict: int((scorecard["verdict"] == verdict).sum()) for verdict in VERDICTS}


def _why_unsettled(claim: Any, changed: Collection[str], unlike_the_paper: Collection[str]) -> str:
    if names := [name for name in claim.needs_papers.split() if name in unlike_the_paper]:
        return f"Judged only with the paper's {', '.join(names)}; run with --paper."
    return _changed(claim, changed)


def _changed(claim: Any, changed: Collection[str]) -> str:
    names = [name for name in claim.rests_on.split() if name in changed]
    return f"{CHANGED}: {', '.join(names)}." if names else ""


def _rule(claim: Any) -> str:
    rule = {"": "", "0": "exact"}.get(claim.tolerance, f"±{claim.tolerance}")
    return f"{rule}, in {claim.seed_percent}% of seeds or more" if claim.seed_percent else rule


def _compare(claim: Any, value: Any) -> tuple[str, bool]:
    """Our value as text, and whether it agrees with the published one."""
    if isinstance(value, OverSeeds):
        results = pd.DataFrame([_compare(claim, each) for each in value.values])
        counts = results[0].value_counts()
        shown = "; ".join(f"{text} in {n}" for text, n in counts.head(3).items())
        return f"{shown} of {len(results)} seeds", 100 * results[1].mean() >= int(
            claim.seed_percent
        )
    if isinstance(value, str):
        return value, value == claim.published
    is_limit = claim.published.startswith("at most ")
    is_range = " to " in claim.published
    printed = claim.published.removeprefix("at most ").replace(" to ", " ").split()
    numbers = np.atleast_1d(np.asarray(value, float))
    decimals = max(len(text.partition(".")[2]) for text in printed)
    decimals += not all(number.is_integer() for number in numbers)
    shown = (" to " if is_range else " ").join(f"{number:.{decimals}f}" for number in numbers)
    if len(numbers) != len(printed):
        return shown, False
    excess = numbers - np.array(printed, float)
    if is_limit:  # a tolerance would move the limit
        return shown, bool(np.all(excess <= 0))
    return shown, bool(np.all(np.abs(excess) <= float(claim.tolerance or 0) + 1e-9))
