"""The authors' two rules against false picks: one on their bands, and one on stripes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cetalab.das.io.stored_picks import Picks, StoredPicks, as_stored, in_stretches, store
from cetalab.das.picking.cleaning import checked_band
from cetalab.das.picking.pick_table import BAND_COLUMNS, has_bands
from cetalab.errors import InputError, listing

SNR_CLASSES = {"below 8 dB": 8, "8 to 10 dB": 10, "10 to 12 dB": 12, "above 12 dB": np.inf}


@dataclass(frozen=True, kw_only=True)
class BandRule:
    """Which picks may be of a fin whale. The defaults are the paper's.

    Attributes
    ----------
    most_bands
        A pick of more bands is taken for a broadband noise.
    band_hz
        All its bands must lie within these edges.
    """

    most_bands: int = 4
    band_hz: Sequence[float] = (15.0, 30.0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "band_hz", checked_band(self.band_hz, "band_hz"))


@dataclass(frozen=True, kw_only=True)
class StripeRule:
    """Which picks strike too much cable at one instant to be of a sound, by the authors' code.

    Attributes
    ----------
    within_s, fewest, span_m
        A pick is in a stripe if those within this time of it are so many, and span so far.
    """

    within_s: float = 0.1
    fewest: int = 30
    span_m: float = 10_000.0


BAND_RULE = BandRule()
STRIPE_RULE = StripeRule()


def fits_band_rule(picks: pd.DataFrame, rule: BandRule = BAND_RULE) -> pd.Series:
    """Whether the `BandRule` keeps each pick."""
    if not has_bands(picks):
        raise InputError(
            f"band_rule needs picks with the columns {listing(sorted(BAND_COLUMNS))}. For these, "
            "set band_rule to false."
        )
    low_hz, high_hz = rule.band_hz
    is_in_band = (picks["lowest_band_hz"] >= low_hz) & (picks["highest_band_hz"] <= high_hz)
    return is_in_band & (picks["n_bands"] <= rule.most_bands)


def band_rule_losses(picks: Picks, rule: BandRule = BAND_RULE) -> pd.DataFrame:
    """The share of picks that the band rule removes, by their SNR and in all.

    Parameters
    ----------
    picks
        From `detect`. Picks that do not give their bands make an empty table.
    rule
        By default that of Diego-Tortosa et al. (2026): at most four bands, from 15 to 30 Hz.
    """
    if not has_bands(picks):
        return pd.DataFrame()
    counts = 0
    for piece in as_stored(picks).pieces([*BAND_COLUMNS, "SNR_db"]):
        snr_db = piece.get("SNR_db", pd.Series(np.nan, piece.index))
        classes = pd.cut(snr_db, [-np.inf, *SNR_CLASSES.values()], labels=list(SNR_CLASSES))
        is_removed = ~fits_band_rule(piece, rule)
        own = is_removed.groupby(classes, observed=False).agg(picks="size", removed="sum")
        own = own.rename(index=str)
        own.loc["all"] = [len(is_removed), is_removed.sum()]
        counts = own + counts
    table = pd.DataFrame(counts)
    table = table[(table["picks"] > 0) | (table.index == "all")]
    table["share_removed"] = table.pop("removed") / table["picks"]
    return table.astype({"picks": int}).rename_axis("SNR")


def in_stripe(picks: pd.DataFrame, rule: StripeRule = STRIPE_RULE) -> pd.Series:
    """Whether each pick is in a stripe. `pick` and `detect` give it for the default rule."""
    order = np.argsort(picks["time_s"].to_numpy(), kind="stable")
    times = pd.to_timedelta(picks["time_s"].to_numpy()[order].round(6), "s")
    distance_m = pd.Series(picks["distance_m"].to_numpy()[order], times)
    window = pd.Timedelta(seconds=2 * rule.within_s + 1e-6)
    near = distance_m.rolling(window, center=True, closed="both")
    found = np.empty(len(picks), bool)
    found[order] = (near.count() >= rule.fewest) & (near.max() - near.min() >= rule.span_m)
    return pd.Series(found, picks.index)


def apply_rules(
    picks: pd.DataFrame, *, band_rule: bool | BandRule, stripe_rule: bool = True
) -> pd.DataFrame:
    """The picks that any band rule keeps, in order of time, with a column ``in_stripe``."""
    if band_rule:
        rule = band_rule if isinstance(band_rule, BandRule) else BAND_RULE
        picks = picks[fits_band_rule(picks, rule)]
    picks = picks.sort_values(["time_s", "distance_m"], ignore_index=True)
    after_bands = min(2 + len(BAND_COLUMNS), picks.shape[1])
    picks.insert(after_bands, "in_stripe", in_stripe(picks) if stripe_rule else False)
    return picks


def apply_rules_in_turn(
    picks: StoredPicks, *, band_rule: bool | BandRule, stripe_rule: bool = True
) -> StoredPicks:
    """`apply_rules` to a stretch at a time, for picks that were stored in any order."""
    margin_s = 2 * STRIPE_RULE.within_s

    def ruled(from_s: float, to_s: float) -> pd.DataFrame:
        around = picks.between(from_s - margin_s, to_s + margin_s)
        some = apply_rules(around, band_rule=band_rule, stripe_rule=stripe_rule)
        return some[some["time_s"].between(from_s, to_s)]

    return store(ruled(*span_s) for span_s in in_stretches(picks))
