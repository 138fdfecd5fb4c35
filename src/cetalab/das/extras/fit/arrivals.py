"""When one note reached each channel, in the form that the fit takes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cetalab.das.extras.fit.kernels import fill_ranges
from cetalab.das.extras.fit.priors import Priors
from cetalab.das.io.cable import Route

BLOCK_M = 250  # of cable, whose picks count as one
# Echoes move the centre of a call that is spread more widely in time, so its onset is the better.
WIDEST_CENTRED_S = 1.0
OF_SWEEP = ["frequency_T_s", "frequency_F_hz", "frequency_S_hz_s"]
OTHER_CABLE_M = 1e9  # added to a second cable's distances, so that it shares nothing with the first


class Arrivals(NamedTuple):
    where: np.ndarray  # x, y and depth of each pick's channel
    distance_m: np.ndarray  # along the fibre
    time_s: np.ndarray
    bands: np.ndarray  # less their mean; 0 where they say nothing of the pick's delay

    @classmethod
    def of(cls, picks: pd.DataFrame, route: Route, priors: Priors) -> Arrivals:
        distance_m = picks["distance_m"].to_numpy(float)
        centre_s = _centres_s(picks, priors)
        bands = np.zeros(len(picks)) if centre_s.any() else _centred(picks, "n_bands")
        time_s = picks["time_s"].to_numpy(float) + centre_s
        return cls(route.at(distance_m), distance_m, time_s, bands)

    def joined(self, other: Arrivals) -> Arrivals:
        """With those of the same note on another cable."""
        other = other._replace(distance_m=other.distance_m + OTHER_CABLE_M)
        return Arrivals(*map(np.concatenate, zip(self, other, strict=True)))

    def blocks(self) -> np.ndarray:
        """Each pick's block of cable, counted along those that have picks."""
        block = np.floor(self.distance_m / BLOCK_M)
        return np.unique(block).searchsorted(block)

    def ranges_m(self, places: np.ndarray, depth_m: float) -> np.ndarray:
        """From a whale at that depth to each pick's channel; a row for each of several places."""
        range_m = np.empty((*places.shape[:-1], len(self.where)))
        rows = range_m.reshape(-1, len(self.where))
        fill_ranges(places.reshape(-1, 2), self.where.T.copy(), float(depth_m), rows)
        return range_m


def _centres_s(picks: pd.DataFrame, priors: Priors) -> np.ndarray:
    """From each pick to the centre of its energy, which does not move with loudness; or zeros."""
    if "time_T_dur_s" in picks and picks["time_T_dur_s"].median() > WIDEST_CENTRED_S:
        return np.zeros(len(picks))
    if np.isfinite(priors.steep_hz_s) and set(OF_SWEEP) <= set(picks):
        slope_hz_s = picks["frequency_S_hz_s"].median()
        if abs(slope_hz_s) > priors.steep_hz_s:
            along_sweep_s = _centred(picks, "frequency_F_hz") / slope_hz_s
            return _centred(picks, "frequency_T_s") - along_sweep_s
    return _centred(picks, "time_T_s")


def _centred(picks: pd.DataFrame, name: str) -> np.ndarray:
    """A column less its mean; 0 wherever it has no value."""
    centred = np.zeros(len(picks))
    if name in picks:
        values = picks[name].to_numpy(float)
        if (is_known := np.isfinite(values)).any():
            centred[is_known] = values[is_known] - values[is_known].mean()
    return centred
