"""Hours of feeding and water filtered, with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cetalab.feeding.budgets.gape import Growth, gape_m2, length_m
from cetalab.feeding.budgets.species import RIGHT_WHALE, is_right_whale
from cetalab.feeding.budgets.timeline import is_by_model

N_DRAWS = 2000
TAILS = [0.025, 0.975]


@dataclass(frozen=True, kw_only=True)
class Errors:
    """What the intervals allow for, besides whales' scatter about the gape of their age.

    Attributes
    ----------
    share_errors
        Predicted less audited share of feeding, for each whale held out. Few whales widen it, and
        with none there is no interval.
    speed
        The relative SD of a tag's speed calibration; an assumption.
    """

    share_errors: Sequence[float] = ()
    speed: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "share_errors", tuple(map(float, self.share_errors)))

    def of_share(self, rng: np.random.Generator, shape: int | tuple[int, ...]) -> np.ndarray:
        """Draws from Student's t, scaled by the root mean square of ``share_errors``."""
        size = np.sqrt(np.mean(np.square(self.share_errors or np.nan)))
        return size * rng.standard_t(max(len(self.share_errors), 2), shape)


def filtration(
    rows: pd.DataFrame,
    whales: pd.DataFrame | pd.Series,
    errors: Errors,
    *,
    gape_units: str = "consistent",
    growth: Growth | None = None,
) -> pd.DataFrame:
    """Table 1: each whale's share of time feeding, and its rate of filtration with a 95% interval.

    As in Kirkham et al. (2026), rate = gape × mean speed with the mouth open × share. Time that
    neither the audit nor the model decided is in no part of the share, and the model's error
    applies only to the time that it decided. A whale of unknown gape or speed gets no rate.

    Parameters
    ----------
    rows
        From `predict_all` or `rows_of`, with ``feeding``.
    whales
        Each one's ``species``, ``age`` in years and ``gape_m2``, from `select_tags` or
        `predict_all`; or a Series of the ages of right whales. A gape that is given is taken as
        exact. Otherwise only a right whale gets one, from its age.
    errors
        An `Errors`.
    gape_units, growth
        As for `gape_m2`. A ``growth`` of your own is used whatever the species.
    """
    names = rows["whale"].unique()
    about = whales.to_frame("age") if isinstance(whales, pd.Series) else whales
    about = about.reindex(index=list(map(str, names)), columns=["species", "age", "gape_m2"])
    species = about["species"].astype(object).fillna(RIGHT_WHALE)
    has_growth = species.map(is_right_whale).astype(bool) | (growth is not None)
    age = about["age"].where(has_growth).to_numpy(float)
    given_m2 = about["gape_m2"].to_numpy(float)

    def gapes_m2(scatter: np.ndarray | None = None) -> np.ndarray:
        from_age = gape_m2(age, units=gape_units, growth=growth, scatter=scatter)
        return np.where(np.isnan(given_m2), from_age, given_m2)

    rows = rows[rows["feeding"].notna()]
    groups = rows.groupby("whale", sort=False)
    by_model = is_by_model(rows).groupby(rows["whale"]).mean().reindex(names).to_numpy()
    table = pd.DataFrame(index=pd.Index(names, name="whale"))
    table["species"] = species.to_numpy()
    table["hours"] = groups["seconds"].sum().reindex(names, fill_value=0).astype(float) / 3600
    table["hours_audited"] = table["hours"] * (1 - np.nan_to_num(by_model))
    table["share"] = groups["feeding"].mean().astype(float)
    table["speed_m_s"] = rows["speed_m_s"].where(rows["feeding"] == 1).groupby(rows["whale"]).mean()
    table["age"] = about["age"].to_numpy(float)
    table["length_m"] = length_m(age, growth)
    table["gape_m2"] = gapes_m2()
    # A whale that never fed has a rate of 0, and its usual speed for the interval about that.
    speed = table["speed_m_s"].fillna(groups["speed_m_s"].mean()).to_numpy()
    table["rate_m3_h"] = 3600 * table["gape_m2"] * speed * table["share"]
    table["volume_m3"] = table["rate_m3_h"] * table["hours"]

    rng = np.random.default_rng(errors.seed)
    shape = N_DRAWS, len(table)
    gape = gapes_m2(rng.standard_normal((3, *shape)))
    share = (table["share"].to_numpy() - by_model * errors.of_share(rng, shape)).clip(0, 1)
    rate = 3600 * gape * speed * rng.lognormal(0, errors.speed, shape) * share
    volume = rate * table["hours"].to_numpy()
    for name, draws in {"share": share, "gape": gape, "rate": rate, "volume": volume}.items():
        table[[f"{name}_low", f"{name}_high"]] = np.quantile(draws, TAILS, axis=0).T
    return table


def without_rate(whales: pd.DataFrame) -> list[str]:
    """A sentence for each whale of `filtration` that has a share of feeding but no rate."""
    lacking = whales[whales["rate_m3_h"].isna() & (whales["hours"] > 0)]
    sentences = []
    for name, whale in lacking.iterrows():
        if np.isfinite(whale["gape_m2"]):
            needed = "its speed"
        elif is_right_whale(whale["species"]):
            needed = "its age and its speed"
        else:
            needed = f"its gape_m2 in ages, since its species is {whale['species']}"
        sentences.append(f"{name} has no rate of filtration, which needs {needed}.")
    return sentences


def by_daylight(
    rows: pd.DataFrame, whales: pd.DataFrame | pd.Series, errors: Errors, **options: Any
) -> pd.DataFrame:
    """S2 Table: `filtration` within day, twilight and night."""
    parts = {
        light: filtration(part, whales, errors, **options)
        for light, part in rows.groupby("daylight")
    }
    return pd.concat(parts, names=["daylight"]) if parts else pd.DataFrame()


def filtration_in_brief(whales: pd.DataFrame) -> pd.DataFrame:
    """The columns of `filtration` that fit on a page."""
    return whales[["age", "hours", "share", "gape_m2", "rate_m3_h", "rate_low", "rate_high"]]


def daylight_in_brief(by_light: pd.DataFrame) -> pd.DataFrame | None:
    """The shares and rates of `by_daylight`, with a row for each whale."""
    if by_light.empty:
        return None
    return by_light[["share", "rate_m3_h"]].unstack("daylight", sort=False)


def daily_hours(rows: pd.DataFrame, errors: Errors) -> pd.Series:
    """Hours of feeding in a day: each clock hour's share, averaged over whales, and summed.

    The sum is over ``hours_covered`` only; it is a day's total if that is 24. The interval
    reweights the whales at random, and lets all of them share one classifier error.

    Parameters
    ----------
    rows, errors
        As for `filtration`.
    """
    shares = rows.groupby(["whale", "hour"])["feeding"].mean().unstack().dropna(axis=1, how="all")
    if shares.empty:
        unknown = dict.fromkeys(["hours_feeding", "low", "high"], np.nan)
        return pd.Series(unknown | {"hours_covered": 0})
    total = float(shares.mean().sum())
    decided = rows[rows["feeding"].notna()]
    by_model = is_by_model(decided).groupby(decided["hour"]).mean()[shares.columns]
    rng = np.random.default_rng(errors.seed)
    weights = rng.dirichlet(np.ones(len(shares)), N_DRAWS)
    hourly = (weights @ shares.fillna(0).to_numpy()) / (weights @ shares.notna().to_numpy())
    known = errors.share_errors or (np.nan,)
    bias = np.mean(known) + errors.of_share(rng, (N_DRAWS, 1)) / np.sqrt(len(known))
    low, high = np.quantile((hourly - bias * by_model.to_numpy()).clip(0, 1).sum(axis=1), TAILS)
    return pd.Series(
        {
            "hours_feeding": total,
            "low": np.minimum(low, total),
            "high": np.maximum(high, total),
            "hours_covered": shares.shape[1],
        }
    )
