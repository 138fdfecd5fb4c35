"""Figures of the whistle study. A function gives None if it has nothing to draw."""

from typing import TYPE_CHECKING

from cetalab.exports import on_first_use

if TYPE_CHECKING:
    from cetalab.whistles.plots.encounters import (
        plot_encounter_votes,
        plot_encounters,
        plot_scheme,
        plot_settings,
        plot_whistle_votes,
    )
    from cetalab.whistles.plots.forests import (
        plot_confusions,
        plot_intervals,
        plot_tree_search,
        plot_uniform_settings,
    )
    from cetalab.whistles.plots.sound import (
        plot_contact_sheet,
        plot_contour_variables,
        plot_excerpts,
        plot_path,
        plot_spectrogram,
    )
    from cetalab.whistles.plots.variables import plot_importance, plot_ks_tests
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [
    "plot_confusions",
    "plot_contact_sheet",
    "plot_contour_variables",
    "plot_encounter_votes",
    "plot_encounters",
    "plot_excerpts",
    "plot_importance",
    "plot_intervals",
    "plot_ks_tests",
    "plot_path",
    "plot_scheme",
    "plot_settings",
    "plot_spectrogram",
    "plot_tree_search",
    "plot_uniform_settings",
    "plot_whistle_votes",
]
