"""Steps 1 to 3 for every file of an archive."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.audio.dead import dead_problems
from cetalab.clicks.detection import from_binaries, from_sound
from cetalab.clicks.detection.click_types import CLICK_TYPES, ClickTypes, type_clicks
from cetalab.clicks.detection.clips import Clips
from cetalab.clicks.detection.measures import MEASURES, Measures, measure_clicks
from cetalab.clicks.detection.method import UNKNOWN_PEAK, Method
from cetalab.clicks.detection.settings import needed_hz, nyquist_of, settings_for
from cetalab.clicks.detection.spectra import Spectrum, click_spectra, noise_spectra
from cetalab.clicks.detection.trigger import TRIGGER, Trigger
from cetalab.clicks.events import EVENT_KEYS, bin_names
from cetalab.clicks.io.pgdf_inventory import ALREADY_TRIGGERED, has_sound
from cetalab.clicks.io.stored_clicks import StoredClicks
from cetalab.compute.batch import Part, Results, for_each
from cetalab.errors import InputError
from cetalab.io.files import Problem, nothing_usable
from cetalab.io.inventory import Inventory
from cetalab.io.model_file import Model
from cetalab.io.period import Moment, Period
from cetalab.io.pieces import sizes
from cetalab.io.pieces.disk_table import DiskTable

TEMPORARY = "is_temporary"  # an inventory's column that marks simulated files


@dataclass(frozen=True, kw_only=True, eq=False)
class Detection:
    """What `detect_all` found. Each table has a ``site``.

    The clicks stay on disk. Asking for ``clicks``, ``sums`` or ``examples`` reads that table whole,
    which a season of clicks is too large for.

    Attributes
    ----------
    clicks
        A row for each kept click: its ``time``, ``file``, ``start_sample``, ``click_type``, its
        measures, and ``ici_s``, the interval since the click before.
    on_disk, n_clicks
        The same rows as a `DiskTable`, to read in part or a piece at a time, and their number.
    effort
        The ``start`` and ``seconds`` of each stretch that was listened to.
    sums, examples
        By event: the sums of the clicks' spectra, and some single spectra.
    n_triggers
        The clips of all types.
    notes
        What to know of them: a sentence if most peak outside the kept bands.
    problems
        Files that could not be used, or only in part.
    method
        The steps and settings that were used.
    period, sites
        The time that was asked for, and the archive's sites, even any that did not record then.
    """

    stored: StoredClicks = field(repr=False)
    effort: pd.DataFrame = field(repr=False)
    n_triggers: int
    notes: list[str] = field(repr=False)
    problems: list[Problem] = field(repr=False)
    method: Method = field(repr=False)
    period: Period = field(repr=False)
    sites: list[str] = field(repr=False)

    @property
    def on_disk(self) -> DiskTable:
        return self.stored.table

    @property
    def n_clicks(self) -> int:
        return len(self.on_disk)

    @cached_property
    def clicks(self) -> pd.DataFrame:
        return self.on_disk.read().sort_values(["site", "time"], ignore_index=True)

    @cached_property
    def sums(self) -> pd.DataFrame:
        n_clicks = self.stored.n_clicks
        summed = self.stored.sums_of(n_clicks.index)
        events = n_clicks.index.to_frame(index=False)
        counts = {"n": n_clicks.to_numpy(float), "filled": summed["filled"]}
        tables = [
            events.assign(what=what, **counts).join(_by_bin(summed[what]))
            for what in ("clicks", "noise")
        ]
        return pd.concat(tables).sort_index(kind="stable", ignore_index=True)

    @cached_property
    def examples(self) -> pd.DataFrame:
        return sizes.joined(
            _by_bin(self.stored.examples_of(site, start)).assign(start=start, site=site)
            for site, start in self.stored.n_clicks.index
        )


def detect_all(
    inventory: Inventory,
    *,
    settings: Trigger = TRIGGER,
    types: ClickTypes = CLICK_TYPES,
    spectrum: Spectrum | None = None,
    measures: Measures | None = None,
    event_minutes: int = 60,
    model: Model | None = None,
    type_clicks: Callable[[Clips, ClickTypes], pd.DataFrame] = type_clicks,
    click_spectra: Callable[[Clips, Spectrum], xr.DataArray] = click_spectra,
    noise_spectra: Callable[[Clips, Spectrum], xr.DataArray] = noise_spectra,
    measure_clicks: Callable[[Clips, Measures], pd.DataFrame] = measure_clicks,
    start: Moment = None,
    end: Moment = None,
    channel: int = 1,
    span_s: float = 1200,
    cache: str | Path | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> Detection:
    """Trigger, type and take spectra in every recording, and sum the spectra of each event.

    Sound is searched in spans. Each first listens to the sound before it, in whichever file, so
    that it finds the same clicks as one pass would.

    Parameters
    ----------
    inventory
        The ``data`` of `load_recordings`, or what ``audio.take_inventory`` gives.
    settings, types, spectrum, measures
        The settings of `find_clips`, `type_clicks`, `click_spectra` and `measure_clicks`. None is
        the paper's, widened to take in any other ``peak_bands_khz``: see `settings_for`.
    event_minutes
        The length of an event. Events follow the clock, so it must divide a day.
    model
        The one that is to name the events. It brings the settings that it was trained with.
    type_clicks, click_spectra, noise_spectra, measure_clicks
        A function of your own in place of that step, with the same arguments and result.
    start, end
        Search only from ``start`` up to ``end``, such as "2019-08-01" and "2019-08-06 14:30", on
        the inventory's clock. Effort stops at those edges too.
    channel
        Of sound files, counted from 1.
    span_s
        The length of a span. It changes no click.
    cache
        A folder in which finished spans are kept. A rerun does only those whose files, settings or
        steps have changed.
    n_jobs, scheduler
        The threads to use (-1 is every core), or the address of a Dask scheduler.
    """
    period = Period.of(start, end)
    chosen = period.files_of(inventory)
    used = settings_for(
        chosen,
        trigger=settings,
        types=types,
        spectrum=spectrum,
        event_minutes=event_minutes,
        model=model,
    )
    if not has_sound(inventory):
        # Binaries ignore the trigger that their bands or model imply, but refuse one of the user's.
        implied = settings_for(chosen, types=types, spectrum=spectrum, model=model)
        if used.trigger != implied.trigger:
            raise InputError(ALREADY_TRIGGERED)
    method = Method(
        trigger=used.trigger,
        types=used.types,
        spectrum=used.spectrum,
        measures=measures or _measures_for(used.types),
        event_minutes=used.event_minutes,
        type_clicks=type_clicks,
        click_spectra=click_spectra,
        noise_spectra=noise_spectra,
        measure_clicks=measure_clicks,
    )
    return search(
        inventory,
        method,
        period,
        channel=channel,
        span_s=span_s,
        needed_hz=needed_hz(used.types, model, nyquist_of(chosen)),
        cache=cache,
        n_jobs=n_jobs,
        scheduler=scheduler,
    )


def search(
    inventory: Inventory,
    method: Method,
    period: Period,
    *,
    channel: int = 1,
    span_s: float = 1200,
    needed_hz: float = 0,
    **where: Any,
) -> Detection:
    """`detect_all` with its method in one piece. ``where`` goes to `for_each`."""
    chosen = period.files_of(inventory)
    problems = list(chosen.problems)
    step: Callable[..., Any]
    if has_sound(inventory):
        step = from_sound.search_span
        where["channel"] = channel
        parts, too_slow = from_sound.spans_of(
            inventory, method, period, span_s=span_s, needed_hz=needed_hz
        )
        problems += too_slow
    elif channel != 1:
        raise InputError(ALREADY_TRIGGERED)
    elif nyquist_of(inventory) < needed_hz:
        raise InputError(
            f"The model needs sound up to {needed_hz / 1000:.0f} kHz, which binaries with this "
            "sample_rate_hz do not hold."
        )
    else:
        step = from_binaries.search_binary
        parts = from_binaries.binaries_of(inventory, period)
    if not parts:
        raise nothing_usable(problems)
    if TEMPORARY in inventory.table:
        parts = [replace(part, files=()) for part in parts]

    # Both steps list a file's faults themselves, so any other error is the method's and stops it.
    results = for_each(step, parts, problems=problems, passes_over=(), method=method, **where)
    problems = results.problems
    dead = results.table("dead")
    if len(dead):
        seconds = inventory.table.set_index("path")["seconds"]
        problems = [*problems, *dead_problems(dead, seconds, channel)]
    effort = period.cut(results.table("effort"))
    by_peak = _triggers_by_peak(results)
    return Detection(
        stored=StoredClicks(results, effort, method.settings),
        effort=effort,
        n_triggers=int(by_peak.sum()),
        notes=_notes_on_peaks(by_peak, method.types),
        problems=problems,
        method=method,
        period=period,
        sites=inventory.table["site"].unique().tolist(),
    )


def clicks_of(found: Detection, events: pd.DataFrame) -> pd.DataFrame:
    """The clicks of some events, each with its event's ``call``.

    Parameters
    ----------
    found
        From `detect_all`.
    events
        A row for each event, with its ``site``, ``start`` and ``call``.
    """
    called = events.set_index(EVENT_KEYS)["call"].sort_index()
    called = called[called.index.isin(found.stored.n_clicks.index)]
    columns = found.on_disk.columns
    tables = [
        found.stored.of_event(site, start, columns).assign(start=start, call=call)
        for (site, start), call in called.items()
    ]
    return sizes.joined(tables or [found.on_disk.read(rows=[]).assign(start=pd.NaT, call="")])


def part_of(inventory: Inventory, given: Any, path: str | Path) -> Part:
    """Work on one of its files, for `for_each`. Simulated files do not last, so are not cached."""
    files = [] if TEMPORARY in inventory.table else [Path(path)]
    return Part(given, files, {"file": str(path)})


def _measures_for(types: ClickTypes) -> Measures:
    lowest_khz = min(low for low, _ in types.peak_bands_khz)
    return replace(MEASURES, lowest_khz=min(lowest_khz, MEASURES.lowest_khz))


def _by_bin(spectra: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(spectra, columns=bin_names(spectra.shape[1]))


def _triggers_by_peak(results: Results) -> pd.Series:
    counts: Counter[float] = Counter()
    for _, triggers in results.pieces("triggers"):
        counts.update(dict(zip(triggers["peak_hz"].tolist(), triggers["n"].tolist(), strict=True)))
    return pd.Series(counts, dtype=int).sort_index()


def _notes_on_peaks(by_peak: pd.Series, types: ClickTypes) -> list[str]:
    """Say so if most triggers peak outside the kept bands, as those of another species would."""
    khz = by_peak.index.to_numpy(float) / 1000
    is_outside = by_peak.index != UNKNOWN_PEAK
    for low, high in types.peak_bands_khz:
        is_outside &= (khz < low) | (khz > high)
    n = by_peak[is_outside]
    if 2 * n.sum() <= by_peak.sum():
        return []
    first, last = np.quantile(khz[is_outside], [0.25, 0.75], weights=n, method="inverted_cdf")
    where = f"at {first:.0f}" if first == last else f"from {first:.0f} to {last:.0f}"
    return [
        f"Most triggers ({n.sum():,} of {by_peak.sum():,}) do not peak from "
        f"{types.bands_in_words}, and were dropped. The middle half of those peak {where} kHz. If "
        "they are your whale's clicks, set peak_bands_khz to take them in."
    ]
