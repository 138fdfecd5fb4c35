"""Does an event hold the clicks of two classes? Its mean spectrum would name only one."""

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.clicks.detection.archive import Detection
from cetalab.clicks.detection.spectra import FAINTEST
from cetalab.clicks.events import EVENT_KEYS, NOISE, make_events
from cetalab.clicks.extras.rule import MIXED_RUNS, MIXED_SHARE
from cetalab.io.model_file import Model

RUN = 5  # clicks that vote together; few, because an event keeps only some single spectra
CLEAR = 0.7  # the probability at which a run counts for its class


def is_mixed(model: Model, events: xr.Dataset, found: Detection) -> np.ndarray:
    """Whether the model names two classes, other than noise, in an event's runs of five clicks.

    Each needs a fifth of the runs. This has been tried on simulated events only.
    """
    keys = events[EVENT_KEYS].to_dataframe().itertuples(index=False, name=None)
    mixed = []
    for site, start in keys:
        amplitudes = found.stored.examples_of(site, start)[:, : events.sizes["frequency"]]
        mixed.append(_holds_two(model, amplitudes, events))
    return np.array(mixed, bool)


def _holds_two(model: Model, amplitudes: np.ndarray, like: xr.Dataset) -> bool:
    n_runs = len(amplitudes) // RUN
    if n_runs < 2 * MIXED_RUNS:
        return False
    means = amplitudes[: n_runs * RUN].reshape(n_runs, RUN, -1).mean(axis=1, dtype=float)
    runs = make_events(
        pd.DataFrame({"species": "", "site": ""}, range(n_runs)),
        spectrum_db=20 * np.log10(means.clip(min=FAINTEST)),
        sample_rate_hz=like.sample_rate_hz,
        fft_length=round(like.sample_rate_hz / like["frequency"][1].item()),
    )
    named = model.predict(runs)
    is_clear = (named["probability"] >= CLEAR) & (named["likely"] != NOISE)
    counts = named.loc[is_clear, "likely"].value_counts()
    return bool((counts >= max(MIXED_RUNS, MIXED_SHARE * n_runs)).sum() >= 2)
