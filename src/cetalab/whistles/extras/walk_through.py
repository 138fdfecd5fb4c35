"""Choose one good whistle on which to show the steps, without searching the whole archive."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pandas as pd

from cetalab.errors import InputError
from cetalab.io import raven
from cetalab.notebook.source import Source
from cetalab.whistles.extras.contour_accuracy import SILBIDO
from cetalab.whistles.extras.ridges import USUAL_SEARCH, Search, find_paths
from cetalab.whistles.measurement.measuring import boxes_of
from cetalab.whistles.measurement.spectrograms import PAPERS_RESOLUTION, Resolution, over_the_noise
from cetalab.whistles.measurement.tracing import best_path, checked_spectrogram

MOST_BOXES = 12  # that are traced and compared
GLANCE_S = 5  # of sound that is searched at a time
MOST_GLANCES = 8  # before giving up, which take under half a second
MARGIN_HZ = 1000  # round a whistle that was found: about as loose as an analyst's box
ALONE = 0.9  # of the frames, in which a whistle must be the loudest sound in its box

type Box = dict[str, Any]


def example_box(
    source: Source[pd.DataFrame],
    *,
    search: Search = USUAL_SEARCH,
    resolution: Resolution = PAPERS_RESOLUTION,
) -> Box:
    """A box round a long, clear, lone whistle, as the arguments of `spectrogram` and `trace`.

    It is the best of the first few selections or, without any, of the whistles in the first few
    seconds of the first files. If those hold none, the box is empty, and so is its spectrogram.

    Returns
    -------
    box
        ``path``, ``channel``, ``begin_s``, ``end_s``, ``low_hz`` and ``high_hz``.
    """
    boxes = source.given["selections"]
    if boxes is None:
        boxes = _first_found(source.data, search, resolution)
    best = {"path": source.data["audio"].iloc[0], "channel": 1} | dict.fromkeys(raven.BOX, 0)
    most = (False, -float("inf"))
    for box in boxes.reindex(columns=list(best)).head(MOST_BOXES).to_dict("records"):
        with suppress(InputError, OSError):  # the run over every file lists these
            merit = _merit(box, resolution)
            if merit > most:
                best = box
                most = merit
    return best


def _merit(box: Box, resolution: Resolution) -> tuple[bool, float]:
    """Whether a box's whistle is alone in it, and then how long and clear it is."""
    snr_db = checked_spectrogram(**box, resolution=resolution)
    contour = best_path(snr_db)
    loudest_hz = snr_db.idxmax("frequency_hz").to_numpy()
    is_loudest = abs(contour["frequency_hz"] - loudest_hz) <= SILBIDO.within_hz
    # Its weaker points count, so that a path that strays from its ridge loses.
    return is_loudest.mean() >= ALONE, contour["snr_db"].quantile(0.1) * len(contour)


def _first_found(files: pd.DataFrame, search: Search, resolution: Resolution) -> pd.DataFrame:
    bins = range(*(round(hz / resolution.bin_hz) for hz in search.band_hz))
    boxes: list[pd.DataFrame] = []
    for row, begin_s in islice(_glances(files), MOST_GLANCES):
        end_s = min(begin_s + GLANCE_S, row.seconds)
        frames = range(int(begin_s / resolution.hop_s), int(end_s / resolution.hop_s))
        with suppress(InputError, OSError):
            # Not as a box, in which a ship's steady tone might be one flat whistle and is kept.
            snr_db = over_the_noise(row.audio, frames, bins, resolution, channel=row.channel)
            found = find_paths(snr_db, search)
            if len(found):
                own = boxes_of(found, margin_hz=MARGIN_HZ, resolution=resolution)
                boxes.append(own.assign(path=row.Index, channel=row.channel))
        if sum(map(len, boxes)) >= MOST_BOXES:
            break
    return pd.concat(boxes) if boxes else pd.DataFrame()


def _glances(files: pd.DataFrame) -> Iterator[tuple[Any, float]]:
    """The start of each file, then what follows that in each, and so on."""
    for begin_s in range(0, MOST_GLANCES * GLANCE_S, GLANCE_S):
        for row in files[files["seconds"] > begin_s].itertuples():
            yield row, begin_s
