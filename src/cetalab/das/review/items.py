"""Notes as items for the review page."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cetalab.das.calls import FIN_20HZ, Call
from cetalab.das.io.archives import Archive, records_in
from cetalab.das.io.note_labels import LABEL, NOISE
from cetalab.das.io.stored_picks import BASICS, Picks, as_stored
from cetalab.das.notes.description import PLAIN_NOTE, NoteTypes
from cetalab.das.picking.cleaning import Prefilter
from cetalab.das.picking.pick_table import whole_notes
from cetalab.das.review import glimpses, panels, verdicts
from cetalab.das.review.decisions import Reviewed
from cetalab.das.review.names import NAME
from cetalab.io.pieces.sizes import joined
from cetalab.review import Evidence, Panel, Review

MARGIN_S = 2  # before and after a note, besides the call's own length
MARGIN_M = 500
READ_TOGETHER_S = 600
NO_STRAIN = "These picks were made elsewhere, so there is no strain to show or play."


def notes_to_review(
    records: Archive,
    picks: Picks,
    reviewed: Reviewed,
    *,
    call: Call = FIN_20HZ,
    types: NoteTypes | None = None,
    prefilter: Prefilter | None = None,
    cache: str | Path | None = None,
) -> Review:
    """Each note with its verdict, picks, strain and sound, for ``review.write_page``.

    A note is doubtful if it is in no song, lacks an arm, is too faint to measure, or has an unclear
    type. Those with most such faults come first, and of those the ones with fewest picks.

    Parameters
    ----------
    records
        What `detect` was given. Picks that were made elsewhere are shown without strain or sound.
    picks
        From `associate`, so that a rejected note can be looked at again.
    reviewed
        From `apply_labels`. The page saves its decisions again, with the new ones.
    call, types, prefilter
        What was sought, and any other settings than its own that typed and filtered it.
    cache
        A folder that keeps the pictures and sounds, so that a rerun reads no strain for them.
    """
    types = types or call.types
    prefilter = prefilter or call.prefilter
    notes = pd.concat([reviewed.notes, reviewed.rejected]).sort_index()
    doubts = verdicts.doubts_about(notes, types, call.songs)
    items = notes[[NAME, "model_call", "picks"]].assign(
        verdict=verdicts.in_words(notes, doubts),
        proposed=notes["model_call"],
        n_doubts=doubts.sum(axis=1),
        is_doubtful=doubts.any(axis=1),
    )
    items = items.sort_values(["n_doubts", "picks"], ascending=[False, True], kind="stable")

    def evidence(shown: pd.DataFrame) -> Iterator[Evidence]:
        views = _views(picks, notes, call)
        wanted = pd.Index(shown["note"])
        packed = {}
        if strain := records_in(records):
            packed = glimpses.take_glimpses(
                strain, views, wanted, call=call, prefilter=prefilter, cache=cache
            )
        drawn = dict(_picks_panels(picks, views.loc[wanted], call, on_strain=bool(strain)))
        for note, clearest_m in views.loc[wanted, "clearest_m"].items():
            close_up, around = drawn.pop(note)
            if not strain:
                yield Evidence(panels=[close_up, around], caption=NO_STRAIN)
                continue
            seen = glimpses.unpacked(packed[note])
            close_up = replace(close_up, image=seen.strain)
            yield Evidence(
                panels=[close_up, panels.spectrogram_panel(seen.spectrogram, call, types), around],
                sound=seen.mp3,
                caption=(
                    f"Note {note}. The sound is of the channel at {clearest_m:.0f} m, "
                    f"{glimpses.times_faster(call)} times faster."
                ),
            )

    named_types = [types.flat, types.swept] if types.widest_s else []
    return Review(
        name="notes",
        items=items.reset_index().set_index(NAME),
        decided=reviewed.decisions,
        keys=["note"],
        label_column=LABEL,
        classes=[*named_types, PLAIN_NOTE],
        rejected=NOISE,
        evidence=evidence,
    )


def _picks_panels(
    picks: Picks, views: pd.DataFrame, call: Call, *, on_strain: bool
) -> Iterator[tuple[int, tuple[Panel, Panel]]]:
    """Each note close up and among its neighbours. Those of one stretch of time share a reading."""
    title = "On the strain" if on_strain else "Its picks"
    around_s = call.songs.pause_s / 4  # which holds the notes of its song on either side
    wide = views.assign(from_s=views["from_s"] - around_s, to_s=views["to_s"] + around_s)
    for _, some in wide.groupby(wide["from_s"] // READ_TOGETHER_S):
        then = as_stored(picks).between(some["from_s"].min(), some["to_s"].max(), BASICS)
        points = then.sort_values("time_s", kind="stable")[["time_s", "distance_m", "note"]]
        rows = points.to_numpy(float).copy(order="F")  # so that its times can be searched in place
        close_views = views.loc[some.index].to_dict("index")
        for note, wide_view in some.to_dict("index").items():
            close_up = panels.picks_panel(title, rows, note, close_views[note], on_strain=on_strain)
            yield (
                note,
                (close_up, panels.picks_panel("Among its neighbours", rows, note, wide_view)),
            )


def _views(picks: Picks, notes: pd.DataFrame, call: Call) -> pd.DataFrame:
    """By note: its ``record``, its ``first_s``, and the columns of a `View`."""
    clearest = joined(map(_clearest, whole_notes(picks, ["record", "SNR_db"]))).set_index("note")
    columns = {
        "record": clearest.get("record", 0),
        "first_s": notes["first_s"],
        "from_s": notes["first_s"] - MARGIN_S - call.duration_s / 2,
        "to_s": clearest["last_s"] + MARGIN_S + 1.5 * call.duration_s,
        "near_m": notes["near_m"] - MARGIN_M,
        "far_m": notes["far_m"] + MARGIN_M,
        "clearest_s": clearest["time_s"],
        "clearest_m": clearest["distance_m"],
    }
    return pd.DataFrame(columns)


def _clearest(picks: pd.DataFrame) -> pd.DataFrame:
    """Each note's clearest pick, with the time of its last."""
    picks = picks.assign(last_s=picks.groupby("note")["time_s"].transform("max"))
    if "SNR_db" in picks:
        picks = picks.sort_values("SNR_db", ascending=False, kind="stable")
    return picks.drop_duplicates("note")
