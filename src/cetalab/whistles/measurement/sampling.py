"""Take each encounter's sample of whistles, spread evenly over its time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cetalab.errors import InputError
from cetalab.io.files import Problem
from cetalab.notebook.source import Source
from cetalab.whistles.io.periods import seconds_in_period


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Which whistles are kept for the classifier.

    Attributes
    ----------
    whistles_per_encounter
        At most this many. The paper takes 150.
    increments_per_whistle
        The paper cuts an encounter into 100 increments to take its 150.
    min_quality
        The share of a trace that must lie on a clear ridge. This stands in for the analyst's eye.
    """

    whistles_per_encounter: int = 150
    increments_per_whistle: float = 2 / 3
    min_quality: float = 0.6
    seed: int = 0

    def __post_init__(self) -> None:
        if self.whistles_per_encounter < 1:
            raise InputError(
                f"whistles_per_encounter must be 1 or more, not {self.whistles_per_encounter}."
            )


PAPERS_SAMPLING = Sampling()


def sample_evenly(
    table: pd.DataFrame, files: pd.DataFrame, sampling: Sampling = PAPERS_SAMPLING
) -> pd.DataFrame:
    """The clear whistles that the rule of Barkley et al. (2019) takes from each encounter.

    It cuts an encounter's recordings into equal increments of time, and takes the first whistle of
    each. The rest of the sample are the next whistles of increments drawn at random.

    Parameters
    ----------
    table
        From `measure_all`.
    files
        The ``encounter`` and ``seconds`` of each recording, as `load_recordings` gives them.
    """
    clear = table.loc[table["quality"] >= sampling.min_quality, ["EncounterID", "encounter_s"]]
    if clear.empty:
        return table.iloc[:0]
    in_order = clear.sort_values("encounter_s")
    encounter = in_order["EncounterID"]
    length_s = encounter.map(seconds_in_period(files).groupby(files["encounter"]).sum())
    n_increments = max(1, round(sampling.increments_per_whistle * sampling.whistles_per_encounter))
    increments = in_order.groupby([encounter, n_increments * in_order["encounter_s"] // length_s])

    # Each increment gives up its first whistle at once, and the others at random moments.
    rng = np.random.default_rng(sampling.seed)
    waits = pd.Series(rng.exponential(size=len(in_order)), in_order.index)
    waits = waits.where(increments.cumcount() > 0, 0)
    moment = waits.groupby(increments.ngroup()).cumsum()
    is_taken = moment.groupby(encounter).rank(method="first") <= sampling.whistles_per_encounter
    return table[is_taken.reindex(table.index, fill_value=False)]


def describe_sample(table: pd.DataFrame, sample: pd.DataFrame, sampling: Sampling) -> str:
    """How many whistles there are, and how many of those are clear, sampled and labelled."""
    if table.empty:
        return "No whistle was found."
    n_clear = (table["quality"] >= sampling.min_quality).sum()
    n_labelled = (sample["population"] != "").sum()
    return (
        f"Of {len(table):,} whistles, {n_clear:,} are clear, {len(sample):,} are sampled and "
        f"{n_labelled:,} of those have a label."
    )


def unclear_selections(
    table: pd.DataFrame, source: Source[pd.DataFrame], sampling: Sampling
) -> list[Problem]:
    """A problem for each of an analyst's selections whose trace is too poor to be sampled."""
    if source.given["selections"] is None:
        return []
    problems = []
    for row in table[table["quality"] < sampling.min_quality].itertuples():
        what = f"{row.Index} has a trace of quality {row.quality:.2f}. Correct it to use it."
        problems.append(Problem(row.path, what, "not sampled"))
    return problems


def why_no_classifier(labelled: pd.DataFrame) -> str:
    """Why a sample is too small to test a classifier on, or "" if it is large enough."""
    n_encounters = labelled.groupby("population")["EncounterID"].nunique()
    if len(n_encounters) >= 2 and n_encounters.min() >= 2:
        return ""
    return "Testing a classifier needs labels for two encounters of each of two populations."
