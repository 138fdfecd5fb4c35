"""The paper's two tables, which list settings, as this run has them."""

import pandas as pd
import xarray as xr

from cetalab.das.io.strain.arrays import piece_of
from cetalab.das.notes.feature_settings import FEATURES, VIEWS, Features
from cetalab.das.picking.kvp import MORLET, Kvp

LOWEST_CYCLES = 2  # in a frame, of the lowest frequency that it measures


def picker_table(strain: xr.DataArray, kvp: Kvp = MORLET) -> pd.DataFrame | None:
    """Table 1: the picker's settings for this strain. Strain without channels gives None."""
    if not strain.size:
        return None
    settings = {
        "Sampling rate (Hz)": f"{piece_of(strain).rate_hz:g}",
        "Wavelet": kvp.wavelet.capitalize(),
        "Centre of the highest band (Hz)": f"{kvp.centres_hz[0]:.1f}",
        "Centre of the lowest band (Hz)": f"{kvp.centres_hz[-1]:.1f}",
        "Bands": f"{kvp.n_wavelets}",
        "Window of kurtosis (cycles)": f"{kvp.cf_cycles:g}",
        "Rise in kurtosis that triggers a band": f"{kvp.jump:g}",
        "Time allowed for that rise (cycles)": f"{kvp.jmp_cycles:g}",
        "Least time between triggers (s)": f"{kvp.mingap:g}",
        "Fewest bands in a pick": f"{kvp.nbands}",
    }
    return pd.Series(settings, name="value").rename_axis("setting").to_frame()


def spectrogram_table(strain: xr.DataArray, features: Features = FEATURES) -> pd.DataFrame | None:
    """Table 2: what each spectrogram resolves in this strain, or None if it has no channels."""
    if not strain.size:
        return None
    rate_hz = piece_of(strain).rate_hz
    rows = {}
    for view in VIEWS:
        n = features.fft_length(rate_hz, view)
        rows[f"{view}-oriented"] = {
            "FFT length": n,
            "overlap (%)": round(100 * features.overlap),
            "time step (ms)": round(1000 * features.hop(n) / rate_hz, 1),
            "bin width (Hz)": round(rate_hz / n, 4),
            "lowest frequency (Hz)": round(LOWEST_CYCLES * rate_hz / n, 4),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("spectrogram")
