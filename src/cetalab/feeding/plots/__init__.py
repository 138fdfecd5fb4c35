"""The figures of both notebooks. Each function gives None if it has nothing to draw."""

from typing import TYPE_CHECKING

from cetalab.exports import on_first_use

if TYPE_CHECKING:
    from cetalab.feeding.plots.behaviours import plot_behaviours, plot_chances
    from cetalab.feeding.plots.budgets import (
        plot_densities,
        plot_filtration,
        plot_gape,
        plot_time_and_depth,
    )
    from cetalab.feeding.plots.classifiers import (
        plot_confusions,
        plot_predictors,
        plot_schemes,
        plot_split,
    )
    from cetalab.feeding.plots.records import (
        plot_audits,
        plot_depth_records,
        plot_example_dives,
        plot_one_dive,
        plot_whales,
    )
    from cetalab.feeding.plots.steps import (
        plot_depths,
        plot_dives,
        plot_effort,
        plot_fluking,
        plot_fluking_bands,
        plot_jiggle,
        plot_rotation,
    )
    from cetalab.feeding.plots.tracks import plot_tracks
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [  # noqa: RUF022  # in the order of the method
    "plot_depths",
    "plot_rotation",
    "plot_effort",
    "plot_fluking",
    "plot_jiggle",
    "plot_dives",
    "plot_fluking_bands",
    "plot_one_dive",
    "plot_whales",
    "plot_audits",
    "plot_depth_records",
    "plot_example_dives",
    "plot_tracks",
    "plot_predictors",
    "plot_split",
    "plot_schemes",
    "plot_confusions",
    "plot_chances",
    "plot_behaviours",
    "plot_densities",
    "plot_time_and_depth",
    "plot_gape",
    "plot_filtration",
]
