"""Short pieces of a long archive, chosen to be looked at: a minute, a channel, a note."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.das.extras.examples import Example
from cetalab.das.io.archives import Archive, period_of, records_in
from cetalab.das.io.stored_picks import BASICS, Picks, as_stored
from cetalab.das.io.strain.arrays import channels_at, make_strain, samples_of
from cetalab.das.io.strain.records import Record, start_s
from cetalab.das.notes.description import NOTE_TYPES, UNTYPED, NoteTypes
from cetalab.das.notes.feature_settings import FEATURES, Features
from cetalab.das.notes.songs import drawn_out
from cetalab.das.picking import cleaning_kernels
from cetalab.das.picking.cleaning import PREFILTER, Prefilter, band_pass, common_mode_of, flag_noise
from cetalab.das.picking.decimation import Decimated
from cetalab.das.picking.kvp import MORLET, Kvp
from cetalab.das.picking.pick_table import in_notes, note_spans, of_notes, whole_notes
from cetalab.das.picking.windows import Steps, why_unusable
from cetalab.das.positions.grid_search import GRID, MAD_TO_SD, Grid
from cetalab.das.positions.reach import on_route
from cetalab.errors import InputError
from cetalab.io.period import Moment
from cetalab.io.pieces.sizes import joined

MINUTE_S = 60
GAPS_SHOWN = 5  # of the picker's least gap between two picks, after its warm-up
MOST_CHANNELS = 2000  # of one minute, so that the copies which a notebook keeps stay small
SETTLE_S = 6  # of strain on each side of a section, for the filter to settle in


def one_minute(
    records: Archive,
    *,
    from_s: float = 0,
    start: Moment = None,
    kvp: Kvp = MORLET,
    prefilter: Prefilter = PREFILTER,
) -> xr.DataArray:
    """A minute of strain at the rate at which it is picked, to take through the steps by hand.

    Of a cable with over 2,000 channels, it has every second or third, or fewer. Picks that were
    made elsewhere give strain without channels, which every step accepts. For a long call it
    lasts as many minutes as hold the picker's warm-up and a call.

    Parameters
    ----------
    records
        As for `detect`.
    from_s
        When it begins, in seconds from the start of the first record. In a gap, it is the next
        minute that was recorded, and near the end of a record it is that record's last.
    start
        That of a period, as for `detect`. ``from_s`` then counts from it.
    kvp, prefilter
        Records that these settings cannot pick are passed over.
    """
    strain = records_in(records)
    if not strain:
        if from_s:
            raise InputError("minute_from_s can only go with strain, and these are picks.")
        # Fast enough for any settings, so that it is `detect` which says why they do not apply.
        rate_hz = max(4 * prefilter.band_hz[1], kvp.lowest_rate_hz)
        no_channels = np.empty((0, round(MINUTE_S * rate_hz)), np.float32)
        return make_strain(no_channels, rate_hz=rate_hz, distance_m=np.empty(0), start="1970")
    from_s += max(period_of(records, start, None).from_s, 0)
    record, offset_s = _record_from(strain, from_s, Steps(prefilter=prefilter, kvp=kvp))
    decimated = Decimated.of(record, prefilter.rate_hz)
    minutes = math.ceil((kvp.warm_up_s + GAPS_SHOWN * kvp.mingap) / MINUTE_S)
    n_samples = min(round(minutes * MINUTE_S * decimated.rate_hz), decimated.n_samples)
    wanted = round((from_s - offset_s) * decimated.rate_hz)
    first = min(max(wanted, 0), decimated.n_samples - n_samples)
    minute = decimated.read(first, first + n_samples, failures=[])
    stride = math.ceil(len(minute) / MOST_CHANNELS)
    return minute[::stride].copy() if stride > 1 else minute


def _record_from(records: Sequence[Record], from_s: float, steps: Steps) -> tuple[Record, float]:
    """The first that can be picked and is not over by then, and when it begins."""
    usable = [number for number, record in enumerate(records) if not why_unusable(record, steps)]
    if not usable:
        raise InputError(f"No record can be picked. {why_unusable(records[0], steps)}")
    ends_s = {number: start_s(records, number) + records[number].seconds for number in usable}
    for number, end_s in ends_s.items():
        if from_s < end_s:
            return records[number], start_s(records, number)
    raise InputError(
        f"The minute cannot begin at {from_s:g} s, since the strain ends at "
        f"{max(ends_s.values()):g} s. Lower minute_from_s."
    )


def clearest_channel(filtered: xr.DataArray) -> xr.DataArray:
    """The strain of the one channel whose loudest second in a hundred stands furthest out."""
    if not filtered.sizes["distance"]:
        return filtered
    sizes = np.abs(samples_of(filtered), order="C")
    sizes.sort()  # which is quicker than np.quantile
    typical, loud = sizes[:, [sizes.shape[1] // 2, int(0.99 * sizes.shape[1])]].T
    is_alive = typical > 1e-3 * np.median(typical)  # a dead channel is silent most of the time
    clearness = np.divide(loud, typical, out=np.zeros(len(loud)), where=is_alive)
    return filtered.isel(distance=[clearness.argmax()])


def fullest_note(picks: Picks) -> pd.DataFrame:
    """The picks of the ``note`` that has most, which are none if there is no note."""
    return of_notes(picks, note_spans(picks).nlargest(1, "picks"))


def typical_note(
    picks: Picks, notes: pd.DataFrame, cable: pd.DataFrame, *, grid: Grid = GRID
) -> pd.DataFrame:
    """The picks of the note whose shorter arm is of median size, among those that can be located.

    Parameters
    ----------
    picks, notes
        Picks with a ``note``, and their `describe_notes`. If no note will do, none are returned.
    cable
        The route. Picks beyond its ends are left out.
    grid
        Says how many picks an arm needs.
    """
    picks = on_route(picks, cable)
    counts = []
    for some in whole_notes(picks):
        from_apex_m = some["distance_m"] - some["note"].map(notes["d0_m"])
        arms = pd.DataFrame({"before": from_apex_m < 0, "beyond": from_apex_m > 0})
        counts.append(arms.groupby(some["note"].to_numpy()).sum().drop(drawn_out(some)))
    shorter = joined(counts, keep_index=True).min(axis=1).sort_index()
    ranked = shorter[shorter >= grid.picks_on_each_arm].sort_values(kind="stable").index
    return of_notes(picks, note_spans(picks).loc[ranked[len(ranked) // 2 :][:1]])


def clearest_examples(
    records: Archive,
    picks: Picks,
    notes: pd.DataFrame,
    *,
    kind: str,
    types: NoteTypes = NOTE_TYPES,
    features: Features = FEATURES,
    prefilter: Prefilter = PREFILTER,
) -> list[Example]:
    """For each type of note, and for calls that have none, the pick with the highest SNR.

    Parameters
    ----------
    records, picks, notes
        What `detect` was given, its picks with a ``note``, and what `describe_notes` gave.
    kind
        Of data, for the figures' stamp.
    types, features, prefilter
        The settings with which the notes were typed and the picks measured.
    """
    strain = records_in(records)
    if not strain or "SNR_db" not in notes:
        return []
    measured = notes.dropna(subset="SNR_db")
    shown = measured[(measured["type"] != UNTYPED) | ~types.apply_to(measured)]

    def clearest_of(some: pd.DataFrame) -> pd.DataFrame:
        typed = some.assign(type=some["note"].map(shown["type"])).dropna(subset="type")
        return typed.sort_values("SNR_db", ascending=False, kind="stable").drop_duplicates("type")

    pieces = as_stored(in_notes(picks)).pieces([*BASICS, "record", "SNR_db"])
    clearest = clearest_of(joined(map(clearest_of, pieces)))
    examples = []
    for _, pick in clearest.iterrows():
        # Enough comes before the pick for a window of kurtosis to fill.
        before_s = max(12, features.before_s)
        after_s = max(8, features.after_s)
        flagged, from_s, rate_hz = _around(strain, pick, before_s, after_s, prefilter)
        (channel,) = channels_at(flagged["distance"].to_numpy(), [pick["distance_m"]])
        row = samples_of(flagged)[channel]
        spike_factor = prefilter.spike_factor_of_features
        trace = cleaning_kernels.clean(row, common_mode_of(flagged), spike_factor)
        pick_s = pick["time_s"] - from_s
        examples.append(Example(trace, rate_hz, pick_s, kind, flagged.attrs["quantity"], features))
    return examples


def filtered_section(
    records: Archive, note_picks: pd.DataFrame, *, prefilter: Prefilter = PREFILTER
) -> xr.DataArray | None:
    """The band-passed strain round one note, in units of each channel's noise.

    Parameters
    ----------
    records
        What `detect` was given. Without strain, or without picks, the result is None.
    note_picks
        Of one note, as from `fullest_note`.

    Returns
    -------
    section
        Over ``distance_m`` and ``time_s``, on the clock of the picks.
    """
    strain = records_in(records)
    if not strain or note_picks.empty:
        return None
    first = note_picks.nsmallest(1, "time_s").iloc[0]
    span_s = np.ptp(note_picks["time_s"])
    flagged, from_s, rate_hz = _around(strain, first, SETTLE_S, span_s + SETTLE_S, prefilter)
    near_m, far_m = note_picks["distance_m"].quantile([0.02, 0.98])
    distance_m = flagged["distance"].to_numpy()
    is_near = (distance_m >= near_m - 300) & (distance_m <= far_m + 300)
    values = samples_of(band_pass(flagged[is_near], prefilter))
    noise = MAD_TO_SD * np.median(np.abs(values), axis=1, keepdims=True)
    time_s = from_s + np.arange(values.shape[1]) / rate_hz
    coords = {"distance_m": distance_m[is_near], "time_s": time_s}
    section = xr.DataArray(values / np.where(noise > 0, noise, 1), coords)
    return section.sel(time_s=slice(first["time_s"] - 1, first["time_s"] + span_s + 1.5))


def _around(
    records: Sequence[Record],
    pick: pd.Series,
    before_s: float,
    after_s: float,
    prefilter: Prefilter,
) -> tuple[xr.DataArray, float, float]:
    """The flagged strain round a pick, when it begins on the picks' clock, and its rate."""
    number = int(pick.get("record", 0))
    decimated = Decimated.of(records[number], prefilter.rate_hz)
    offset_s = start_s(records, number)
    span = (pick["time_s"] - offset_s + np.array([-before_s, after_s])) * decimated.rate_hz
    start, stop = span.round().astype(int).clip(0, decimated.n_samples).tolist()
    flagged = flag_noise(decimated.read(start, stop, failures=[]), prefilter, overwrite=True)
    return flagged, offset_s + start / decimated.rate_hz, decimated.rate_hz
