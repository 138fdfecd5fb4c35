"""Is 96 kHz enough? Search the same sound again at that rate."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cetalab import audio
from cetalab.clicks.detection import sums
from cetalab.clicks.detection.archive import Detection, part_of
from cetalab.clicks.detection.clips import Clips
from cetalab.clicks.detection.from_sound import Span, search_span
from cetalab.clicks.detection.measures import Measures
from cetalab.clicks.detection.method import Method
from cetalab.clicks.events import make_events
from cetalab.clicks.extras.resampling import Resampled
from cetalab.clicks.extras.rule import built_in_rule
from cetalab.clicks.io.pgdf_inventory import has_sound
from cetalab.compute.batch import for_each
from cetalab.compute.cache import Tables
from cetalab.io.inventory import Inventory

MARGIN_S = 0.001  # by which a click may begin earlier or later at the other rate


class Excerpt(NamedTuple):
    file: audio.AudioFile
    first: int  # the frame of its first click
    last: int


def at_96_khz(
    inventory: Inventory,
    found: Detection,
    *,
    channel: int = 1,
    rate_hz: int = 96_000,
    most: int = 40,
    cache: str | Path | None = None,
) -> pd.DataFrame | None:
    """Resample the busiest minute of each of the busiest files, and search it again.

    Parameters
    ----------
    inventory, channel, cache
        As were given to `detect_all`. PAMGuard's binaries cannot be resampled, and give None.
    found
        Its result, whose steps and settings are used again. The question is about the paper's
        clicks, so other settings than the paper's give None.
    rate_hz
        The lower rate. Files that are no faster are passed over.
    most
        The number of files.

    Returns
    -------
    table
        By the built-in rule's species as recorded: the ``files``, how many get the
        ``same_species``, the median share of their clicks that is kept, and the median shift of
        the rule's number.
    """
    if not has_sound(inventory) or not found.method.settings.is_papers:
        return None
    faster = inventory.table[inventory.table["rate_hz"] > rate_hz].set_index("path")["audio"]
    n_clicks = found.stored.counts.groupby("file")["n_clicks"].sum()
    busiest = n_clicks[n_clicks.index.isin(faster.index)].nlargest(most).index
    if busiest.empty:
        return pd.DataFrame()
    recorded = pd.DataFrame([_busiest_minute(found, path) for path in busiest])
    parts = [
        part_of(inventory, Excerpt(faster[row.file], row.first, row.last), row.file)
        for row in recorded.itertuples()
    ]
    method = replace(found.method, measure_clicks=_no_measures)
    resampled = for_each(
        _search_resampled,
        parts,
        cache=cache,
        passes_over=(),
        method=method,
        channel=channel,
        rate_hz=rate_hz,
    )
    before = _by_the_rule(recorded, method)
    after = _by_the_rule(resampled.table("summed"), method)
    return _compared(before, after.reindex(before.index))


def _busiest_minute(found: Detection, path: str) -> dict[str, Any]:
    minutes = found.stored.sums_of_file(path)
    minute = minutes["minute"].to_numpy()
    busiest = minutes[minute == np.bincount(minute, minutes["n_clicks"]).argmax()]
    edges = {"first": int(busiest["first_sample"].min()), "last": int(busiest["last_sample"].max())}
    return {"file": path} | edges | _added_up(busiest)


def _added_up(rows: pd.DataFrame) -> dict[str, Any]:
    total = sums.as_rows(rows["clicks"], sums.SUMMED).sum(axis=0)
    return {"n_clicks": rows["n_clicks"].sum(), "clicks": total.tobytes()}


def _no_measures(clips: Clips, _: Measures) -> pd.DataFrame:
    return pd.DataFrame(index=range(len(clips)))


def _search_resampled(excerpt: Excerpt, *, method: Method, channel: int, rate_hz: int) -> Tables:
    """The number of clicks from the first to the last, and the sum of their spectra."""
    file = excerpt.file
    sound: Any = Resampled(file, rate_hz)
    n_frames = file.n_frames * rate_hz // file.rate_hz
    chain = audio.Chain(
        site="",
        files=[sound],
        firsts=np.zeros(1, int),
        lengths=np.array([n_frames]),
        starts=np.zeros(1, "M8[ns]"),
        skip_s=np.zeros(1),
    )
    start = round((excerpt.first / file.rate_hz - MARGIN_S) * rate_hz)
    stop = round((excerpt.last / file.rate_hz + MARGIN_S) * rate_hz)
    span = Span(chain, max(start, 0), min(stop, n_frames))
    found = search_span(span, method=method, channel=channel)
    return {"summed": pd.DataFrame([_added_up(found["sums"])])} if "sums" in found else {}


def _by_the_rule(summed: pd.DataFrame, method: Method) -> pd.DataFrame:
    """A row for each file with a click."""
    if summed.empty:
        return pd.DataFrame({"difference_db": [], "likely": [], "n_clicks": []})
    summed = summed.set_index("file").assign(species="", site="")
    totals = sums.as_rows(summed["clicks"], sums.SUMMED).copy()
    events = make_events(
        summed,
        spectrum_db=sums.mean_db(totals, summed["n_clicks"].to_numpy()),
        sample_rate_hz=2 * totals.shape[1] * method.spectrum.bin_hz,
        fft_length=2 * totals.shape[1],
    )
    return built_in_rule().apply(events).assign(n_clicks=events["n_clicks"])


def _compared(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    changes = {
        "clicks_kept": after["n_clicks"].fillna(0) / before["n_clicks"],
        "shift_db": after["difference_db"] - before["difference_db"],
        "same_species": after["likely"] == before["likely"],
    }
    by_species = pd.DataFrame(changes).groupby(before["likely"].rename("as recorded"))
    return by_species.agg(
        files=("same_species", "size"),
        same_species=("same_species", "sum"),
        share_of_clicks_kept=("clicks_kept", "median"),
        median_shift_db=("shift_db", "median"),
    )
