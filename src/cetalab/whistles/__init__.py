"""False killer whale populations from their whistles (Barkley et al. 2019).

From recordings to measurements, in ``measurement/``:

1. `load_recordings` finds the sound files, and any Raven selections and labels.
2. `spectrogram` gives the level above the noise in a whistle's box.
3. `best_path` traces the whistle through it. `trace` does both steps.
4. `measure` takes ROCCA's 50 variables from the contour.
5. `trace_all` and `measure_all` do that for every file, and `sample_evenly` takes each
   encounter's sample.

From measurements to conclusions, in ``classification/``:

6. `load_measurements` reads a table of labelled whistles.
7. `encounter_splits` holds whole encounters out, as a `Design` says.
8. `prune` drops correlated variables, and a `PaperForest` learns from the rest.
9. `classify` gives each held-out whistle a population, and `vote` each encounter.
10. `evaluate` repeats those steps on every split, with any scikit-learn classifier. `summarise`,
    `confusion_table`, `encounter_scores`, `importance_ranges` and `ks_tests` give the paper's
    tables.

What we added is in ``extras/``: `find_whistles`, for sound without selections; `infer_settings`
and `resampled_intervals`, which check the result; and `fit_model` and `name_encounters`, which
apply it to new encounters.
"""

from typing import TYPE_CHECKING

from cetalab.exports import on_first_use

if TYPE_CHECKING:
    from cetalab.io.raven import read_selections
    from cetalab.whistles.claims import claimed_values
    from cetalab.whistles.classification.distributions import (
        differing_everywhere,
        ks_tests,
        reduced_models,
    )
    from cetalab.whistles.classification.paper_forest import PaperForest
    from cetalab.whistles.classification.protocol import Outcome, classify, evaluate, vote
    from cetalab.whistles.classification.pruning import prune
    from cetalab.whistles.classification.scores import (
        confusion,
        confusion_table,
        encounter_scores,
        encounter_table,
        importance_ranges,
        summarise,
        training_table,
    )
    from cetalab.whistles.classification.splits import (
        Design,
        Split,
        adapt_design,
        encounter_splits,
        model_classes,
        within_encounter_splits,
    )
    from cetalab.whistles.conclusions import (
        classifying_beyond,
        classifying_conclusion,
        measuring_beyond,
        measuring_conclusion,
    )
    from cetalab.whistles.extras.comparisons import (
        paired_accuracy,
        paired_gains,
        recall_table,
        resampled_intervals,
    )
    from cetalab.whistles.extras.contour_accuracy import Matching, score_contours, score_traces
    from cetalab.whistles.extras.excerpts import (
        Excerpt,
        busy_excerpts,
        clip_excerpts,
        measure_excerpts,
        poorest_excerpts,
    )
    from cetalab.whistles.extras.finder import find_whistles
    from cetalab.whistles.extras.inferred_settings import infer_settings, is_uniform, settings_table
    from cetalab.whistles.extras.naming.carry_over import CARRIED_OVER, compare_with_analysts
    from cetalab.whistles.extras.naming.conditions import Naming
    from cetalab.whistles.extras.naming.final_model import (
        describe_model,
        describe_variables,
        fit_model,
        load_model,
    )
    from cetalab.whistles.extras.naming.like_training import (
        check_fits_tracer,
        resolution_like_training,
        search_like_training,
    )
    from cetalab.whistles.extras.naming.likeness import unlike_in
    from cetalab.whistles.extras.naming.new_encounters import name_encounters
    from cetalab.whistles.extras.other_splits import leaky_splits, matched_splits
    from cetalab.whistles.extras.ridges import Search, find_paths
    from cetalab.whistles.extras.walk_through import example_box
    from cetalab.whistles.io.contour_files import read_contour, write_contour_zips, write_contours
    from cetalab.whistles.io.corrections import with_corrections
    from cetalab.whistles.io.measurements import load_measurements
    from cetalab.whistles.io.published import false_killer_whale_clips, real_clips
    from cetalab.whistles.io.recordings import load_recordings, recording_table
    from cetalab.whistles.io.selections import raven_files, raven_tables
    from cetalab.whistles.measurement.archive import trace_all
    from cetalab.whistles.measurement.measuring import boxes_of, measure_all, measure_contours
    from cetalab.whistles.measurement.rocca import VARIABLES, measure, measure_many, variable_table
    from cetalab.whistles.measurement.sampling import (
        Sampling,
        describe_sample,
        sample_evenly,
        unclear_selections,
        why_no_classifier,
    )
    from cetalab.whistles.measurement.spectrograms import Resolution, spectrogram
    from cetalab.whistles.measurement.tracing import best_path, trace
    from cetalab.whistles.review.decisions import Reviewed, with_decisions
    from cetalab.whistles.review.items import whistles_to_review
    from cetalab.whistles.review.times import tally_presence, with_times
    from cetalab.whistles.simulate.hazards import CALM, Hazards
    from cetalab.whistles.simulate.sound import DOLPHIN, simulate_audio
    from cetalab.whistles.simulate.tables import simulate_whistles
    from cetalab.whistles.simulate.traits import Species
    from cetalab.whistles.wording import meaning_of, variable_meanings
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [  # noqa: RUF022  # in the order of the method
    # Recordings
    "load_recordings",
    "recording_table",
    "read_selections",
    # One whistle
    "Resolution",
    "spectrogram",
    "best_path",
    "trace",
    "VARIABLES",
    "meaning_of",
    "measure",
    "measure_many",
    "measure_contours",
    "boxes_of",
    # Every file
    "trace_all",
    "with_corrections",
    "measure_all",
    "Sampling",
    "sample_evenly",
    "describe_sample",
    "unclear_selections",
    "why_no_classifier",
    "read_contour",
    "write_contours",
    "write_contour_zips",
    "raven_tables",
    "raven_files",
    # One iteration
    "load_measurements",
    "Design",
    "adapt_design",
    "model_classes",
    "Split",
    "encounter_splits",
    "within_encounter_splits",
    "prune",
    "PaperForest",
    "classify",
    "vote",
    # Every iteration, and the paper's tables
    "evaluate",
    "Outcome",
    "variable_table",
    "variable_meanings",
    "encounter_table",
    "training_table",
    "summarise",
    "confusion",
    "confusion_table",
    "encounter_scores",
    "importance_ranges",
    "ks_tests",
    "differing_everywhere",
    "reduced_models",
    "claimed_values",
    # What each notebook found, in words
    "measuring_conclusion",
    "measuring_beyond",
    "classifying_conclusion",
    "classifying_beyond",
    # Ours: finding whistles, and looking at them
    "Search",
    "find_paths",
    "find_whistles",
    "Matching",
    "score_contours",
    "score_traces",
    "real_clips",
    "false_killer_whale_clips",
    "example_box",
    "Excerpt",
    "busy_excerpts",
    "poorest_excerpts",
    "clip_excerpts",
    "measure_excerpts",
    # Ours: checks of the result
    "resampled_intervals",
    "paired_accuracy",
    "paired_gains",
    "recall_table",
    "leaky_splits",
    "matched_splits",
    "infer_settings",
    "is_uniform",
    "settings_table",
    # Ours: a model to keep
    "fit_model",
    "load_model",
    "describe_model",
    "describe_variables",
    "CARRIED_OVER",
    "compare_with_analysts",
    "check_fits_tracer",
    "resolution_like_training",
    "search_like_training",
    "unlike_in",
    "Naming",
    "name_encounters",
    # Ours: review, and presence over time
    "whistles_to_review",
    "with_decisions",
    "Reviewed",
    "with_times",
    "tally_presence",
    # Simulators
    "Species",
    "DOLPHIN",
    "Hazards",
    "CALM",
    "simulate_audio",
    "simulate_whistles",
]
