"""How likely each place on one side of the cable is, when a note's arrivals err together.

An arrival is at t = emitted + R / c + echo sqrt(R / 1 km) + shared + own error, for a range R. The
shared error is alike on channels that are near, so kilometres of picks say little more than one.
All that is known only roughly is Gaussian, and so becomes part of one covariance of the arrivals.

Delays fix the place along the cable well, and its distance from the cable badly and unevenly. So
the first is solved for, and the second is summed over.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dtrtri

from cetalab.das.extras.fit.abeam import Abeam
from cetalab.das.extras.fit.arrivals import Arrivals
from cetalab.das.extras.fit.least_squares import PLACE_SD_M, median
from cetalab.das.extras.fit.priors import Priors
from cetalab.das.positions.grid_search import Grid

# From the first fit, the distances that are tried: 12 m apart near it, and out to 17 km.
STEPS_M = 50 * np.sinh(np.linspace(-6.5, 6.5, 53))
ROUNDS = 2  # of Gauss-Newton along the cable
EMISSION_SD_S = 10.0  # which says next to nothing


class Seas(NamedTuple):
    """Kinds of sea: the chance of each, and its echoes as multiples of the priors' values."""

    chance: np.ndarray
    echo: np.ndarray
    shared: np.ndarray


# A note's own arrivals say, as far as they can, which of these it came through.
SEAS = Seas(
    chance=np.array([0.15, 0.15, 0.45, 0.25]),
    echo=np.array([0.0, 0.0, 1.0, 1.0]),
    shared=np.array([0.0, 1.2, 1.0, 2.5]),
)


class Ridges(NamedTuple):
    """The best place over (sea, distance from the cable)."""

    places: np.ndarray
    along_m2: np.ndarray  # the variance of each along the cable
    log_density: np.ndarray
    peaks: np.ndarray  # each sea's best place of all


class Side(NamedTuple):
    place: np.ndarray
    covariance: np.ndarray
    log_evidence: float
    off_m: float  # from the cable
    emitted_s: float


def weigh_side(
    heard: Arrivals, own_sd_s: np.ndarray, first: Abeam, grid: Grid, priors: Priors
) -> Side:
    """The best place on the side of ``first``, the spread round it, and that side's evidence."""
    off_m = np.unique((first.off_m + STEPS_M).clip(min=0))
    width_m = np.gradient(off_m)
    width_m[0] /= 2
    covariances = _covariances(heard, own_sd_s, first.place, grid, priors)
    places, along_m2, log_density, peaks = _ridges(heard, covariances, first, off_m, grid, priors)

    log_mass = log_density + np.log(np.outer(SEAS.chance, width_m))
    highest = log_mass.max()
    log_evidence = float(highest + np.log(np.exp(log_mass - highest).sum()))
    mass = np.exp(log_mass - log_evidence)  # over (sea, distance)
    of_sea = mass.sum(axis=1)
    place = of_sea @ peaks
    offsets = (places - place).reshape(-1, 2)
    spread = (offsets.T * mass.ravel()) @ offsets
    spread += (mass * along_m2).sum() * np.outer(first.along, first.along)
    spread += priors.route_sd_m**2 * np.eye(2)

    echo = of_sea @ SEAS.echo
    travel_s = _travel_s(heard.ranges_m(place, grid.source_depth_m), echo, grid, priors)
    emitted_s = median(heard.time_s - travel_s)
    return Side(place, spread, log_evidence, (place - first.foot) @ first.outward, emitted_s)


def _covariances(
    heard: Arrivals, own_sd_s: np.ndarray, place: np.ndarray, grid: Grid, priors: Priors
) -> np.ndarray:
    """Of the arrivals in each sea: what is unsure in any, plus its echo and shared errors."""
    range_m = heard.ranges_m(place, grid.source_depth_m)
    below_m = heard.where[:, 2] - grid.source_depth_m
    effects_s = np.array(
        [
            np.full(len(range_m), EMISSION_SD_S),
            priors.speed_sd * range_m / grid.speed_m_s,
            priors.depth_sd_m * below_m / range_m / grid.speed_m_s,
            priors.band_sd_s * heard.bands,
            priors.fading_sd_s * np.log(range_m),
        ]
    )
    growth = np.sqrt(np.outer(range_m, range_m)) / 1000
    alike = np.exp(-np.abs(heard.distance_m[:, None] - heard.distance_m) / priors.shared_m)
    in_any_sea = effects_s.T @ effects_s + np.diag(own_sd_s**2)
    of_echo = (SEAS.echo * priors.echo_sd_s)[:, None, None] ** 2
    shared = (SEAS.shared * priors.shared_sd_s)[:, None, None] ** 2
    return in_any_sea + growth * (of_echo + shared * alike)


def _ridges(
    heard: Arrivals,
    covariances: np.ndarray,
    first: Abeam,
    off_m: np.ndarray,
    grid: Grid,
    priors: Priors,
) -> Ridges:
    factors = np.linalg.cholesky(covariances)
    whiteners = np.array([dtrtri(factor, lower=True)[0].T for factor in factors])
    # The unknown time of emission takes up the mean over the arrivals.
    whiteners -= whiteners.mean(axis=1, keepdims=True)
    time_s = heard.time_s - heard.time_s.min() - priors.band_s * heard.bands
    along = first.along
    channels_m = heard.where[:, :2] @ along
    places = first.foot + off_m[:, None] * first.outward
    for _ in range(ROUNDS):
        range_m = heard.ranges_m(places, grid.source_depth_m)
        late_s = time_s - _travel_s(range_m, SEAS.echo[:, None, None], grid, priors)
        misfit = late_s @ whiteners
        cosines = ((places @ along)[..., None] - channels_m) / range_m
        slopes = cosines @ (whiteners / grid.speed_m_s)
        precision = np.vecdot(slopes, slopes) + PLACE_SD_M**-2
        shift_m = np.vecdot(slopes, misfit) / precision
        places = places + shift_m[..., None] * along
    squares = np.vecdot(misfit, misfit) - precision * shift_m**2 + (off_m / PLACE_SD_M) ** 2
    log_scales = np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)
    log_density = -(squares + np.log(precision)) / 2 - log_scales
    peaks = []
    for own_places, own_squares in zip(places, squares, strict=True):
        peak_m = _lowest(off_m, own_squares)
        peaks.append([np.interp(peak_m, off_m, axis) for axis in own_places.T])
    return Ridges(places, 1 / precision, log_density, np.array(peaks))


def _travel_s(range_m: np.ndarray, echo: ArrayLike, grid: Grid, priors: Priors) -> np.ndarray:
    return range_m / grid.speed_m_s + np.multiply(echo, priors.echo_s) * np.sqrt(range_m / 1000)


def _lowest(x: np.ndarray, y: np.ndarray) -> float:
    """Where y is least, by the parabola through its lowest point and the two beside it."""
    i = int(y.argmin())
    if i in (0, len(y) - 1):
        return float(x[i])
    before, at, after = x[i - 1 : i + 2]
    slopes = (y[i] - y[i - 1]) / (at - before), (y[i + 1] - y[i]) / (after - at)
    return float(np.interp(0, slopes, [(before + at) / 2, (at + after) / 2]))
