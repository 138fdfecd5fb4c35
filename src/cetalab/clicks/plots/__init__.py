"""Figures of the click study. A function gives None when it has nothing to draw."""

from typing import TYPE_CHECKING

from cetalab.exports import on_first_use

if TYPE_CHECKING:
    from cetalab.clicks.plots.conventions import call_colours
    from cetalab.clicks.plots.deployment import plot_hours, plot_presence
    from cetalab.clicks.plots.detections import (
        plot_busiest_hours,
        plot_concatenated,
        plot_measures,
        plot_recordings,
    )
    from cetalab.clicks.plots.extras import plot_band_pairs, plot_rule, plot_screen
    from cetalab.clicks.plots.forests import (
        plot_accuracy_by_draw,
        plot_importance,
        plot_oob_traces,
        plot_split,
        plot_votes,
    )
    from cetalab.clicks.plots.lessons import plot_threshold
    from cetalab.clicks.plots.one_click import (
        plot_click_spectrum,
        plot_click_type,
        plot_trigger,
        plot_waveform,
    )
    from cetalab.clicks.plots.ratios import plot_examples, plot_spectra_and_ratios, plot_tol_ratios
    from cetalab.clicks.plots.sites import plot_sites
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [  # noqa: RUF022
    # One click
    "call_colours",
    "plot_waveform",
    "plot_trigger",
    "plot_threshold",
    "plot_click_type",
    "plot_click_spectrum",
    # Recordings
    "plot_hours",
    "plot_busiest_hours",
    "plot_recordings",
    "plot_concatenated",
    "plot_measures",
    # Events
    "plot_sites",
    "plot_presence",
    "plot_examples",
    "plot_spectra_and_ratios",
    "plot_tol_ratios",
    "plot_band_pairs",
    # Classifiers
    "plot_split",
    "plot_oob_traces",
    "plot_votes",
    "plot_importance",
    "plot_accuracy_by_draw",
    "plot_rule",
    "plot_screen",
]
