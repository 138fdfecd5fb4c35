"""Step 4. Events: the mean spectrum of each hour's clicks, and the effort behind each hour."""

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.clicks.detection.archive import Detection
from cetalab.clicks.detection.settings import MEASURED_WITH
from cetalab.clicks.detection.sums import mean_db
from cetalab.clicks.events import (
    NOISE_BIN_DB,
    RECORDED_SITES,
    event_length,
    event_names,
    make_events,
)
from cetalab.errors import InputError
from cetalab.presence.effort import recorded_periods


def hourly_events(
    found: Detection, *, min_clicks: int = 31, sensitivity_db: float | None = None
) -> xr.Dataset:
    """The mean spectrum of each clock hour with enough clicks, which the paper calls an event.

    As in PAMpal 1.0.4, it is ``20 log10(mean(A))`` over the amplitudes A of `click_spectra`.

    Parameters
    ----------
    found
        From `detect_all`, whose ``event_minutes`` can put another length in place of an hour.
    min_clicks
        The fewest clicks in an event. The paper says 30, and its code keeps 31 or more.
    sensitivity_db
        The level re 1 µPa that gives full scale, if you know it.

    Returns
    -------
    events
        Along ``event``: the ``site``, ``start``, ``n_clicks`` and an empty ``species``, then
        ``spectrum_db`` over ``frequency`` and the background ``noise_db``, in dB re full scale.
        ``attrs["measured_with"]`` has the settings, which a model of these events carries.
    """
    if min_clicks < 1:
        raise InputError(f"min_clicks must be 1 or more, not {min_clicks}.")
    n_bins = len(found.method.spectrum.frequency_hz)
    n_clicks = found.stored.n_clicks
    n_clicks = n_clicks[n_clicks >= min_clicks]
    sums = found.stored.sums_of(n_clicks.index)
    spectrum_db = mean_db(sums["clicks"], n_clicks.to_numpy())

    # Noise is held at half the resolution, as in the published files.
    noise_db = np.full((len(n_clicks), n_bins // 2), np.nan)
    coarse_db = mean_db(sums["noise"], n_clicks.to_numpy())[:, ::2] + NOISE_BIN_DB
    noise_db[:, : coarse_db.shape[1]] = coarse_db

    table = n_clicks.reset_index().assign(species="")
    table.index = pd.Index(event_names(table, found.method.event_minutes))
    events = make_events(
        table,
        spectrum_db=spectrum_db,
        noise_db=noise_db,
        sample_rate_hz=2 * n_bins * found.method.spectrum.bin_hz,
        fft_length=2 * n_bins,
        clip_level_db=np.nan if sensitivity_db is None else sensitivity_db,
    )
    filled = sums["filled"] / n_clicks.to_numpy()
    events.attrs[MEASURED_WITH] = found.method.settings.to_json()
    events.attrs[RECORDED_SITES] = found.sites
    return events.assign(window_filled=("event", filled))


def hourly_effort(found: Detection) -> pd.Series:
    """The seconds that were listened to in each hour, by ``site`` and ``start``.

    An hour with none is absent, not zero, since it says nothing about whales.

    Parameters
    ----------
    found
        From `detect_all`, whose ``event_minutes`` can put another length in place of an hour.
    """
    effort = recorded_periods(found.effort, event_length(found.method.event_minutes))
    effort.attrs = {"event_minutes": found.method.event_minutes}
    if found.period:
        effort.attrs |= {"period": found.period, RECORDED_SITES: found.sites}
    return effort
