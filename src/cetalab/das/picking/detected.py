"""What `detect` found, with the results of its windows put on one clock."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cetalab.compute.batch import Results
from cetalab.das.io.periods import ALWAYS, Span, picks_in_period
from cetalab.das.io.stored_picks import StoredPicks, store
from cetalab.das.io.strain.records import Record, start_s
from cetalab.das.picking import outages
from cetalab.io.files import Problem
from cetalab.io.pieces import sizes


@dataclass(frozen=True, eq=False)
class Detection:
    """What `detect` found. It unpacks into its ``picks``, ``dead`` and ``problems``."""

    with_edges: StoredPicks
    dead: pd.DataFrame
    problems: list[Problem]
    period: Span = ALWAYS

    @property
    def stored(self) -> StoredPicks:
        """The picks of the period, which stay on disk."""
        return picks_in_period(self.with_edges, self.period)

    @cached_property
    def picks(self) -> pd.DataFrame:
        """The same, all in memory."""
        return self.stored.read().reset_index(drop=True)

    def __iter__(self) -> Iterator[Any]:
        return iter([self.picks, self.dead, self.problems])

    def remarks(self) -> list[str]:
        """A sentence on the dead channels, if there are any."""
        if self.dead.empty:
            return []
        n_dead = len(self.dead)
        return [f"{n_dead} channel(s) were dead for a time; tables/dead_channels.csv lists them."]


def outages_by_record(results: Results) -> dict[int, pd.DataFrame]:
    """In seconds from each record's own start."""
    by_window = defaultdict(list)
    for part, spans in results.pieces("outages"):
        by_window[part.labels["record"]].append(spans)
    return {number: outages.joined(spans) for number, spans in sorted(by_window.items())}


def picks_on_one_clock(
    records: Sequence[Record], results: Results, silences: Mapping[int, pd.DataFrame], kept: Span
) -> StoredPicks:
    """In seconds from the first record, with the outages and ends of records that precede each."""
    n_earlier = {}
    n_gaps = 0
    for number, spans in silences.items():
        n_earlier[number] = n_gaps
        n_gaps += len(spans) + 1

    def of_windows() -> Iterator[pd.DataFrame]:
        for part, picks in results.pieces("picks"):
            number = part.labels["record"]
            n_within = outages.count_before(picks["time_s"], silences[number])
            timed = picks.assign(
                time_s=picks["time_s"] + start_s(records, number),
                record=number,
                gaps_before=n_earlier[number] + n_within,
            )
            yield picks_in_period(timed, kept)

    return store(sizes.gathered(of_windows()))


def dead_channels(records: Sequence[Record], results: Results, period: Span) -> pd.DataFrame:
    """Those of the period, in seconds from the first record."""
    spells = results.table("dead")
    offsets_s = spells["record"].map({n: start_s(records, n) for n in spells["record"].unique()})
    for edge in ("died_s", "revived_s", "from_s", "to_s"):
        spells[edge] = (spells[edge] + offsets_s).astype(float).clip(*period)
    return outages.by_channel(spells[spells["to_s"] > spells["from_s"]])
