"""Whistles as items for the review page."""

import io
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import resample_poly

from cetalab.audio import AudioFile
from cetalab.compute.batch import Part, for_each
from cetalab.compute.cache import Tables
from cetalab.errors import InputError
from cetalab.notebook.source import Source
from cetalab.review import Evidence, Line, Panel, Review, as_mp3
from cetalab.review.sampling import MODEL_CALL
from cetalab.whistles.measurement.contours import Contours, by_whistle, points_of
from cetalab.whistles.measurement.measuring import boxes_of
from cetalab.whistles.measurement.spectrograms import spectrogram
from cetalab.whistles.review.decisions import CLASS, NOISE, PLACE, WHISTLE, Reviewed, places_of

SURE = 0.9  # the score below which a found whistle is doubtful
MARGIN_S = 0.15  # either side, to show whether the trace stops short or runs on
LOWEST_DB = 3  # over the noise, below which all is black
RANGE_DB = 20
MOST_CELLS = 128  # along either side of the picture, which keeps the page small
PLAYED_HZ = 22_050  # at half speed, that holds sound up to 22 kHz
LONGEST_PLAYED_S = 2  # of the sound itself
TRACE_COLOUR = "#56B4E9"


def whistles_to_review(
    contours: Contours,
    source: Source[pd.DataFrame],
    reviewed: Reviewed,
    *,
    min_quality: float = 0.6,
    cache: str | Path | None = None,
) -> Review:
    """Each contour on its spectrogram, with its sound, for ``review.write_page``.

    One is doubtful if the finder is less than 90% sure of it, or if its trace is poor.

    Parameters
    ----------
    contours, source
        All the contours, before any decision took some away, and their recordings.
    reviewed
        From `with_decisions`. The page saves those decisions again, with the new ones.
    min_quality
        As in `Sampling`.
    cache
        A folder that keeps each picture and sound.
    """
    boxes = by_whistle(lambda piece: boxes_of(piece).join(places_of(piece, source)), contours)
    boxes = boxes.reset_index().set_index(PLACE)
    if "score" not in boxes:
        boxes["score"] = np.nan
    boxes["channel"] = boxes["path"].map(source.data["channel"])
    if (selections := source.given["selections"]) is not None:
        boxes["channel"] = boxes["whistle"].map(selections["channel"]).fillna(boxes["channel"])
    items = boxes[~boxes.index.duplicated()].sort_values(["score", "quality"], kind="stable")
    is_doubtful = (items["score"] < SURE) | (items["quality"] < min_quality)
    return Review(
        name="whistles",
        items=items.assign(
            verdict=[_in_words(row) for row in items.itertuples()],
            proposed=WHISTLE,
            is_doubtful=is_doubtful,
            **{MODEL_CALL: np.where(is_doubtful, "review", WHISTLE)},
        ),
        decided=reviewed.decisions,
        keys=[],
        label_column=CLASS,
        classes=[WHISTLE],
        rejected=NOISE,
        parameter="reviewed",
        evidence=lambda shown: _evidence(shown, contours, source, cache),
    )


def _in_words(row: Any) -> str:
    trace = f"{row.quality:.0%} of the trace lies on a clear ridge."
    if np.isnan(row.score):
        return f"It is from a selection or a correction of yours. {trace}"
    return f"The finder is {row.score:.0%} sure that this is a whistle. {trace}"


def _evidence(
    shown: pd.DataFrame,
    contours: Contours,
    source: Source[pd.DataFrame],
    cache: str | Path | None,
) -> Iterator[Evidence]:
    parts = []
    for row in shown.itertuples():
        file = source.data.at[row.path, "audio"]
        # An octave each way shows if the contour has a harmonic, or is one.
        box = {
            "begin_s": max(row.begin_s - MARGIN_S, 0),
            "end_s": min(row.end_s + MARGIN_S, file.seconds),
            "low_hz": row.low_hz / 2,
            "high_hz": min(2 * row.high_hz, file.rate_hz / 2),
            "channel": int(row.channel),
        }
        parts.append(Part((file, box), [file.path] if source.kind == "own" else []))
    results = for_each(_picture_and_sound, parts, cache=cache, passes_over=())
    points = points_of(contours, path=shown["path"], whistle=shown["whistle"])
    rows_of = points.groupby("whistle").indices
    made = zip(shown["whistle"], results.pieces("picture"), results.pieces("sound"), strict=True)
    for whistle, (part, picture), (_, sound) in made:
        if not picture:
            yield Evidence(panels=[], caption="The sound beside this whistle cannot be read.")
            continue
        panels = _panels(np.load(io.BytesIO(picture)), points.iloc[rows_of[whistle]])
        caption = f"{whistle}, in {part.given[0].path.name}, at half speed."
        yield Evidence(panels=panels, sound=sound, caption=caption)


def _panels(picture: Any, contour: pd.DataFrame) -> list[Panel]:
    axes = {
        "x_label": "Time in the file (s)",
        "y_label": "Frequency (kHz)",
        "x_range": tuple(picture["time_s"]),
        "y_range": tuple(picture["frequency_hz"] / 1000),
        "image": picture["levels"],
    }
    khz = contour["frequency_hz"].to_numpy() / 1000
    trace = Line(name="the trace", x=contour["time_s"], y=khz, colour=TRACE_COLOUR)
    return [Panel(title="With its trace", lines=[trace], **axes), Panel(title="Without", **axes)]


def _picture_and_sound(given: tuple[AudioFile, dict[str, Any]]) -> Tables:
    file, box = given
    start = round(box["begin_s"] * file.rate_hz)
    stop = round(min(box["end_s"], box["begin_s"] + LONGEST_PLAYED_S) * file.rate_hz)
    try:
        snr_db = spectrogram(file, **box).transpose("frequency_hz", "time_s")
        samples = file.read(start, stop, channel=box["channel"])
    except InputError:  # the damage is listed already
        return {"picture": b"", "sound": b""}
    if min(snr_db.shape) < 2:
        return {"picture": b"", "sound": b""}
    coarse_db = snr_db.to_numpy()
    edges = []
    for axis, name in enumerate(snr_db.dims):
        centres = snr_db[name].to_numpy()
        n_joined = -(-len(centres) // MOST_CELLS)
        n_kept = len(centres) // n_joined * n_joined
        starts = range(0, n_kept, n_joined)
        coarse_db = np.maximum.reduceat(coarse_db.take(range(n_kept), axis), starts, axis)
        edges.append(_outer_edges(centres[:n_kept]))
    picture = io.BytesIO()
    np.savez(
        picture,
        levels=((coarse_db - LOWEST_DB) / RANGE_DB).astype(np.float16),
        frequency_hz=edges[0],
        time_s=edges[1],
    )
    ratio = Fraction(2 * PLAYED_HZ, file.rate_hz).limit_denominator(50)
    # Differencing turns down the rumble of the sea, which would set the volume.
    played = resample_poly(np.diff(samples), ratio.numerator, ratio.denominator)
    return {"picture": picture.getvalue(), "sound": as_mp3(played, PLAYED_HZ, compression=0.8)}


def _outer_edges(centres: np.ndarray) -> np.ndarray:
    half = (centres[1] - centres[0]) / 2
    return np.array([centres[0] - half, centres[-1] + half])
