"""Our value for each published one, keyed as in ``data/claims/``."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from cetalab.feeding.budgets import breakdowns, volumes
from cetalab.feeding.budgets.gape import gape_m2
from cetalab.feeding.budgets.timeline import by_model_alone
from cetalab.feeding.classification.accuracy import scores
from cetalab.feeding.classification.prediction import Predictions
from cetalab.feeding.classification.splits import RANDOM
from cetalab.feeding.io.published import AUDITED
from cetalab.feeding.motion.daylight import AUTHORS_DEPLOYMENT
from cetalab.notebook.scorecard import Supplied

# What the paper's sentences mean by their words.
N_PROCESSED = 22  # tags
ADULT = 9  # years
DEEP_M = 20
EARLY_NIGHT_H = 21
QUOTED_AGES = 1, 2, 5, 8, 16, 30
EG5245 = "rw24071044"


def preparation_values(
    rows: pd.DataFrame, dives: pd.DataFrame, whales: Collection[str] | None = None
) -> dict[str, Any]:
    """The audit's numbers if the authors' audited tags were supplied; the dives' if all were.

    ``whales`` names every tag, where ``rows`` holds only the audited ones.
    """
    ours: dict[str, Any] = {}
    seen = rows[rows["mouth_open"].notna()]
    if set(seen["whale"]) == AUDITED:
        by_whale = 100 * seen.groupby("whale")["mouth_open"].mean()
        by_light = 100 * seen["daylight"].value_counts(normalize=True)
        ours["audit minutes"] = seen["seconds"].sum() / 60
        ours["audit share"] = 100 * seen["mouth_open"].mean()
        ours["audit range"] = [by_whale.min(), by_whale.max()]
        ours["audit daylight"] = by_light[["day", "night", "twilight"]].to_numpy()
    if _are_all_the_authors(rows["whale"].unique() if whales is None else whales):
        ours["deep dives"] = int((dives["max_depth_m"] > DEEP_M).sum())
        ours["deepest"] = dives["max_depth_m"].max()
    return {key: Supplied(value) for key, value in ours.items()}


def classification_values(
    counts: pd.DataFrame,
    predictions: Predictions,
    errors: volumes.Errors,
    *,
    gape_units: str,
    authors_whales: pd.DataFrame | None = None,
    prepared_otherwise: Collection[str] = (),
) -> dict[str, Any]:
    """The gapes, from the published files; the rest only if the authors' tags were supplied.

    Parameters
    ----------
    prepared_otherwise
        From `select_tags`. The scorecard sees only this notebook's parameters, so it would judge
        such tags as if they had been prepared the paper's way.
    """
    gapes = {} if authors_whales is None else _gapes(authors_whales)
    if prepared_otherwise:
        return gapes
    rows = predictions.rows
    supplied: dict[str, Any] = {}
    if set(rows["whale"][rows["mouth_open"].notna()].unique()) == AUDITED:
        on_random_rows = counts[counts["scheme"] == RANDOM]
        if len(on_random_rows):
            accuracy = scores(on_random_rows, ["model"])["accuracy"]
            supplied |= {f"accuracy {model}": 100 * value for model, value in accuracy.items()}
        supplied |= _by_depth_and_shape(rows, "audited", "audit")
    if _are_all_the_authors(predictions.whales.index):
        # The paper's budgets are the classifier's throughout, even for the audited whales.
        rows = by_model_alone(rows)
        whales = volumes.filtration(rows, predictions.whales, errors, gape_units=gape_units)
        supplied |= _by_depth_and_shape(rows, "predicted", "classifier")
        supplied |= _budgets(rows, whales)
        supplied["hours a day"] = volumes.daily_hours(rows, errors)["hours_feeding"]
        supplied["slips"] = 100 * predictions.slips["agreement"].mean()
    known = {key: value for key, value in supplied.items() if np.isfinite(value).all()}
    return gapes | {key: Supplied(value) for key, value in known.items()}


def _are_all_the_authors(names: Collection[str]) -> bool:
    is_theirs = all(re.fullmatch(AUTHORS_DEPLOYMENT, name) for name in names)
    return is_theirs and len(names) == N_PROCESSED


def _gapes(whales: pd.DataFrame) -> dict[str, Any]:
    theirs = whales["authors_gape_m2"]
    processed = whales[whales["deployment"] != ""]
    is_equal = np.isclose(gape_m2(whales["age"], units="published"), theirs, rtol=1e-9)
    return {
        "gapes equal": int(is_equal.sum()),
        "gape consistent": float(gape_m2(whales["age"].max())),
        **{f"gape {age}": float(gape_m2(age, units="published")) for age in QUOTED_AGES},
        "tags": len(whales),
        "mean hours": processed["hours"].mean(),
        "sexes": [(processed["sex"] == sex).sum() for sex in ("Female", "Male")],
    }


def _by_depth_and_shape(rows: pd.DataFrame, column: str, against: str) -> dict[str, float]:
    shares = breakdowns.feeding_by(rows, "depth")[column].stack()
    ours = {
        f"{column} {depth.partition(',')[0]} {light}": value
        for (depth, light), value in shares.items()
    }
    for light, row in breakdowns.dive_shape_errors(rows).loc[against].iterrows():
        ours[f"shape {against} {light}"] = row["gross"]
        ours[f"missed {against} {light}"] = row["missed_of_feeding"]
    return ours


def _budgets(rows: pd.DataFrame, whales: pd.DataFrame) -> dict[str, Any]:
    is_open = rows["feeding"] == 1
    is_closed = rows["feeding"] == 0
    is_day = rows["daylight"] == "day"
    is_night = rows["daylight"] == "night"
    parts = {
        "speed open": rows["speed_m_s"][is_open],
        "speed closed": rows["speed_m_s"][is_closed],
        "speed all": rows["speed_m_s"],
        "speed deep night": rows["speed_m_s"][is_open & is_night & (rows["depth_m"] > DEEP_M)],
        "fluking day open": rows["fluking_rate"][is_day & is_open],
        "fluking day closed": rows["fluking_rate"][is_day & is_closed],
        "fluking night open": rows["fluking_rate"][is_night & is_open],
        "fluking night closed": rows["fluking_rate"][is_night & is_closed],
        "depth day": rows["depth_m"][is_day & is_open],
        "depth early night": rows["depth_m"][is_open & (rows["hour"] >= EARLY_NIGHT_H)],
        "share": 100 * whales["share"],
        "rate": whales["rate_m3_h"],
        "rate adults": whales["rate_m3_h"][whales["age"] >= ADULT],
    }
    ranges = {f"{key} range": [parts[key].min(), parts[key].max()] for key in ("share", "rate")}
    ours: dict[str, Any] = {key: values.mean() for key, values in parts.items()} | ranges
    for pair in ("speed", "fluking day", "fluking night"):
        ours[pair] = [ours.pop(f"{pair} open"), ours.pop(f"{pair} closed")]
    if EG5245 in whales.index:
        ours["EG5245"] = [whales.at[EG5245, "rate_m3_h"], 100 * whales.at[EG5245, "share"]]
    dives = rows[rows["dive"] >= 0].groupby(["whale", "dive"])[["depth_m", "feeding"]].max()
    ours["unfed"] = int(((dives["depth_m"] > DEEP_M) & (dives["feeding"] == 0)).sum())
    return ours
