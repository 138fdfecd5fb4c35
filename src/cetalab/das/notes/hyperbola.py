"""The paper's Equation 2, t = sqrt(t0^2 + (d - d0)^2 / v^2), and its weighted fit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cetalab.compute.compilation import inner
from cetalab.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Fitting:
    """How a hyperbola is fitted. The defaults are the authors'.

    Attributes
    ----------
    fewest_picks
        With fewer there is no fit.
    n_apexes
        The places along the cable that are tried for the apex.
    early_weight, early_power
        The earliest pick weighs this many times as much as the latest, and weights fall from one
        to the other by this power.
    tolerance_s
        A pick further than this from the hyperbola is not on it.
    """

    fewest_picks: int = 5
    n_apexes: int = 500
    early_weight: float = 20.0
    early_power: float = 10.0
    tolerance_s: float = 0.5

    def __post_init__(self) -> None:
        if self.fewest_picks < 3 or not min(self.n_apexes, self.early_weight, self.tolerance_s) > 0:
            raise InputError(f"A fit needs three picks or more, and settings above 0: {self}.")


FITTING = Fitting()


class Hyperbola(NamedTuple):
    """``v_app_m_s`` is no wave speed: it shrinks the later in the record the note comes."""

    d0_m: float
    t0_s: float
    v_app_m_s: float
    rmse_s: float
    r2: float

    def time_s(self, distance_m: ArrayLike) -> np.ndarray:
        return np.hypot(self.t0_s, (np.asarray(distance_m) - self.d0_m) / self.v_app_m_s)


def fit_hyperbola(
    time_s: ArrayLike, distance_m: ArrayLike, fitting: Fitting = FITTING
) -> Hyperbola | None:
    """Fit t = sqrt(t0^2 + (d - d0)^2 / v^2), Equation 2 of Diego-Tortosa et al. (2026).

    The first fit weighs the earliest picks most. Those that lie off it are dropped, and the rest
    are fitted again with equal weights. Too few picks, or ones that curve the wrong way, give None.

    Parameters
    ----------
    time_s, distance_m
        Of one note's picks.
    fitting
        The weights and the tolerance.

    Examples
    --------
    >>> d = np.linspace(0, 4000, 41)
    >>> fit = fit_hyperbola(np.hypot(40, (d - 1500) / 200), d)
    >>> round(fit.d0_m, -1), round(fit.t0_s, 2), round(fit.v_app_m_s)
    (1500.0, 40.0, 200)
    """
    t = np.array(time_s, float)
    d = np.array(distance_m, float)
    if len(t) < fitting.fewest_picks:
        return None
    earliness = 1 - (t - t.min()) / (np.ptp(t) or 1)
    weight = 1 + (fitting.early_weight - 1) * earliness**fitting.early_power
    first = _fit(t, d, weight, fitting.n_apexes)
    if first is None:
        return None
    is_close = np.abs(t - first.time_s(d)) <= fitting.tolerance_s
    if is_close.all() or is_close.sum() < fitting.fewest_picks:
        return first
    return _fit(t[is_close], d[is_close], np.ones(is_close.sum()), fitting.n_apexes) or first


def _fit(t: np.ndarray, d: np.ndarray, weight: np.ndarray, n_apexes: int) -> Hyperbola | None:
    margin_m = max(1, 0.25 * np.ptp(d))
    apexes_m = np.linspace(d.min() - margin_m, d.max() + margin_m, n_apexes)
    sums = np.zeros((6, n_apexes))
    _regress(t, d, weight / weight.sum(), apexes_m, sums)
    ps, qs, errors = sums[:3]
    errors[~((ps >= 0) & (qs > 0))] = np.inf
    best = errors.argmin()
    if errors[best] == np.inf:
        return None
    d0 = apexes_m[best]
    p = ps[best]
    q = qs[best]
    mean_square = np.mean((t - np.sqrt(p + q * (d - d0) ** 2)) ** 2)
    return Hyperbola(
        d0_m=float(d0),
        t0_s=float(np.sqrt(p)),
        v_app_m_s=float(1 / np.sqrt(q)),
        rmse_s=float(np.sqrt(mean_square)),
        r2=float(1 - mean_square / (t.var() or np.nan)),
    )


@inner
def _regress(
    t: np.ndarray, d: np.ndarray, share: np.ndarray, apexes: np.ndarray, sums: np.ndarray
) -> None:
    """For each apex, regress t^2 = p + q (d - d0)^2. Leave p, q and the error in t in ``sums``.

    The apexes are the inner loop, so that they share the processor's vector lanes.
    """
    p = sums[0]
    q = sums[1]
    error = sums[2]
    mean_x = sums[3]
    xx = sums[4]
    xy = sums[5]
    mean_square = 0.0
    for i in range(len(t)):
        weight = share[i]
        at_m = d[i]
        mean_square += weight * t[i] * t[i]
        for k in range(len(apexes)):
            mean_x[k] += weight * (at_m - apexes[k]) ** 2
    for i in range(len(t)):
        weight = share[i]
        at_m = d[i]
        y = t[i] * t[i] - mean_square
        for k in range(len(apexes)):
            x = (at_m - apexes[k]) ** 2 - mean_x[k]
            xx[k] += weight * x * x
            xy[k] += weight * x * y
    for k in range(len(apexes)):
        q[k] = xy[k] / xx[k]
        p[k] = mean_square - q[k] * mean_x[k]
    for i in range(len(t)):
        weight = share[i]
        at_m = d[i]
        at_s = t[i]
        for k in range(len(apexes)):
            error[k] += weight * (at_s - np.sqrt(p[k] + q[k] * (at_m - apexes[k]) ** 2)) ** 2
