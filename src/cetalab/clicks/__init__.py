"""Belugas and narwhals from the spectra of their clicks (Zahn et al. 2024)."""

from cetalab.clicks.bands import (
    band_edges_hz,
    band_level_db,
    band_pair_separation,
    ratio_statistics,
    tol_ratios,
)
from cetalab.clicks.claims import claimed_values
from cetalab.clicks.events import (
    event_counts,
    event_labels,
    example_events,
    make_events,
    read_events,
)
from cetalab.clicks.forests import (
    POOLED,
    Recipe,
    close_calls,
    cross_site_votes,
    grow_forests,
    importance_table,
    one_ratio_scores,
    oob_votes,
    score_votes,
    sweep_sample_size,
    votes_over_seeds,
)
from cetalab.clicks.loading import Study, load_study
from cetalab.clicks.presence import read_sea_ice, weekly_presence
from cetalab.clicks.simulate import simulate_events

__all__ = [
    "POOLED",
    "Recipe",
    "Study",
    "band_edges_hz",
    "band_level_db",
    "band_pair_separation",
    "claimed_values",
    "close_calls",
    "cross_site_votes",
    "event_counts",
    "event_labels",
    "example_events",
    "grow_forests",
    "importance_table",
    "load_study",
    "make_events",
    "one_ratio_scores",
    "oob_votes",
    "ratio_statistics",
    "read_events",
    "read_sea_ice",
    "score_votes",
    "simulate_events",
    "sweep_sample_size",
    "tol_ratios",
    "votes_over_seeds",
    "weekly_presence",
]
