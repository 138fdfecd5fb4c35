"""From strain to picks: for an array in memory, or for records of any length."""

from collections.abc import Sequence
from functools import cache as remembered
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.compute.batch import Part, for_each
from cetalab.das.calls import CALLS, FIN_20HZ, Call
from cetalab.das.extras.long_sounds import LongSounds
from cetalab.das.extras.short_sounds import ShortSounds
from cetalab.das.io.archives import Archive, period_of, records_in
from cetalab.das.io.periods import Span, picks_in_period
from cetalab.das.io.pick_files import GivenPicks
from cetalab.das.io.strain.folders import FoundRecords
from cetalab.das.io.strain.records import Record, record_of, start_s
from cetalab.das.notes.feature_settings import Features
from cetalab.das.picking import detected, outages
from cetalab.das.picking.cleaning import Prefilter
from cetalab.das.picking.decimation import Decimated
from cetalab.das.picking.detected import Detection
from cetalab.das.picking.kvp import Kvp
from cetalab.das.picking.rules import BandRule, apply_rules, apply_rules_in_turn
from cetalab.das.picking.windows import (
    Picker,
    Steps,
    Window,
    cut_into_windows,
    pick_window,
    why_unusable,
)
from cetalab.errors import InputError
from cetalab.io.netcdf import source_files
from cetalab.io.period import Moment

EDGE_S = 120  # picked on each side of a period; a note passes along 180 km of cable in that time


def pick(
    strain: xr.DataArray,
    *,
    call: Call | None = None,
    kvp: Kvp | None = None,
    prefilter: Prefilter | None = None,
    band_rule: bool | BandRule = False,
    stripe_rule: bool = True,
    measure: bool = False,
    features: Features | None = None,
    long_sounds: LongSounds | None = None,
    short_sounds: ShortSounds | None = None,
) -> pd.DataFrame:
    """Take strain through `flag_noise`, `band_pass` and `pick_onsets`, and return its picks.

    This is the first stage of Diego-Tortosa et al. (2026). Nothing is picked during the picker's
    warm-up, at the start and again after a channel has been dead.

    Parameters
    ----------
    strain
        Over ``distance`` and ``time``, as from `read` or `make_strain`.
    call
        What is sought. By default it lasts a second, and lies in the band of ``prefilter`` or else
        in the paper's.
    kvp, prefilter, features, long_sounds, short_sounds
        The settings of each step, if not the call's.
    band_rule
        Keep only the picks that fit the call's `BandRule`, or the one given. That drops the
        loudest.
    stripe_rule
        Mark the picks that are ``in_stripe``, which then seed no note. The authors' code does so;
        their paper does not.
    measure
        Add the features of `measure_picks`.

    Returns
    -------
    time_s, distance_m, n_bands, lowest_band_hz, highest_band_hz
        As from `pick_onsets`, in order of time.
    in_stripe
        Whether the picks within 0.1 s number 30 and span 10 km, which no sound could cause.
    sustain
        How much of the sound is left seconds later; see `LongSounds`.
    duration_s, equivalent_s
        How long the sound lasts; see `measure_duration`.
    gaps_before
        The earlier times at which the whole cable heard nothing.
    """
    call = call or _call_in(prefilter)
    steps = Steps(
        prefilter=prefilter or call.prefilter,
        kvp=kvp or call.kvp,
        long_sounds=long_sounds or call.long_sounds,
        short_sounds=short_sounds or call.short_sounds,
        features=(features or call.features) if measure else None,
    )
    record = record_of(strain)
    if why := why_unusable(record, steps):
        raise InputError(why)
    decimated = Decimated.of(record, steps.prefilter.rate_hz)
    whole = Window(decimated, 0, decimated.n_samples, 0, decimated.n_samples)
    tables = pick_window(whole, steps=steps, n_threads=-1)
    picks = tables["picks"]
    picks["gaps_before"] = outages.count_before(picks["time_s"], tables["outages"])
    return apply_rules(picks, band_rule=_rule(band_rule, call), stripe_rule=stripe_rule)


def detect(
    records: Archive,
    *,
    start: Moment = None,
    end: Moment = None,
    call: Call | None = None,
    kvp: Kvp | None = None,
    prefilter: Prefilter | None = None,
    band_rule: bool | BandRule = False,
    stripe_rule: bool = True,
    measure: bool = True,
    features: Features | None = None,
    long_sounds: LongSounds | None = None,
    short_sounds: ShortSounds | None = None,
    picker: Picker | None = None,
    window_s: float | None = None,
    cache: str | Path | None = None,
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> Detection:
    """`pick` for records of any length, in overlapping windows that change no result.

    Parameters
    ----------
    records
        What `find_records` gave, or the records in it, or the ``data`` of `load_recordings`. If
        that is picks made elsewhere, only the rules on bands and stripes are applied.
    start, end
        The period to pick, in UTC, as in "2024-01-13 10:00". It stops short of ``end``. The strain
        before ``start`` serves to warm up, and times still count from the first record.
    call, kvp, prefilter, band_rule, stripe_rule, measure, features, long_sounds, short_sounds
        As for `pick`.
    picker
        A function of your own, in place of `band_pass` and `pick_onsets`. It is given a window of
        strain from `flag_noise`, and returns a table with ``time_s`` from the window's start and
        ``distance_m``. Times are kept to half a sample. Windows overlap as ``kvp`` needs.
    window_s
        The length of a window. By default it is what fits in 256 MB.
    cache
        A folder that keeps each finished window, so that a rerun does only the others.
    scheduler
        The address of a Dask scheduler, to work on a cluster.

    Returns
    -------
    picks
        As from `pick`. ``time_s`` counts from the start of the first record, and ``record`` says
        which one a pick is in. This reads them all into memory.
    stored
        The same as `StoredPicks`, which stay on disk, and which every later step takes too.
    with_edges, period
        Those with two minutes more on each side of any period, so that no note is cut in two, and
        that period for `notes_in_period`.
    dead
        For each channel that was ever dead or missing: for how many ``seconds``, and the
        ``spans_s`` in which it could therefore give no picks.
    problems
        The files that were not picked throughout, and why.
    """
    call = call or _call_in(prefilter)
    band_rule = _rule(band_rule, call)
    steps = Steps(
        prefilter=prefilter or call.prefilter,
        kvp=kvp or call.kvp,
        long_sounds=long_sounds or call.long_sounds,
        short_sounds=short_sounds or call.short_sounds,
        features=(features or call.features) if measure else None,
        picker=picker,
    )
    if isinstance(records, GivenPicks):
        _check_needs_no_strain(call, steps, scheduler)
        return _as_given(records, band_rule, stripe_rule, period_of(records, start, end))
    known = records.problems if isinstance(records, FoundRecords) else []
    records = records_in(records)
    if not records:
        raise InputError("There is no record to pick.")
    if window_s is not None and not window_s > 0:
        raise InputError(f"window_s must be above 0, not {window_s}.")
    unusable = [why_unusable(record, steps) for record in records]
    if all(unusable):
        raise InputError(f"No record can be picked. {unusable[0]}")

    period = period_of(records, start, end)
    with_edges = period.widened(EDGE_S)
    usable = [number for number, why in enumerate(unusable) if not why]
    parts = _parts(records, usable, with_edges, steps, window_s)
    if not parts:
        why = next(filter(None, unusable))
        raise InputError(f"No record between start and end can be picked. {why}")
    results = for_each(
        pick_window,
        parts,
        cache=cache,
        scheduler=scheduler,
        n_jobs=n_jobs,
        passes_over=(),  # a window lists the files that it cannot read, and picks the rest
        steps=steps,
        n_threads=n_jobs if len(parts) == 1 else 1,
    )
    silences = detected.outages_by_record(results)
    picks = detected.picks_on_one_clock(records, results, silences, with_edges)
    lost = outages.problems_of(records, unusable, silences, results.problems, period)
    return Detection(
        apply_rules_in_turn(picks, band_rule=band_rule, stripe_rule=stripe_rule),
        detected.dead_channels(records, results, period),
        [*known, *lost],
        period,
    )


def _call_in(prefilter: Prefilter | None) -> Call:
    """A band-pass alone must not leave the wavelets and the features in another band."""
    return FIN_20HZ if prefilter is None else Call(band_hz=prefilter.band_hz)


def _rule(band_rule: bool | BandRule, call: Call) -> bool | BandRule:
    return call.band_rule if band_rule is True else band_rule


def _parts(
    records: Sequence[Record], usable: list[int], span: Span, steps: Steps, window_s: float | None
) -> list[Part]:
    """Each window that reaches into the span, with its files and those behind a virtual one."""

    @remembered
    def sources_of(virtual: Path) -> list[Path]:
        try:
            return source_files(virtual)
        except OSError:  # which reading it goes on to report
            return []

    parts = []
    for number in usable:
        for window in cut_into_windows(records[number], steps, window_s):
            edges = np.minimum([window.start, window.stop], window.strain.n_samples)
            if not span.overlaps(*start_s(records, number) + edges / window.strain.rate_hz):
                continue
            files = []
            for piece in window.strain.record.pieces:
                if piece.path is not None:
                    files.append(piece.path)
                    if piece.is_virtual:
                        files += sources_of(piece.path)
            parts.append(Part(window, files, {"record": number}))
    return parts


def _check_needs_no_strain(call: Call, steps: Steps, scheduler: str | None) -> None:
    """For picks that were made elsewhere, no setting of the picker may be changed."""
    if scheduler or steps.picker:
        name = "scheduler" if scheduler else "picker"
        raise InputError(f"{name} can only go with your own strain. Give its path as data.")
    # A preset is allowed, since a call's duration still bears on its songs.
    is_idle_band = call.band_hz not in [preset.band_hz for preset in CALLS.values()]
    # So are the paper's settings, which --paper sets together with those of the later steps.
    allowed = [(call.kvp, call.prefilter), call.papers_picking]
    if is_idle_band or (steps.kvp, steps.prefilter) not in allowed:
        raise InputError(
            "These picks were made elsewhere, so common_mode, median_filter, separate_cleaning, "
            "band_hz, wavelet, jump and keep_ghosts can do nothing. Leave them out, or give strain."
        )


def _as_given(
    given: GivenPicks, band_rule: bool | BandRule, stripe_rule: bool, period: Span
) -> Detection:
    picks = picks_in_period(given.stored, period.widened(EDGE_S))
    if band_rule or "n_bands" in picks:  # the stripe rule is set for this picker, and no denser one
        picks = apply_rules_in_turn(picks, band_rule=band_rule, stripe_rule=stripe_rule)
    dead = pd.DataFrame({"seconds": [], "spans_s": []}, pd.Index([], float, name="distance_m"))
    return Detection(picks, dead, list(given.problems), period)
