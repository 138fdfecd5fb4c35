"""Figures. A function gives None if it has nothing to draw, which `Run.figure` passes over."""

from typing import TYPE_CHECKING

from cetalab.exports import on_first_use

if TYPE_CHECKING:
    from cetalab.das.plots.features import plot_note
    from cetalab.das.plots.lessons import plot_bend, plot_in_noise, plot_recall
    from cetalab.das.plots.notes import (
        plot_against_annotations,
        plot_arrivals,
        plot_association,
        plot_notes,
        plot_presence,
        plot_songs,
        plot_types_and_intervals,
    )
    from cetalab.das.plots.picking import plot_bands, plot_kurtosis, plot_section, plot_strain
    from cetalab.das.plots.scores import plot_score_map, plot_side_by_side, plot_song
    from cetalab.das.plots.tracks import plot_oregon_tracks, plot_positions, plot_tracks
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [
    "plot_against_annotations",
    "plot_arrivals",
    "plot_association",
    "plot_bands",
    "plot_bend",
    "plot_in_noise",
    "plot_kurtosis",
    "plot_note",
    "plot_notes",
    "plot_oregon_tracks",
    "plot_positions",
    "plot_presence",
    "plot_recall",
    "plot_score_map",
    "plot_section",
    "plot_side_by_side",
    "plot_song",
    "plot_songs",
    "plot_strain",
    "plot_tracks",
    "plot_types_and_intervals",
]
