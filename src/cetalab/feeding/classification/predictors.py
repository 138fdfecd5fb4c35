"""What the classifiers are given: the paper's 18 predictors."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.errors import listing
from cetalab.feeding.tags import seconds

# Each predictor's unit, in the paper's order.
UNITS = {
    "depth_m": "m",
    "acc_x": "g",
    "acc_y": "g",
    "acc_z": "g",
    "gyro_x": "rad/s",
    "gyro_y": "rad/s",
    "gyro_z": "rad/s",
    "pitch": "rad",
    "roll": "rad",
    "heading": "rad",
    "speed_m_s": "m/s",
    "jerk": "g/s",
    "fluking_signal": "rad",
    "body_orientation": "rad",
    "fluking_rate": "1/min",
    "odba": "g",
    "hour": "h, local",
    "daylight": "code",
}
PAPER = list(UNITS)
# The predictors that are one axis of a vector: its name, and which axis.
AXIS_OF = {
    f"{sensor}_{letter}": (vector, axis)
    for sensor, vector in [("acc", "acc_g"), ("gyro", "gyro_rad_s")]
    for axis, letter in enumerate("xyz")
}
NOT_FOR_LSTM = ("depth_m", "pitch", "hour", "daylight")
NOT_SCORED = ("depth_m", "hour", "daylight")
N_DAYLIGHTS = 3  # day, twilight and night
HOW_TO_GET = {"hour": "Set utc_offset_h.", "daylight": "Give its position in fixes."}


def predictor_table(tag: xr.Dataset, names: Sequence[str] | None = None) -> pd.DataFrame:
    """A prepared tag's predictors in their own units, with a row for each sample.

    Kirkham et al. (2026) use 18: depth, three axes each of acceleration and rotation, pitch, roll,
    heading, speed, jerk, fluking signal, body orientation, fluking rate, ODBA, hour and daylight.

    Parameters
    ----------
    names
        Which of them; otherwise all that the tag has.
    """
    columns = {name: column(tag, name) for name in names or held_by(tag)}
    return pd.DataFrame(columns, pd.Index(seconds(tag), name="time_s"))


def column(tag: xr.Dataset, name: str) -> np.ndarray:
    if name in AXIS_OF:
        vector, axis = AXIS_OF[name]
        return tag[vector].to_numpy()[:, axis]
    values = tag[name].to_numpy()
    return np.where(values < 0, np.nan, values) if name == "daylight" else values


def held_by(tag: xr.Dataset) -> list[str]:
    """The paper's predictors that a prepared tag has."""
    held = [name for name in PAPER if (AXIS_OF[name][0] if name in AXIS_OF else name) in tag]
    return [name for name in held if name != "daylight" or tag["daylight"].max() >= 0]


def held_by_all(tags: Iterable[xr.Dataset]) -> list[str]:
    each_ones = [held_by(tag) for tag in tags]
    return [name for name in PAPER if all(name in held for held in each_ones)]


def why_unfit(
    has: Collection[str], rate_hz: float, *, needed: Iterable[str], model_rate_hz: float
) -> str:
    """The end of a sentence on why a model cannot judge a tag, or "" if it can."""
    if absent := [name for name in needed if name not in has]:
        fixes = "".join(f" {HOW_TO_GET[name]}" for name in absent if name in HOW_TO_GET)
        return f"has no {listing(absent)}, which the model needs.{fixes}"
    if not np.isclose(rate_hz, model_rate_hz, rtol=1e-3):
        return f"is at {rate_hz:g} Hz, and the model at {model_rate_hz:g} Hz."
    return ""


def z_score(values: np.ndarray) -> np.ndarray:
    """Over a deployment, NaN apart. It therefore depends on how much the whale fed."""
    is_known = np.isfinite(values)
    known = values if is_known.all() else values[is_known]
    if len(known) < 2:
        return values * np.nan
    return (values - known.mean(dtype=float)) / (known.std(ddof=1, dtype=float) or 1)


def paper_inputs(tag: xr.Dataset, names: Sequence[str]) -> np.ndarray:
    """Z-scores of all but depth and time, with daylight last as three columns of 0 and 1."""
    columns = [
        column(tag, name) if name in NOT_SCORED else z_score(column(tag, name)) for name in names
    ]
    if "daylight" in names:
        light = columns.pop(list(names).index("daylight"))
        columns += [np.where(np.isnan(light), np.nan, light == code) for code in range(N_DAYLIGHTS)]
    return np.array(columns, np.float32).T  # whole columns are far quicker to write than rows


def lstm_inputs(tag: xr.Dataset, names: Sequence[str]) -> np.ndarray:
    """The paper gives its LSTM only motion."""
    return paper_inputs(tag, [name for name in names if name not in NOT_FOR_LSTM])
