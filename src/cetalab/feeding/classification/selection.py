"""Sort a study's tags into those to learn from, those to predict, and those that cannot be used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.compute import batch
from cetalab.errors import InputError, listing
from cetalab.feeding.budgets.species import about_whale, is_right_whale
from cetalab.feeding.budgets.timeline import why_no_feeding
from cetalab.feeding.classification.matching import in_band
from cetalab.feeding.classification.predictors import PAPER, held_by, held_by_all, why_unfit
from cetalab.feeding.io.deployment import Deployment, Deployments
from cetalab.feeding.io.folders import as_problems
from cetalab.feeding.marks import other_behaviours, with_unfilmed_closed
from cetalab.feeding.motion import fluking
from cetalab.feeding.motion.preparation import (
    PAPERS_PREPARATION,
    is_prepared_as_paper,
    preparation_from,
    prepare,
)
from cetalab.feeding.tags import (
    LISTED_BAND,
    Readers,
    Tags,
    has_position,
    is_prepared,
    noted,
    notes_of,
)
from cetalab.io.files import Problem
from cetalab.notebook.source import Source


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Prepared tags that all have the same predictors.

    Attributes
    ----------
    labelled
        The tags that were audited for feeding, by name.
    marked
        Those that were audited for other behaviours.
    readers
        For each tag, audited or not, a function that opens it.
    predictors
        Those of the paper's that every audited tag has.
    whales
        Each one's ``species``, ``age`` and any ``gape_m2`` that was given, for `filtration`.
    notes, problems
        What was left out, and why.
    prepared_otherwise
        The tags that were asked for with the paper's preparation, but came with another.
    """

    labelled: Tags = field(repr=False)
    marked: Tags = field(repr=False)
    readers: Readers = field(repr=False)
    predictors: Sequence[str]
    whales: pd.DataFrame = field(repr=False)
    notes: Sequence[str]
    problems: Sequence[Problem] = field(repr=False)
    prepared_otherwise: Sequence[str] = ()

    @property
    def unlabelled(self) -> Readers:
        """The readers of the tags that have no audit."""
        return {name: read for name, read in self.readers.items() if name not in self.labelled}


@dataclass
class _Reader:
    """Opens a tag as prepared, and holds on to one that is audited or that no file holds."""

    deployment: Deployment
    earlier: Mapping[str, Any]  # the parameters of the run that prepared it
    closes_unfilmed: bool
    kept: xr.Dataset | None = None

    def __call__(self) -> xr.Dataset:
        if self.kept is not None:
            return self.kept
        tag = _prepared(self.deployment, self.earlier)
        if self.closes_unfilmed and _is_labelled(tag):
            tag = with_unfilmed_closed(tag)
        if _is_labelled(tag) or other_behaviours(tag) or not self.deployment.files:
            self.kept = tag
        return tag


def select_tags(
    source: Source[Deployments], *, unfilmed: str = "unknown", prepare_as_paper: bool = False
) -> Selection:
    """Look at each tag of `load_measurements`, preparing any that is not prepared yet.

    The classifiers get the predictors that all audited tags have. Another tag is left out if it
    lacks one of them, or is at another rate.

    Parameters
    ----------
    unfilmed
        What an audited whale's mouth was when nobody saw it: "unknown", or "closed" as in the code
        of Kirkham et al. (2026).
    prepare_as_paper
        Whether a tag that is not prepared yet gets `PAPERS_PREPARATION`.
    """
    if unfilmed not in ("unknown", "closed"):
        raise InputError(f"unfilmed must be 'unknown' or 'closed', not {unfilmed!r}.")
    earlier = source.origin.settings or (PAPERS_PREPARATION if prepare_as_paper else {})
    readers = {
        name: _Reader(each, earlier, closes_unfilmed=unfilmed == "closed")
        for name, each in source.data.items()
    }
    parts = [batch.Part(read, labels={"whale": name}) for name, read in readers.items()]
    results = batch.for_each(_glance, parts)
    left_out = {part.labels["whale"]: table["why"].item() for part, table in results.pieces("why")}
    found = results.table("found")
    if found.empty or not found[["is_labelled", "is_marked"]].any(axis=None):
        causes = "".join(f" {name} is left out: {why}" for name, why in left_out.items())
        raise InputError(
            f"No tag has labels to learn from. Give some to prepare_tags as labels.{causes}"
        )
    found = found.set_index("whale").rename_axis(None)
    labelled = {name: readers[name]() for name in found.index[found["is_labelled"]]}
    notes = []
    states = {state for tag in labelled.values() for state in (0, 1) if state in tag["mouth_open"]}
    if labelled and found["is_marked"].any() and (why := why_no_feeding(states)):
        labelled = {}
        notes.append(f"Feeding is not learnt. {why}")
    shared = held_by_all(labelled.values())
    if labelled:
        rate_hz = next(iter(labelled.values())).rate_hz
        for name, row in found[~found["is_labelled"] & ~found["is_marked"]].iterrows():
            if why := why_unfit(row["held"], row["rate_hz"], needed=shared, model_rate_hz=rate_hz):
                left_out[name] = f"it {why}"
    whales = found[["species", "age", "gape_m2"]].drop(list(left_out), errors="ignore")
    notes += [f"{name} is left out: {why}" for name, why in left_out.items()]
    otherwise = list(found.index[~found["is_as_paper"]]) if prepare_as_paper else []
    if otherwise:
        notes.append(
            f"These tags were not prepared as in the paper: {listing(otherwise)}. For that, run "
            "prepare_tags on their original files with --paper too."
        )

    problems = list(source.problems)
    for name, deployment in source.data.items():
        if name in left_out:
            problems.append(Problem(str(deployment.path), left_out[name], "skipped"))
        elif deployment.files:
            problems += as_problems(found.at[name, "notes"], deployment.path, name)
    return Selection(
        labelled=labelled,
        marked={name: readers[name]() for name in found.index[found["is_marked"]]},
        readers={name: readers[name] for name in whales.index},
        predictors=shared,
        whales=whales,
        notes=notes + _what_feeding_lacks(shared, whales) if labelled else notes,
        problems=list({problem[:2]: problem for problem in problems}.values()),
        prepared_otherwise=otherwise,
    )


def _what_feeding_lacks(shared: Sequence[str], whales: pd.DataFrame) -> list[str]:
    notes = []
    if absent := [name for name in PAPER if name not in shared]:
        notes.append(f"Not every labelled tag has {listing(absent)}, so no model uses them.")
    ungiven = whales[whales["gape_m2"].isna()]
    has_growth = ungiven["species"].map(is_right_whale).astype(bool)
    if ageless := list(ungiven.index[has_growth & ungiven["age"].isna()]):
        notes.append(f"No age, and so no volume, for {listing(ageless)}. Give ages.")
    if others := list(ungiven.index[~has_growth]):
        notes.append(
            f"No gape, and so no volume, for {listing(others)}. Only a right whale gets one from "
            "its age, so give gape_m2 in ages."
        )
    return notes


def _glance(read: _Reader) -> batch.Tables:
    try:
        tag = read()
    except InputError as error:
        return {"why": pd.DataFrame({"why": [str(error)]})}
    row = {
        "held": held_by(tag),
        "rate_hz": tag.rate_hz,
        "notes": notes_of(tag),
        "is_as_paper": is_prepared_as_paper(tag),
        "is_labelled": _is_labelled(tag),
        "is_marked": bool(other_behaviours(tag)),
    }
    return {"found": pd.DataFrame([row | about_whale(tag)])}


def _is_labelled(tag: xr.Dataset) -> bool:
    return "mouth_open" in tag and bool(tag["mouth_open"].notnull().any())


def _prepared(deployment: Deployment, earlier: Mapping[str, Any]) -> xr.Dataset:
    """A tag as the first notebook left it or, if it did not, as that would have."""
    tag = deployment.read()
    if not is_prepared(tag) or len(deployment.files) > 1:
        return prepare(tag, preparation_from(earlier))
    if "daylight_by" not in tag.attrs:
        tag = _with_settings_of_its_run(tag, earlier)
    if LISTED_BAND not in tag.attrs:
        return tag
    if list(tag.attrs[LISTED_BAND]) == fluking.band_of(tag):
        return tag.assign_attrs(band_from=fluking.LISTED)
    return in_band(tag, tag.attrs[LISTED_BAND])


def _with_settings_of_its_run(tag: xr.Dataset, earlier: Mapping[str, Any]) -> xr.Dataset:
    """A tag stored by 0.2.0 does not say how it was prepared, but its run does."""
    by = earlier.get("daylight", "sun")
    if by == "sun" and not has_position(tag) and "hour" in tag:
        by = "clock"
        tag = noted(tag, "It was stored with the paper's hours of July for its daylight.")
    band_from = _source_of_band(tag, earlier.get("fluking_band_hz", []))
    return tag.assign_attrs(band_from=band_from, daylight_by=by)


def _source_of_band(tag: xr.Dataset, set_hz: Sequence[float]) -> str:
    band_hz = fluking.band_of(tag)
    if set_hz:
        return fluking.SET if band_hz == list(set_hz) else fluking.LISTED
    if not band_hz or np.allclose(fluking.find_band(tag, fluking.Fluking()), band_hz, rtol=1e-3):
        return fluking.FOUND
    return fluking.LISTED
