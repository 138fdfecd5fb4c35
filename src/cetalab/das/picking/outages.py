"""Times within a record at which the whole cable heard nothing, and the files that they cost."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cetalab.das.io.periods import Span
from cetalab.das.io.strain.records import Record, start_s
from cetalab.io.files import Problem

EDGE_S = 0.25  # decimating a record blurs the ends of an outage by less than this
DEAD = "All its channels are missing or stuck"


def find(dead: np.ndarray, n_channels: int, start: float, stop: float) -> pd.DataFrame:
    """From each dead (channel, start, stop), the spans in these limits that all channels share."""
    edges = np.concatenate([dead[:, 1], dead[:, 2]]).clip(start, stop)
    changes = pd.Series(np.repeat([1, -1], len(dead))).groupby(edges).sum()
    at = changes.index.to_numpy(float)
    begins = np.flatnonzero(changes.cumsum() == n_channels)
    return pd.DataFrame({"start": at[begins], "stop": at[begins + 1]})


def joined(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The outages of consecutive windows, with those that run from one into the next as one."""
    spans = pd.concat(parts, ignore_index=True)
    number = (spans["start"] != spans["stop"].shift()).cumsum()
    return spans.groupby(number).agg({"start": "min", "stop": "max"})


def by_channel(spells: pd.DataFrame) -> pd.DataFrame:
    """Each channel's dead ``seconds``, and its ``spans_s`` with those that touch made one."""
    spells = spells.sort_values(["distance_m", "from_s"], ignore_index=True)
    reached_s = spells.groupby("distance_m")["to_s"].cummax()
    is_first = ~(spells["from_s"] <= reached_s.groupby(spells["distance_m"]).shift())
    spans = spells.groupby(["distance_m", is_first.cumsum()]).agg({"from_s": "min", "to_s": "max"})
    pairs = pd.Series(spans.to_numpy().round(6).tolist(), spans.index, object)
    seconds = spells["revived_s"] - spells["died_s"]
    dead = seconds.groupby(spells["distance_m"]).sum().round(6).to_frame("seconds")
    return dead.assign(spans_s=pairs.groupby("distance_m").agg(list))


def count_before(time_s: pd.Series, outages: pd.DataFrame) -> np.ndarray:
    return np.searchsorted(outages["start"], time_s)


def problems_of(
    records: Sequence[Record],
    unusable: Sequence[str],
    outages: Mapping[int, pd.DataFrame],
    failures: Sequence[Problem],
    period: Span,
) -> list[Problem]:
    """A row for each file of the period that was not picked throughout.

    One with nothing left is skipped. For each record, ``unusable`` says why it was not picked, or
    ``outages`` has its silent seconds.
    """
    held_s: dict[str, float] = defaultdict(float)
    lost_s: dict[str, float] = defaultdict(float)
    causes = {failure.file: failure.what for failure in failures}
    for number, record in enumerate(records):
        offset_s = start_s(records, number)
        for piece, *span_s in record.spans_s():
            from_s, to_s = np.clip(span_s, period.from_s - offset_s, period.to_s - offset_s)
            if from_s == to_s:
                continue
            name = str(piece.path or f"record {number}")
            held_s[name] += to_s - from_s
            if unusable[number]:
                lost_s[name] += to_s - from_s
                causes[name] = unusable[number]
            elif len(outages[number]):
                inside = outages[number].to_numpy().clip(from_s, to_s)
                lost_s[name] += float(np.ptp(inside, axis=1).sum())
    problems = []
    for name, seconds in held_s.items():
        if name in causes or lost_s[name] >= EDGE_S:
            what = causes.get(name, f"{DEAD} for {lost_s[name]:.1f} of its {seconds:.1f} s.")
            is_all_lost = lost_s[name] > seconds - 2 * EDGE_S
            action = "skipped" if is_all_lost else "treated as a gap"
            problems.append(Problem(name, what, action, round(lost_s[name], 3)))
    return problems
