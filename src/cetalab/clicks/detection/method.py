"""The steps of detection with their settings, and batches of clips taken through them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.clicks.detection import spectra
from cetalab.clicks.detection.click_types import DROPPED, ClickTypes
from cetalab.clicks.detection.clips import Clips
from cetalab.clicks.detection.measures import Measures
from cetalab.clicks.detection.settings import Settings
from cetalab.clicks.detection.spectra import Spectrum
from cetalab.clicks.detection.sums import EventSums
from cetalab.clicks.detection.trigger import Trigger
from cetalab.compute.cache import Tables
from cetalab.errors import InputError

BEHIND_THE_TYPE = ["peak_hz", "band_diff_db"]  # left out of the table of clicks
UNKNOWN_PEAK = -1.0  # since NaN is no key


@dataclass(frozen=True, kw_only=True)
class Method:
    """All that decides what `detect_all` finds. Its arguments describe each field."""

    trigger: Trigger
    types: ClickTypes
    spectrum: Spectrum
    measures: Measures
    event_minutes: int
    type_clicks: Callable[[Clips, ClickTypes], pd.DataFrame]
    click_spectra: Callable[[Clips, Spectrum], xr.DataArray]
    noise_spectra: Callable[[Clips, Spectrum], xr.DataArray]
    measure_clicks: Callable[[Clips, Measures], pd.DataFrame]

    @property
    def settings(self) -> Settings:
        return Settings(
            trigger=self.trigger,
            types=self.types,
            spectrum=self.spectrum,
            event_minutes=self.event_minutes,
        )


class Findings:
    """What one span or binary holds, gathered from its batches of clips."""

    def __init__(self, method: Method) -> None:
        self._method = method
        self._triggers_by_peak: Counter[float] = Counter()
        self._clicks: list[pd.DataFrame] = []
        self._sums = EventSums(method.spectrum, method.event_minutes)

    def add(self, where: pd.DataFrame, channels: Sequence[Clips]) -> None:
        """Type a batch of clips, measure those that are kept, and sum their spectra by event.

        ``where`` has each clip's ``time``, ``file`` and ``start_sample``. The first of the
        ``channels`` is typed and measured; spectra are the mean over all.
        """
        if not len(where):
            return
        method = self._method
        types = method.type_clicks(channels[0], method.types)
        _check_rows("type_clicks", types, channels[0], pd.DataFrame, "click_type")
        self._triggers_by_peak.update(_counted_by_peak(types))
        is_kept = types["click_type"].to_numpy() != DROPPED
        if not is_kept.any():
            return

        kept = [clips.take(is_kept) for clips in channels]
        measures = method.measure_clicks(kept[0], method.measures)
        _check_rows("measure_clicks", measures, kept[0], pd.DataFrame)
        columns = {name: where[name].array[is_kept] for name in where}
        columns["n_samples"] = kept[0].lengths
        columns |= {
            name: types[name].array[is_kept] for name in types if name not in BEHIND_THE_TYPE
        }
        columns |= {name: measures[name].array for name in measures}
        clicks = pd.DataFrame(columns, copy=False)
        self._clicks.append(clicks)

        signal = _mean([method.click_spectra(clips, method.spectrum) for clips in kept])
        _check_rows("click_spectra", signal, kept[0], xr.DataArray, "frequency")
        noise = _mean([method.noise_spectra(clips, method.spectrum) for clips in kept])
        _check_rows("noise_spectra", noise, kept[0], xr.DataArray, "frequency")
        filled = spectra.window_filled(kept[0], method.spectrum)
        self._sums.add(clicks, signal, noise, filled=filled, rate_hz=kept[0].rate_hz)

    def tables(self) -> Tables:
        """Its ``triggers`` by their peak, its ``clicks``, and their ``sums`` and ``examples``."""
        tables = {}
        if self._triggers_by_peak:
            by_peak = self._triggers_by_peak.items()
            tables["triggers"] = pd.DataFrame(by_peak, columns=["peak_hz", "n"])
        if self._clicks:
            tables["clicks"] = pd.concat(self._clicks, ignore_index=True)
            tables |= self._sums.tables()
        return tables


def _counted_by_peak(types: pd.DataFrame) -> dict[float, int]:
    """A step of the user's own need not say where its clips peak."""
    if "peak_hz" not in types:
        return {UNKNOWN_PEAK: len(types)}
    peak_hz = np.nan_to_num(types["peak_hz"].to_numpy(float), nan=UNKNOWN_PEAK)
    peaks_hz, n = np.unique(peak_hz, return_counts=True)
    return dict(zip(peaks_hz.tolist(), n.tolist(), strict=True))


def _mean(channels: Sequence[xr.DataArray]) -> xr.DataArray:
    if len(channels) == 1:
        return channels[0]
    return sum(channels[1:], start=channels[0]) / len(channels)


def _check_rows(step: str, result: Any, clips: Clips, kind: type, name: str = "") -> None:
    """A step may be the user's own."""
    is_of_kind = isinstance(result, kind)
    if is_of_kind and result.shape[:1] == (len(clips),):
        names = result.coords if kind is xr.DataArray else result.columns
        if not name or name in names:
            return
    having = f" and {name!r}" if name else ""
    raise InputError(
        f"{step} must give a {kind.__name__} with a row for each clip{having}, as "
        f"clicks.{step} does."
    )
