"""False killer whale populations from their whistles (Barkley et al. 2019)."""

from cetalab.whistles.claims import claimed_values
from cetalab.whistles.distributions import differing_everywhere, ks_tests
from cetalab.whistles.loading import Study, encounter_table, load_study, read_whistles
from cetalab.whistles.protocol import Outcome, evaluate, prune
from cetalab.whistles.rocca import VARIABLES, measure, measure_many, variable_table
from cetalab.whistles.scores import (
    confusion,
    confusion_table,
    encounter_scores,
    importance_ranges,
    resampled_intervals,
    summarise,
    training_table,
)
from cetalab.whistles.settings import infer_settings, is_uniform, settings_table
from cetalab.whistles.simulate import simulate_whistles
from cetalab.whistles.splits import (
    Design,
    Split,
    encounter_splits,
    leaky_splits,
    matched_splits,
    model_classes,
    within_encounter_splits,
)

__all__ = [
    "VARIABLES",
    "Design",
    "Outcome",
    "Split",
    "Study",
    "claimed_values",
    "confusion",
    "confusion_table",
    "differing_everywhere",
    "encounter_scores",
    "encounter_splits",
    "encounter_table",
    "evaluate",
    "importance_ranges",
    "infer_settings",
    "is_uniform",
    "ks_tests",
    "leaky_splits",
    "load_study",
    "matched_splits",
    "measure",
    "measure_many",
    "model_classes",
    "prune",
    "read_whistles",
    "resampled_intervals",
    "settings_table",
    "simulate_whistles",
    "summarise",
    "training_table",
    "variable_table",
    "within_encounter_splits",
]
