"""How high the sun stands."""

from datetime import UTC

import numpy as np
import pandas as pd
from astral import Observer, sun

SUNSET_DEG = -0.833  # for the upper limb, with refraction


def elevation_deg(times_utc: pd.DatetimeIndex, latitude: float, longitude: float) -> np.ndarray:
    """Of the sun's centre, without refraction. A longitude may run from 0 to 360."""
    observer = Observer(latitude, (longitude + 180) % 360 - 180)
    times = times_utc.floor("s").tz_localize(UTC).to_pydatetime()
    return np.array([sun.elevation(observer, time, with_refraction=False) for time in times])
