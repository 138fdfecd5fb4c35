"""Prepare every tag of a study, keeping only what is small."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab import batch
from cetalab.errors import InputError
from cetalab.feeding import budgets, dives, preparing, track
from cetalab.feeding.loading import RawTags
from cetalab.parallel import thread_map, with_progress

# One tag is kept whole to show each step: the best by this score, if that is above 0.
SHOWN: dict[str, Callable[[xr.Dataset], float]] = {
    "rotation": lambda tag: (
        ("tag_acc_g" in tag and "acc_g" in tag) * (1 + tag.sizes.get("slip", 0))
    ),
    "jiggle": lambda tag: "jiggle_db" in tag,
    "fluking": lambda tag: (
        ("fluking_signal" in tag and int(tag["dive"].max()) >= 0)
        * (tag.rate_hz + ("mouth_open" in tag))
    ),
    "dives": lambda tag: 1 + int(tag["dive"].max()),
}


@dataclass(frozen=True)
class Deployments:
    summary: pd.DataFrame  # a row for each tag
    dives: pd.DataFrame
    tracks: pd.DataFrame
    rows: pd.DataFrame  # see `budgets.rows_of`
    spectra: dict[str, pd.Series]  # of pitch
    shown: dict[str, xr.Dataset]
    problems: list[batch.Problem]


def prepare_all(
    raw: RawTags,
    *,
    save: Callable[[xr.Dataset, str], None],
    band_hz: Sequence[float] = (),
    **settings: Any,
) -> Deployments:
    """Label, `prepare` and ``save`` each tag. One that cannot be read is only reported."""

    def one(name: str) -> xr.Dataset | batch.Problem:
        try:
            tag = raw.readers[name]().assign_attrs(name=name)
        except Exception as error:  # each format's library has its own errors for a damaged file
            if name not in raw.paths:
                raise
            return batch.Problem(
                str(raw.paths[name]), batch.why_unreadable(raw.paths[name], error), "skipped"
            )
        tag = preparing.prepare(
            raw.metadata.apply(tag), band_hz=raw.metadata.band_hz(name) or band_hz, **settings
        )
        save(tag, name)
        return tag

    problems, parts, spectra = list(raw.problems), [], {}
    shown: dict[str, xr.Dataset] = {}
    for tag in with_progress(thread_map(one, raw.readers), len(raw.readers), label="    tags"):
        if isinstance(tag, batch.Problem):
            problems.append(tag)
            continue
        if tag.notes:
            problems.append(batch.Problem(tag.name, tag.notes, "used", 0))
        found = dives.find_dives(tag, bottom_fraction=tag.bottom_fraction).reset_index()
        tables = [
            pd.DataFrame([_summary(tag)]),
            found,
            track.pseudotrack(tag),
            budgets.rows_of(tag),
        ]
        parts.append([table.assign(whale=tag.name) for table in tables])
        if "pitch" in tag:
            spectra[tag.name] = preparing.pitch_spectrum(tag)
        shown |= {
            step: tag
            for step, score in SHOWN.items()
            if score(tag) > (score(shown[step]) if step in shown else 0)
        }
    if not parts:
        raise InputError("No tag can be used:" + "".join(f"\n  - {p.what}" for p in problems[:5]))
    summary, found, tracks, rows = (
        pd.concat([t for t in each if len(t)] or each, ignore_index=True)
        for each in zip(*parts, strict=True)
    )
    return Deployments(summary.set_index("whale"), found, tracks, rows, spectra, shown, problems)


def _summary(tag: xr.Dataset) -> dict[str, Any]:
    label = tag["mouth_open"].to_numpy() if "mouth_open" in tag else np.array([])
    hours = 1 / tag.rate_hz / 3600
    return {
        "start_utc": tag.indexes["time"][0].floor("s"),
        "hours": hours * int(tag["depth_m"].count()),
        "rate_hz": tag.rate_hz,
        "dives": 1 + int(tag["dive"].max()),
        "deepest_m": float(tag["depth_m"].max()),
        "slips": tag.sizes.get("slip", 0),
        "fluking_low_hz": tag.attrs.get("fluking_low_hz", np.nan),
        "fluking_high_hz": tag.attrs.get("fluking_high_hz", np.nan),
        "hours_open": hours * (label == 1).sum(),
        "hours_closed": hours * (label == 0).sum(),
    }
