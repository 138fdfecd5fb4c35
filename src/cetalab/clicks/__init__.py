"""Belugas and narwhals from the spectra of their clicks (Zahn et al. 2024).

From recordings to events, after `load_recordings` (the folder ``detection``):

1. `find_clips` cuts out each sudden sound, with the settings `Trigger`.
2. `type_clicks` keeps those that peak in certain bands, with `ClickTypes`.
3. `click_spectra` takes the spectrum of each, with `Spectrum`.
4. `hourly_events` averages the spectra of each hour, once `detect_all` has done steps 1 to 3 for
   every file.

From events to species, after `load_measurements` (the folder ``classification``):

5. `tol_ratios` reduces each event to two ratios between one-third octave bands.
6. `BalancedForest` learns the species from those.
7. `evaluate` tests it within each site and across sites, and `accuracy_table` gives the paper's
   Tables II and III. `fit_model` keeps a classifier for new recordings.

For another toothed whale, give `ClickTypes` its ``peak_bands_khz``, and `fit_model` no pairs of
bands. `settings_for` shows what follows from that.

`cetalab.clicks.extras` has what we added to the paper, and `cetalab.clicks.plots` the figures.
"""

from typing import TYPE_CHECKING

from cetalab.exports import on_first_use

if TYPE_CHECKING:
    from cetalab.clicks.claims import claimed_values
    from cetalab.clicks.classification.accuracy import accuracy_table, share_right
    from cetalab.clicks.classification.balanced_forest import BalancedForest
    from cetalab.clicks.classification.bands import band_level_db
    from cetalab.clicks.classification.model import class_probabilities, fit_model
    from cetalab.clicks.classification.presence import (
        hourly_presence,
        tally_presence,
        weekly_presence,
    )
    from cetalab.clicks.classification.protocol import Evaluation, evaluate
    from cetalab.clicks.classification.ratios import (
        band_levels,
        frequency_axis_shift,
        ratio_statistics,
        tol_ratios,
    )
    from cetalab.clicks.classification.sensitivity import (
        accuracy_by_draw,
        one_ratio_accuracy,
        ratio_importance,
    )
    from cetalab.clicks.classification.splits import TrainOnOneSite, one_split
    from cetalab.clicks.conclusions import (
        classification_conclusion,
        detection_conclusion,
        findings_beyond,
    )
    from cetalab.clicks.detection.archive import Detection, clicks_of, detect_all
    from cetalab.clicks.detection.click_types import ClickTypes, type_clicks
    from cetalab.clicks.detection.clips import Clips
    from cetalab.clicks.detection.from_sound import detect
    from cetalab.clicks.detection.hourly import hourly_effort, hourly_events
    from cetalab.clicks.detection.measures import Measures, measure_clicks
    from cetalab.clicks.detection.settings import Settings, settings_for
    from cetalab.clicks.detection.spectra import (
        Spectrum,
        click_spectra,
        noise_spectra,
        pampal_noise_spectra,
    )
    from cetalab.clicks.detection.trigger import Trigger, find_clips, running_means
    from cetalab.clicks.events import (
        event_counts,
        event_table,
        example_events,
        examples_of_classes,
        make_events,
    )
    from cetalab.clicks.io.earlier_run import why_no_training
    from cetalab.clicks.io.event_tables import read_events, spectra_table
    from cetalab.clicks.io.excerpts import example_recording
    from cetalab.clicks.io.exports import (
        click_table,
        click_table_pieces,
        raven_files,
        raven_tables,
        spectrum_level_pieces,
        spectrum_levels,
        with_time_utc,
    )
    from cetalab.clicks.io.hour_labels import labels_of_hours, with_labels
    from cetalab.clicks.io.measurements import load_measurements
    from cetalab.clicks.io.pgdf import read_pgdf
    from cetalab.clicks.io.published import published_clips
    from cetalab.clicks.io.recordings import load_recordings
    from cetalab.clicks.io.saved_model import load_model
    from cetalab.clicks.review.events import events_to_review
    from cetalab.clicks.simulate.sound import simulate_audio
    from cetalab.clicks.simulate.spectra import simulate_events
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [  # noqa: RUF022
    # From recordings to events
    "load_recordings",
    "example_recording",
    "Trigger",
    "running_means",
    "find_clips",
    "Clips",
    "ClickTypes",
    "type_clicks",
    "Spectrum",
    "click_spectra",
    "noise_spectra",
    "pampal_noise_spectra",
    "Measures",
    "measure_clicks",
    "detect",
    "read_pgdf",
    "settings_for",
    "Settings",
    "detect_all",
    "Detection",
    "clicks_of",
    "hourly_events",
    "hourly_effort",
    "labels_of_hours",
    "with_labels",
    "hourly_presence",
    # What is taken away
    "click_table",
    "click_table_pieces",
    "raven_tables",
    "raven_files",
    "with_time_utc",
    "tally_presence",
    "events_to_review",
    "spectrum_levels",
    "spectrum_level_pieces",
    "examples_of_classes",
    "spectra_table",
    "why_no_training",
    "detection_conclusion",
    # From events to species
    "load_measurements",
    "read_events",
    "make_events",
    "event_table",
    "event_counts",
    "example_events",
    "weekly_presence",
    "band_level_db",
    "band_levels",
    "tol_ratios",
    "ratio_statistics",
    "frequency_axis_shift",
    "BalancedForest",
    "TrainOnOneSite",
    "one_split",
    "evaluate",
    "Evaluation",
    "accuracy_table",
    "share_right",
    "ratio_importance",
    "one_ratio_accuracy",
    "accuracy_by_draw",
    "fit_model",
    "load_model",
    "class_probabilities",
    "classification_conclusion",
    "findings_beyond",
    "claimed_values",
    # Data to try it on
    "simulate_audio",
    "simulate_events",
    "published_clips",
]
