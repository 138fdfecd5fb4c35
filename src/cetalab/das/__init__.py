"""Fin whale song on a fibre-optic cable (Diego-Tortosa et al. 2026).

The paper has three stages, and each has a folder.

1. ``picking/``, from strain to picks: `flag_noise`, `band_pass`, `wavelet_bands`,
   `running_kurtosis` and `pick_onsets`. `pick` does them all for an array, and `detect` for files.
2. ``notes/``, from picks to notes: `find_clusters`, `merge_boxes` and `fit_boxes`, or `associate`
   in one call. Then `measure_picks`, `describe_notes`, `link_songs` and `note_intervals`.
3. ``positions/``, from notes to places: `score_map` and `best_cells`, or `locate` for every note.
   Then `movements`.

The picks of a long archive stay on disk as `StoredPicks`, which each step takes like a DataFrame.
A `Call` gives every step its settings for another band or duration than the 20 Hz note's.

``extras/`` holds what we added: arrival curves that part crossing notes, a fit with error bars, and
a track for each singer. `associate` and `locate` use the first two unless ``method="paper"``.
``review/`` puts the notes before an analyst, and applies her decisions.
"""

from typing import TYPE_CHECKING

from cetalab.exports import on_first_use

if TYPE_CHECKING:
    from cetalab.das.calls import CALLS, Call, call_named
    from cetalab.das.claims import claimed_values
    from cetalab.das.conclusions import (
        conclusion_on_notes,
        conclusion_on_positions,
        findings_on_notes,
        findings_on_positions,
    )
    from cetalab.das.extras.curves.search import Curves
    from cetalab.das.extras.detectors import Trial, half_recall_db, matched_filter, recall_curves
    from cetalab.das.extras.examples import feature_table, one_of_each_type
    from cetalab.das.extras.excerpts import (
        clearest_channel,
        clearest_examples,
        filtered_section,
        fullest_note,
        one_minute,
        typical_note,
    )
    from cetalab.das.extras.fit.priors import Priors
    from cetalab.das.extras.listening import listening_times, tally_presence
    from cetalab.das.extras.long_sounds import LongSounds, measure_sustain
    from cetalab.das.extras.oregon import (
        associate_off_oregon,
        follow_off_oregon,
        locate_off_oregon,
        score_off_oregon,
    )
    from cetalab.das.extras.real_notes import pick_as_published
    from cetalab.das.extras.short_sounds import ShortSounds, measure_duration
    from cetalab.das.extras.singers import Tracking, link_singers, singer_intervals
    from cetalab.das.extras.tracks import courses, follow, tracks_as_geojson
    from cetalab.das.io.annotations import true_arrivals
    from cetalab.das.io.archives import record_table
    from cetalab.das.io.cable import read_cable
    from cetalab.das.io.clock import with_time_utc
    from cetalab.das.io.measurements import load_measurements
    from cetalab.das.io.periods import notes_in_period, picks_in_period
    from cetalab.das.io.pick_files import read_picks
    from cetalab.das.io.recordings import load_recordings
    from cetalab.das.io.stored_picks import StoredPicks
    from cetalab.das.io.strain.arrays import make_strain
    from cetalab.das.io.strain.folders import find_records, read
    from cetalab.das.io.water import read_bathymetry, read_water_polygon, water_in
    from cetalab.das.notes.accuracy import (
        Matching,
        match_notes,
        note_counts,
        score,
        score_songs,
        score_summary,
    )
    from cetalab.das.notes.association import associate
    from cetalab.das.notes.box_fits import fit_boxes
    from cetalab.das.notes.clustering import (
        Clustering,
        bounding_boxes,
        find_clusters,
        merge_boxes,
    )
    from cetalab.das.notes.description import NoteTypes, agreement, describe_notes, remarks_on_notes
    from cetalab.das.notes.feature_settings import Features
    from cetalab.das.notes.features import measure_picks, without_spectral_features
    from cetalab.das.notes.hyperbola import Fitting, fit_hyperbola
    from cetalab.das.notes.songs import Songs, interleaved, link_songs, note_intervals
    from cetalab.das.picking.cleaning import Prefilter, band_pass, flag_noise
    from cetalab.das.picking.detection import detect, pick
    from cetalab.das.picking.kvp import MORLET, RICKER, Kvp, pick_onsets, pick_traces
    from cetalab.das.picking.pick_table import in_notes
    from cetalab.das.picking.rules import (
        BandRule,
        StripeRule,
        band_rule_losses,
        fits_band_rule,
        in_stripe,
    )
    from cetalab.das.picking.wavelets import running_kurtosis, wavelet_bands
    from cetalab.das.positions.errors import error_summary, position_errors
    from cetalab.das.positions.grid_search import Grid, best_cells, score_map
    from cetalab.das.positions.locating import (
        locate,
        locate_all,
        remarks_on_positions,
        why_nothing_to_locate,
    )
    from cetalab.das.positions.movement import longest_song, movements, song_maps, straight_and_bent
    from cetalab.das.positions.outdated import set_aside_positions
    from cetalab.das.review.decisions import apply_labels
    from cetalab.das.review.items import notes_to_review
    from cetalab.das.setting_tables import picker_table, spectrogram_table
    from cetalab.das.simulate.scenes import Scene, Singer, simulate_cable
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [  # noqa: RUF022 (in the order of the analysis)
    # What is sought
    "Call",
    "CALLS",
    "call_named",
    # Loading
    "load_recordings",
    "load_measurements",
    "find_records",
    "read",
    "make_strain",
    "record_table",
    "read_picks",
    "read_cable",
    "read_bathymetry",
    "read_water_polygon",
    "water_in",
    # 1. From strain to picks
    "one_minute",
    "clearest_channel",
    "Prefilter",
    "flag_noise",
    "band_pass",
    "wavelet_bands",
    "running_kurtosis",
    "Kvp",
    "MORLET",
    "RICKER",
    "picker_table",
    "pick_onsets",
    "pick_traces",
    "BandRule",
    "fits_band_rule",
    "band_rule_losses",
    "StripeRule",
    "in_stripe",
    "pick",
    "detect",
    "StoredPicks",
    "picks_in_period",
    # 2. From picks to notes and songs
    "Clustering",
    "find_clusters",
    "bounding_boxes",
    "merge_boxes",
    "fit_boxes",
    "Fitting",
    "fit_hyperbola",
    "associate",
    "in_notes",
    "notes_in_period",
    "Features",
    "spectrogram_table",
    "measure_picks",
    "without_spectral_features",
    "NoteTypes",
    "describe_notes",
    "remarks_on_notes",
    "agreement",
    "Songs",
    "link_songs",
    "note_intervals",
    "interleaved",
    "true_arrivals",
    "Matching",
    "match_notes",
    "score",
    "score_songs",
    "score_summary",
    "note_counts",
    "claimed_values",
    "conclusion_on_notes",
    # 3. From notes to places
    "Grid",
    "score_map",
    "best_cells",
    "why_nothing_to_locate",
    "set_aside_positions",
    "locate",
    "locate_all",
    "remarks_on_positions",
    "movements",
    "longest_song",
    "straight_and_bent",
    "song_maps",
    "position_errors",
    "error_summary",
    "conclusion_on_positions",
    # What we added
    "apply_labels",
    "notes_to_review",
    "listening_times",
    "tally_presence",
    "with_time_utc",
    "Curves",
    "LongSounds",
    "measure_sustain",
    "ShortSounds",
    "measure_duration",
    "Priors",
    "Tracking",
    "link_singers",
    "singer_intervals",
    "follow",
    "courses",
    "tracks_as_geojson",
    "fullest_note",
    "typical_note",
    "filtered_section",
    "clearest_examples",
    "one_of_each_type",
    "feature_table",
    "pick_as_published",
    "Trial",
    "matched_filter",
    "recall_curves",
    "half_recall_db",
    "associate_off_oregon",
    "score_off_oregon",
    "locate_off_oregon",
    "follow_off_oregon",
    "findings_on_notes",
    "findings_on_positions",
    # Simulation
    "simulate_cable",
    "Singer",
    "Scene",
]
