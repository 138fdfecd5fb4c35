"""Small simulations for exercises, whose answers they hide."""

import numpy as np
import pandas as pd

from cetalab.whistles.simulate.tables import simulate_whistles

RATE_HZ = 48_000


def hidden_upsweep() -> tuple[np.ndarray, int]:
    """Twenty seconds of noise with one faint, straight upsweep in it, and their rate."""
    since_start_s = np.arange(20 * RATE_HZ) / RATE_HZ - 13.2
    is_sounding = (since_start_s > 0) & (since_start_s < 0.8)
    sweep = np.sin(2 * np.pi * (7000 * since_start_s + 1500 * since_start_s**2))
    noise = np.random.default_rng(0).standard_normal(len(sweep))
    return 0.02 * noise + np.where(is_sounding, 0.008 * sweep, 0), RATE_HZ


def planted_difference() -> pd.DataFrame:
    """A table of whistles whose three populations differ in just one variable."""
    whistles, _ = simulate_whistles(population_effect=0, encounter_effect=0, mixed_settings=False)
    whistles.loc[whistles["population"] == "Pelagic", "FREQCOFM"] += whistles["FREQCOFM"].std()
    return whistles
