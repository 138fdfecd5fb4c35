"""Would other bands tell the classes apart as well as the paper's?"""

from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import mannwhitneyu

from cetalab.clicks.classification.bands import bands_covered
from cetalab.clicks.classification.ratios import tol_ratios
from cetalab.clicks.events import has_spectra


def band_pair_separation(
    events: xr.Dataset, *, lowest_khz: float = 5, frequency_axis: str = "true"
) -> pd.DataFrame | None:
    """How well the ratio of each pair of bands would tell the classes apart on its own.

    The score is the area under the ROC curve, in whichever direction is better, for the two classes
    that the ratio separates worst: 0.5 is no use, and 1 is no overlap.

    Parameters
    ----------
    events, frequency_axis
        As for `tol_ratios`. Events without spectra give None.
    lowest_khz
        The lowest band to try. The highest is the last that the spectra cover.
    """
    if not has_spectra(events):
        return None
    bands_khz = bands_covered(events, lowest_khz)
    pairs = list(combinations(bands_khz, 2))
    ratios = tol_ratios(events, pairs, frequency_axis=frequency_axis).to_numpy()
    species = events["species"].to_numpy()
    areas = []
    for one, other in combinations(np.unique(species), 2):
        of_one = ratios[species == one]
        of_other = ratios[species == other]
        # The area is the share of pairs of events that are in order, which U counts.
        n_in_order = mannwhitneyu(of_one, of_other, method="asymptotic").statistic
        area = n_in_order / (len(of_one) * len(of_other))
        areas.append(np.maximum(area, 1 - area))
    index = pd.MultiIndex.from_tuples(pairs, names=["lower_khz", "upper_khz"])
    return pd.DataFrame({"separation": np.min(areas, axis=0)}, index)
