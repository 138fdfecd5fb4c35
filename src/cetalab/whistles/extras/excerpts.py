"""Short pieces of the recordings with their contours, to look at and to listen to."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab import audio
from cetalab.errors import InputError
from cetalab.notebook.source import Source
from cetalab.whistles.extras.ridges import USUAL_SEARCH, Search
from cetalab.whistles.measurement.contours import Contours, points_of
from cetalab.whistles.measurement.measuring import measure_contours
from cetalab.whistles.measurement.spectrograms import Sound, as_audio, spectrogram

LEAD_IN_S = 0.3  # before the first whistle of a busy stretch
MARGIN_S = 0.05  # either side of one whistle, to show whether its trace stops short
MARGIN_HZ = 700  # above and below it
WITH_HARMONIC = 2.2  # times a whistle's frequency, so that its second harmonic shows
LOWEST_SHOWN_HZ = 1000  # unless a whistle is lower


@dataclass(frozen=True, kw_only=True, eq=False)
class Excerpt:
    """A box of one sound file.

    Attributes
    ----------
    spectrogram
        As `spectrogram` gives it.
    contours, analysts
        Ours that reach into the box, and an analyst's or None.
    """

    name: str
    file: audio.AudioFile
    channel: int
    spectrogram: xr.DataArray = field(repr=False)
    contours: pd.DataFrame = field(repr=False)
    analysts: pd.DataFrame | None = field(default=None, repr=False)

    def sound(self) -> tuple[np.ndarray, float]:
        """Its samples, unfiltered, and their rate."""
        rate_hz = self.file.rate_hz
        begin_s, end_s = self.spectrogram["time_s"].to_numpy()[[0, -1]]
        samples = self.file.read(int(begin_s * rate_hz), int(end_s * rate_hz), channel=self.channel)
        return samples, rate_hz


def busy_excerpts(
    table: pd.DataFrame,
    contours: Contours,
    source: Source[pd.DataFrame],
    *,
    most: int = 1,
    seconds: float = 5,
) -> list[Excerpt]:
    """A few ``seconds`` from each of the files with most whistles.

    Parameters
    ----------
    table, contours, source
        What `measure_all` gave, and what it was given.
    most
        Files.
    """
    excerpts = []
    for path, channel in table[["path", "channel"]].value_counts().index[:most]:
        own = table[(table["path"] == path) & (table["channel"] == channel)]
        begin_s = own["begin_s"].sort_values().iloc[len(own) // 3] - LEAD_IN_S
        excerpts += _if_readable(
            source.data.at[path, "name"],
            source.data.at[path, "audio"],
            points_of(contours, path=[path], whistle=own.index),
            channel=channel,
            begin_s=begin_s,
            end_s=begin_s + seconds,
            low_hz=min(LOWEST_SHOWN_HZ, own["low_hz"].min()),
            high_hz=WITH_HARMONIC * own["high_hz"].median(),
        )
    return excerpts


def poorest_excerpts(
    table: pd.DataFrame, contours: Contours, source: Source[pd.DataFrame], *, most: int = 20
) -> list[Excerpt]:
    """The whistles whose traces have the lowest quality, worst first.

    Parameters
    ----------
    table, contours, source
        What `measure_all` gave, and what it was given.
    """
    poorest = table.loc[
        table[["quality", "snr_db"]].sort_values(["quality", "snr_db"]).index[:most]
    ]
    theirs = points_of(contours, path=poorest["path"], whistle=poorest.index)
    excerpts = []
    for row in poorest.itertuples():
        excerpts += _if_readable(
            row.Index,
            source.data.at[row.path, "audio"],
            theirs[theirs["whistle"] == row.Index],
            channel=row.channel,
            begin_s=row.begin_s - MARGIN_S,
            end_s=row.end_s + MARGIN_S,
            low_hz=row.low_hz - MARGIN_HZ,
            high_hz=row.high_hz + MARGIN_HZ,
        )
    return excerpts


def clip_excerpts(
    found: Mapping[Sound, pd.DataFrame],
    analysts: Mapping[Sound, pd.DataFrame | None] | None = None,
    *,
    search: Search = USUAL_SEARCH,
) -> list[Excerpt]:
    """Short files whole, in the band of the ``search``, or the part of it about an analyst's trace.

    Parameters
    ----------
    found, analysts
        For each file: what `find_whistles` gave, and an analyst's contour or None.
    """
    low_hz, high_hz = search.band_hz
    excerpts = []
    for path, contours in found.items():
        hers = analysts.get(path) if analysts else None
        top_hz = math.inf if hers is None else WITH_HARMONIC * hers["frequency_hz"].median()
        file = as_audio(path)
        excerpts += _if_readable(
            file.path.name,
            file,
            contours,
            analysts=hers,
            channel=1,
            begin_s=0,
            end_s=file.seconds,
            low_hz=low_hz,
            high_hz=min(high_hz, top_hz),
        )
    return excerpts


def measure_excerpts(excerpts: Sequence[Excerpt]) -> pd.DataFrame | None:
    """For each whistle of `clip_excerpts`: when it begins, and ROCCA's 50 variables.

    The result is None if there is no excerpt.
    """
    tables = {}
    for excerpt in excerpts:
        begin_s = excerpt.contours.groupby("whistle")["time_s"].min().rename("begin_s")
        tables[excerpt.name] = begin_s.to_frame().join(measure_contours(excerpt.contours))
    return pd.concat(tables, names=["clip"]) if tables else None


def _if_readable(
    name: str,
    file: audio.AudioFile,
    contours: pd.DataFrame,
    *,
    analysts: pd.DataFrame | None = None,
    channel: int,
    **box: Any,
) -> list[Excerpt]:
    """One excerpt, or none. Damage beside a whistle is listed already, and must not end the run."""
    with suppress(InputError, OSError):
        snr_db = spectrogram(file, **box, channel=channel)
        if snr_db.size:
            in_view = contours[contours["time_s"].between(box["begin_s"], box["end_s"])]
            excerpt = Excerpt(
                name=name,
                file=file,
                channel=channel,
                spectrogram=snr_db,
                contours=in_view,
                analysts=analysts,
            )
            return [excerpt]
    return []
