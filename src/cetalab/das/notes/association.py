"""Gather picks into notes in one call, by the paper's boxes or by our curves."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cetalab.compute import cache as caching
from cetalab.compute.keys import Keys
from cetalab.das.calls import FIN_20HZ, Call
from cetalab.das.extras.curves.assignment import SEARCHED, notes_on_curves, why_no_curves
from cetalab.das.extras.curves.search import Curves
from cetalab.das.extras.long_sounds import LongSounds, is_too_long
from cetalab.das.extras.short_sounds import ShortSounds, is_too_short
from cetalab.das.io.cable import check_cable
from cetalab.das.io.stored_picks import Picks, as_stored, column_for
from cetalab.das.notes import clustering
from cetalab.das.notes.box_fits import fit_boxes
from cetalab.das.notes.clustering import CLUSTERING, Clustering
from cetalab.das.notes.hyperbola import FITTING, Fitting
from cetalab.das.picking.pick_table import check_picks, whole_notes, with_only_notes
from cetalab.errors import InputError


def associate(
    picks: Picks,
    cable: pd.DataFrame | None = None,
    *,
    call: Call = FIN_20HZ,
    method: str = "curves",
    settings: Clustering = CLUSTERING,
    fitting: Fitting = FITTING,
    curves: Curves | None = None,
    long_sounds: LongSounds | None = None,
    short_sounds: ShortSounds | None = None,
    cache: str | Path | None = None,
) -> Picks:
    """Return the picks with the number of their ``note``, which is -1 for none.

    Parameters
    ----------
    picks
        With ``time_s`` and ``distance_m``: a DataFrame, or `StoredPicks` of any length.
    cable
        The route. Without it, the cable is taken to be straight.
    call
        That for which they were picked.
    method
        "curves" is ours. It finds the arrival curves t = t_e + range / 1,500 m/s that the picks
        support best, and so parts notes that cross. ``attrs["notes"]`` counts the sounds that are
        left out, and says why if there is no note at all. "paper" is that of Diego-Tortosa et al.
        (2026): `find_clusters`, `merge_boxes` and `fit_boxes`.
    settings, fitting
        Those of the paper's method.
    curves, long_sounds, short_sounds
        Those of ours, if not the call's. If the picks have a ``sustain`` and an ``equivalent_s``,
        a sound that is too long or too short is no note.
    cache
        A folder that keeps our curves, so that the same picks are not searched twice.
    """
    check_picks(picks)
    if method == "paper":
        boxes = clustering.bounding_boxes(picks, clustering.find_clusters(picks, settings))
        merged = clustering.merge_boxes(boxes, settings)
        note, _ = fit_boxes(picks, merged, settings, fitting)
        return picks.assign(note=note)
    if method != "curves":
        raise InputError(f"method must be 'curves' or 'paper', not {method!r}.")
    if cable is not None:
        check_cable(cable)
    on_curves = picks.assign(note=_on_curves(picks, cable, curves or call.curves, cache))
    sounds = []
    misfits: dict[str, list[int]] = {"long": [], "short": []}
    for some in whole_notes(on_curves, ["sustain", "equivalent_s"]):
        note = some["note"].to_numpy()
        is_long = is_too_long(some, note, long_sounds or call.long_sounds)
        is_short = is_too_short(some, note, short_sounds or call.short_sounds)
        sounds += np.unique(note).tolist()
        misfits["long"] += np.unique(note[is_long]).tolist()
        misfits["short"] += np.unique(note[is_short]).tolist()
    kept = np.setdiff1d(sounds, [*misfits["long"], *misfits["short"]]).astype(int)
    found = with_only_notes(on_curves, kept)

    remarks = []
    for fault, numbers in misfits.items():
        if n_sounds := len(numbers):
            remarks.append(
                f"{n_sounds} sound(s) are left out as too {fault} for a call of about "
                f"{call.duration_s:g} s. If they are what you seek, set duration_s."
            )
    if not sounds and len(found):
        remarks.append(f"The {len(found):,} picks give no note. {why_no_curves(picks)}")
    if remarks:
        found.attrs["notes"] = [*picks.attrs.get("notes", []), *remarks]
    return found


def _on_curves(
    picks: Picks, cable: pd.DataFrame | None, curves: Curves, cache: str | Path | None
) -> Any:
    """`notes_on_curves`, from the cache if it has these very picks."""
    stored = as_stored(picks)
    keys = Keys()
    digests = [keys.of(piece.to_numpy(float)) for piece in stored.pieces(SEARCHED)] if cache else []
    key = keys.of(notes_on_curves, digests, cable, curves) if cache else None
    if not (cache and key):
        return notes_on_curves(picks, cable, curves)
    folder = Path(cache).expanduser()
    entries = [folder / f"{key[:32]}-{number}.zip" for number in range(len(digests))]
    with suppress(caching.Lost):
        kept = (np.ravel(caching.load(entry, "notes")) for entry in entries)
        return column_for(picks, stored.new_column("note", kept))
    column = notes_on_curves(stored, cable, curves)
    caching.prepare(folder)
    for entry, piece in zip(entries, column.pieces(), strict=True):
        caching.save({"notes": piece}, entry)
    return column_for(picks, column)
