"""Click events as items for the review page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from cetalab.clicks.detection.archive import Detection
from cetalab.clicks.events import EVENT_KEYS, NOISE, REVIEW, event_names
from cetalab.clicks.io.pgdf_inventory import has_sound
from cetalab.clicks.review import panels, sounds
from cetalab.clicks.review.typical import typical_spectra
from cetalab.io.inventory import Inventory
from cetalab.io.model_file import Model
from cetalab.review import Evidence, Panel, Review

NO_SOUND = "PAMGuard's binaries hold no sound to play."


def events_to_review(
    events: xr.Dataset,
    calls: pd.DataFrame,
    found: Detection,
    inventory: Inventory,
    *,
    labels: pd.DataFrame | None = None,
    model: Model | None = None,
    channel: int = 1,
    cache: str | Path | None = None,
) -> Review:
    """Each event with its verdict, spectra, intervals and sound, for ``review.write_page``.

    Those left for review come first, with the least certain at the front.

    Parameters
    ----------
    events, calls, found
        From `hourly_events`, `extras.assign_species` and `detect_all`.
    inventory, channel, cache
        As were given to `detect_all`. A moment of sound is read for each event, and is cached.
    labels
        From `labels_of_hours`. The page saves them again, with the new ones.
    model
        The one that named the events, if it was not the built-in one.
    """
    typical = typical_spectra(events, model)
    from_hz = 1000 * min(low for low, _ in found.method.types.peak_bands_khz)
    top_khz = float(events["frequency"].max()) / 1000

    def evidence(shown: pd.DataFrame) -> Iterator[Evidence]:
        keys = list(shown[EVENT_KEYS].itertuples(index=False, name=None))
        loudest, intervals = zip(*(_from_clicks(found, *key) for key in keys), strict=True)
        by_ear = _by_ear(
            pd.DataFrame(loudest), inventory, above_hz=from_hz / 4, channel=channel, cache=cache
        )
        for name, key, spacing, heard in zip(shown.index, keys, intervals, by_ear, strict=True):
            amplitudes = found.stored.examples_of(*key)[:, : events.sizes["frequency"]]
            by_eye = [
                panels.spectrum_panel(panels.event_lines(events.sel(event=name), from_hz), top_khz),
                panels.clicks_panel(amplitudes, top_khz),
                spacing,
            ]
            yield Evidence(
                panels=[*by_eye, *heard.panels], sound=heard.sound, caption=heard.caption
            )

    items = calls.sort_values("probability", kind="stable")
    is_doubtful = items["model_call"] == REVIEW
    return Review(
        name="click events",
        items=items.assign(
            verdict=[_in_words(event) for event in items.itertuples()],
            proposed=items["model_call"].mask(is_doubtful, items["likely"]),
            is_doubtful=is_doubtful,
        ),
        decided=_decided(labels, found.method.event_minutes),
        keys=EVENT_KEYS,
        label_column="species",
        classes=[name for name in typical if name != "ice" or model],
        rejected=NOISE,
        evidence=evidence,
        backdrops=[panels.spectrum_panel(panels.typical_lines(typical, from_hz), top_khz)],
    )


def _from_clicks(found: Detection, site: str, start: pd.Timestamp) -> tuple[dict[str, Any], Panel]:
    """An event's loudest click, and the panel of its intervals."""
    clicks = found.stored.of_event(site, start, [*sounds.PLACE, "peak_to_peak_db", "ici_s"])
    loudest = clicks.iloc[clicks["peak_to_peak_db"].to_numpy().argmax()]
    return loudest.to_dict(), panels.intervals_panel(clicks["ici_s"].to_numpy())


def _by_ear(loudest: pd.DataFrame, inventory: Inventory, **options: Any) -> Iterator[Evidence]:
    if not has_sound(inventory):
        yield from [Evidence(panels=[], caption=NO_SOUND)] * len(loudest)
        return
    moments = sounds.moments_of(loudest, inventory)
    for moment, heard in zip(moments, sounds.listen_to(moments, inventory, **options), strict=True):
        rate_hz = moment.file.rate_hz
        slower = rate_hz / sounds.PLAYED_HZ
        yield Evidence(
            panels=[panels.waveform_panel(heard.close_up, rate_hz)],
            sound=heard.mp3,
            caption=(
                f"The sound about the loudest click, {slower:.3g} times slower. "
                f"It is {moment.click / rate_hz:.2f} s into {moment.file.path.name}."
            ),
        )


def _decided(labels: pd.DataFrame | None, event_minutes: int) -> pd.DataFrame:
    if labels is None:
        return pd.DataFrame()
    return labels.set_axis(event_names(labels, event_minutes))


def _in_words(event: Any) -> str:
    clicks = f"{event.n_clicks:,} clicks."
    if not event.likely:
        return f"{clicks} No model has judged it."
    share = f"{event.probability:.0%}"
    if event.model_call != REVIEW:
        return f"{clicks} The model says {event.model_call}, and is {share} sure."
    sentences = [clicks, f"The model is not sure. Its best guess is {event.likely} ({share})."]
    if event.unusual:
        sentences.append("It is unlike the events that the model learnt from.")
    if event.mixed:
        sentences.append("Its clicks seem to be of two species.")
    return " ".join(sentences)
