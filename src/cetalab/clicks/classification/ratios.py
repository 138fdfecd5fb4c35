"""Step 5. Two numbers for each event: the ratios between its band levels."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.clicks.classification.bands import (
    band_edges_hz,
    band_level_db,
    bands_covered,
    exact_levels_db,
)
from cetalab.clicks.events import has_spectra
from cetalab.errors import InputError

type Pairs = Sequence[Sequence[float]]  # of bands' names in kHz

LOWEST_KHZ = 1  # of all bands; the trigger's first filter leaves nothing below it
RATIO_COLUMN = re.compile(r"ratio_(\d+(?:\.\d+)?)_(\d+(?:\.\d+)?)_db")
MANY_BANDS = 7  # in a row, which no one chooses by hand


def band_levels(
    events: xr.Dataset, pairs_khz: Pairs, *, frequency_axis: str = "true"
) -> pd.DataFrame | None:
    """Each event's `band_level_db` in every band of those pairs, such as ``level_16_db``.

    Parameters
    ----------
    events, pairs_khz, frequency_axis
        As for `tol_ratios`. Events without spectra give None.
    """
    if any(len(pair) != 2 or pair[0] == pair[1] for pair in pairs_khz):
        raise InputError(
            "Give pairs of different bands as band_pairs_khz, such as [[16, 25], [25, 40]], or [] "
            f"for all bands, not {pairs_khz}."
        )
    if not has_spectra(events):
        return None
    if not pairs_khz:
        bands_khz = bands_covered(events, LOWEST_KHZ)
        return _exact_levels(events, bands_khz).rename(columns=_level_name)
    levels_db = {}
    for band in bands_in(pairs_khz):
        level_db = band_level_db(events["spectrum_db"], band, frequency_axis=frequency_axis)
        levels_db[_level_name(band)] = level_db.to_numpy()
    return pd.DataFrame(levels_db, events.indexes["event"])


def tol_ratios(
    events: xr.Dataset, pairs_khz: Pairs = ((16, 25), (25, 40)), *, frequency_axis: str = "true"
) -> pd.DataFrame:
    """For each event and each pair of bands, the first band's level minus the second's.

    These are the TOL ratios of Zahn et al. (2024), from `band_levels`. Gain and normalisation
    cancel. Events that came as a table of ratios give those back.

    With no pairs, every band that the spectra hold is paired with the next one up, which keeps the
    whole shape of the spectrum. Those bands depend on the frequency axis alone, so nothing is
    chosen from the events or their labels.

    Parameters
    ----------
    events
        From `hourly_events`, or the ``data`` of `load_measurements`.
    pairs_khz
        The names of one-third octave bands, or [] for all from 1 kHz up that are wider than a bin.
    frequency_axis
        "true", or "pampal" for the published numbers. Train and predict on the same one. With no
        pairs it is always "true", and a bin on a band's edge counts in part.

    Returns
    -------
    ratios
        A column for each pair, such as ``ratio_16_25_db``.
    """
    if not pairs_khz and has_spectra(events):
        return neighbour_ratios(events, bands_covered(events, LOWEST_KHZ))
    levels_db = band_levels(events, pairs_khz, frequency_axis=frequency_axis)
    if levels_db is None:
        return events["ratio_db"].to_pandas().rename_axis(columns=None)
    ratios = {
        ratio_name(first, second): levels_db[_level_name(first)] - levels_db[_level_name(second)]
        for first, second in pairs_khz
    }
    return pd.DataFrame(ratios)


def neighbour_ratios(events: xr.Dataset, bands_khz: Sequence[float]) -> pd.DataFrame:
    """Each of those bands' level minus that of the next."""
    levels_db = _exact_levels(events, bands_khz)
    ratios = {
        ratio_name(lower, upper): levels_db[lower] - levels_db[upper]
        for lower, upper in pairwise(bands_khz)
    }
    return pd.DataFrame(ratios)


def bands_named(columns: Iterable[str]) -> list[float]:
    """The bands behind the columns of `neighbour_ratios`; none if they are other columns."""
    names = list(columns)
    matches = [RATIO_COLUMN.fullmatch(str(name)) for name in names]
    bands_khz = bands_in([[float(match[1]), float(match[2])] for match in matches if match])
    is_chain = names == [ratio_name(*pair) for pair in pairwise(bands_khz)]
    return bands_khz if is_chain else []


def ratio_label(name: str, *, unit: str = " (dB)") -> str:
    """A ratio's name in words. A column that the user has named keeps its name."""
    match name.split("_"):
        case ["ratio", first, second, "db"]:
            return f"{first} to {second} kHz{unit}"
    return name


def has_all_bands(columns: Iterable[str]) -> bool:
    """Whether these are the many ratios that `tol_ratios` gives without pairs."""
    return len(bands_named(columns)) >= MANY_BANDS


def ratio_statistics(ratios: pd.DataFrame, species: pd.Series) -> pd.DataFrame:
    """The ``amplitude_mean``, ``plain_mean`` and ``median`` of each class's ratios, in dB.

    The first is what Zahn et al. (2024) call the mean: ``20 log10(mean(10^(ratio / 20)))``.

    Parameters
    ----------
    ratios
        From `tol_ratios`.
    species
        Each event's class.
    """
    groups = ratios.groupby(species)
    statistics = {
        "amplitude_mean": groups.apply(amplitude_mean_db),
        "plain_mean": groups.mean(),
        "median": groups.median(),
    }
    table = pd.DataFrame({name: values.stack() for name, values in statistics.items()})
    return table.rename_axis(["species", "ratio"])


def frequency_axis_shift(events: xr.Dataset, pairs_khz: Pairs) -> pd.DataFrame | None:
    """The median and the largest amount by which PAMpal's axis moves each ratio.

    Parameters
    ----------
    events, pairs_khz
        As for `tol_ratios`. Events without spectra give None, and so do no pairs.
    """
    if not has_spectra(events) or not pairs_khz:
        return None
    true = tol_ratios(events, pairs_khz, frequency_axis="true")
    pampal = tol_ratios(events, pairs_khz, frequency_axis="pampal")
    shift = (pampal - true).abs().agg(["median", "max"]).T
    return shift.add_suffix(" shift (dB)").rename_axis("ratio")


def amplitude_mean_db(levels_db: pd.DataFrame) -> pd.Series:
    return 20 * np.log10((10 ** (levels_db / 20)).mean())


def ratio_name(first_khz: float, second_khz: float) -> str:
    return f"ratio_{first_khz:g}_{second_khz:g}_db"


def bands_in(pairs_khz: Pairs) -> list[float]:
    return list(dict.fromkeys(band for pair in pairs_khz for band in pair))


def _exact_levels(events: xr.Dataset, bands_khz: Sequence[float]) -> pd.DataFrame:
    levels_db = exact_levels_db(events, [band_edges_hz(band) for band in bands_khz])
    return pd.DataFrame(levels_db, events.indexes["event"], bands_khz)


def _level_name(band_khz: float) -> str:
    return f"level_{band_khz:g}_db"
