"""The *rows* that every budget is made from: a table of every tag, a row a second."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.feeding.marks import FEWEST_MARKS
from cetalab.feeding.motion.daylight import DAYLIGHT
from cetalab.feeding.motion.dives import PHASES

ANALYST = "analyst"
MODEL = "model"
KEPT = [
    "depth_m",
    "speed_m_s",
    "fluking_rate",
    "fluking_signal",
    "hour",
    "daylight",
    "dive",
    "phase",
    "shape_feeding",
    "mouth_open",
]


def rows_of(tag: xr.Dataset, **predictions: np.ndarray) -> pd.DataFrame:
    """A row for each second of a prepared tag's time on the whale, with each prediction by name.

    The one called ``feeding`` gives way to the audit wherever there is one. ``decided_by`` says
    where, and ``predicted`` keeps the model's own answer.
    """
    step = max(1, round(tag.rate_hz))
    at = np.arange(0, tag.sizes["time"], step)
    columns = {
        name: tag[name].to_numpy()[at] if name in tag else np.float32("nan") for name in KEPT
    }
    for name, values in predictions.items():
        columns[name] = values[at].astype(np.float32)
    rows = pd.DataFrame(
        {"time_s": at / tag.rate_hz, "seconds": np.float32(step / tag.rate_hz)} | columns
    )
    rows["daylight"] = pd.Categorical.from_codes(rows["daylight"] % len(DAYLIGHT), DAYLIGHT)
    rows["phase"] = pd.Categorical.from_codes(rows["phase"], PHASES)
    if "feeding" in predictions:
        rows["predicted"] = rows["feeding"]
        rows["feeding"] = rows["mouth_open"].fillna(rows["predicted"])
        decider = np.select([rows["mouth_open"].notna(), rows["predicted"].notna()], [0, 1], -1)
        rows["decided_by"] = pd.Categorical.from_codes(decider, [ANALYST, MODEL])
    return rows[rows["depth_m"].notna()].assign(whale=tag.name)


def by_model_alone(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with the model's own answer as ``feeding``, even where there is an audit."""
    decider = pd.Categorical.from_codes(np.where(rows["predicted"].isna(), -1, 1), [ANALYST, MODEL])
    return rows.assign(feeding=rows["predicted"], decided_by=decider)


def bouts(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each unbroken stretch of feeding, in seconds from its tag's start.

    It is ``decided_by`` the analyst, the model, or both in turn.
    """
    fed = rows.assign(by_model=is_by_model(rows))[rows["feeding"] == 1]
    fed = fed.assign(stop_s=fed["time_s"] + fed["seconds"])
    is_apart = fed["time_s"] - fed["stop_s"].shift() > fed["seconds"] / 2
    bout = (is_apart | (fed["whale"] != fed["whale"].shift())).cumsum()
    table = fed.groupby(bout.to_numpy()).agg(
        whale=("whale", "first"),
        start_s=("time_s", "min"),
        stop_s=("stop_s", "max"),
        depth_m=("depth_m", "mean"),
        by_model=("by_model", "mean"),
    )
    by_model = table.pop("by_model")
    table["decided_by"] = np.select([by_model == 0, by_model == 1], [ANALYST, MODEL], "both")
    return table.reset_index(drop=True)


def disagreement(rows: pd.DataFrame) -> list[str]:
    """A sentence on the audited time that the model would have judged otherwise, if any is."""
    both = rows[rows["mouth_open"].notna() & rows["predicted"].notna()]
    if both.empty:
        return []
    differing_s = both["seconds"][both["mouth_open"] != both["predicted"]].sum()
    how_long = f"{differing_s:,.0f} of {both['seconds'].sum():,.0f} s"
    if is_by_model(both).all():
        return [f"The model decides throughout. The audit disagrees with it for {how_long}."]
    return [f"The audit decides wherever there is one. It overrules the model for {how_long}."]


def why_nothing_to_learn(rows: pd.DataFrame, audits: pd.DataFrame | None = None) -> str:
    """Why no classifier can learn from these tags, or "" if one can.

    Parameters
    ----------
    rows, audits
        From `prepare_all`.
    """
    if audits is not None and len(audits):
        n_marks = audits[~audits["is_feeding"]].groupby("behaviour")["marks"].sum()
        if (n_marks >= FEWEST_MARKS).any():
            return ""
        if not audits["is_feeding"].any():
            return f"No behaviour has the {FEWEST_MARKS} marks that it needs to be learnt."
    return why_no_feeding(rows["mouth_open"].dropna().unique())


def why_no_feeding(states: Collection[float]) -> str:
    """Why feeding cannot be learnt from labels that hold just those states, or "" if it can."""
    if len(states) == 0:
        return "No tag has labels to learn from; give a BORIS file or a plain table as labels."
    if len(states) == 1:
        state = "open" if 1 in states else "closed"
        return f"The mouth is {state} throughout the labels, and a classifier needs both states."
    return ""


def is_by_model(rows: pd.DataFrame) -> pd.Series:
    if "decided_by" not in rows:
        return pd.Series(True, rows.index)
    return rows["decided_by"] == MODEL
