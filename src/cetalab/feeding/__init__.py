"""When right whales feed, from tags and video (Kirkham et al. 2026).

1. `load_recordings` finds the tags and their audits; `read_tag` reads one.
2. `prepare` takes a tag through `screen`, `resample`, `correct_offset`, `add_posture`,
   `add_effort`, `add_fluking`, `add_speed`, `add_daylight` and `add_dives`. `prepare_all` does that
   for every tag.
3. `load_measurements` and `select_tags` give the prepared tags. `fit` trains a classifier on the
   audited ones, `cross_validate` tests it, and `choose_model` picks one.
4. `predict_all` says when each whale fed, and `filtration` how much water that was.

Beyond the paper, `fit_behaviours`, `cross_validate_behaviours` and `find_behaviours` do the like
for any other behaviour, whether it is marked as bouts or as point events such as lunges.
"""

from typing import TYPE_CHECKING

from cetalab.exports import on_first_use

if TYPE_CHECKING:
    from cetalab.feeding.budgets.breakdowns import (
        dive_shape_errors,
        feeding_by,
        kinematics_by_state,
    )
    from cetalab.feeding.budgets.gape import Growth, gape_m2, length_m
    from cetalab.feeding.budgets.species import unlike_model
    from cetalab.feeding.budgets.timeline import bouts, disagreement, rows_of, why_nothing_to_learn
    from cetalab.feeding.budgets.volumes import (
        Errors,
        by_daylight,
        daily_hours,
        daylight_in_brief,
        filtration,
        filtration_in_brief,
        without_rate,
    )
    from cetalab.feeding.claims import classification_values, preparation_values
    from cetalab.feeding.classification.accuracy import (
        confusion,
        held_out_score,
        in_words,
        scores,
        strictest,
    )
    from cetalab.feeding.classification.candidates import (
        LSTM,
        PAPERS_CHOICE,
        PAPERS_MODELS,
        Candidate,
        make_candidates,
    )
    from cetalab.feeding.classification.cross_validation import count_seconds, cross_validate
    from cetalab.feeding.classification.lstm import LstmSize
    from cetalab.feeding.classification.matching import settings_for
    from cetalab.feeding.classification.prediction import Predictions, predict_all, slip_agreement
    from cetalab.feeding.classification.predictors import predictor_table
    from cetalab.feeding.classification.saving import (
        budget_options,
        describe_model,
        load_model,
        parts_of,
        with_behaviours,
        with_record,
    )
    from cetalab.feeding.classification.selection import Selection, select_tags
    from cetalab.feeding.classification.splits import (
        BlocksOfTime,
        RandomRows,
        Split,
        make_splits,
        make_splitters,
    )
    from cetalab.feeding.classification.svm.machine import GaussianSvm
    from cetalab.feeding.classification.training import fit, fit_all
    from cetalab.feeding.conclusions import (
        behaviours_conclusion,
        classification_conclusion,
        classification_findings,
        preparation_conclusion,
        preparation_findings,
    )
    from cetalab.feeding.extras.behaviours.finder import Finding
    from cetalab.feeding.extras.behaviours.learning import (
        chances,
        cross_validate_behaviours,
        fit_behaviours,
    )
    from cetalab.feeding.extras.behaviours.records import Found, bout_table, find_behaviours
    from cetalab.feeding.extras.behaviours.scoring import behaviour_scores
    from cetalab.feeding.extras.behaviours.tallies import match_events
    from cetalab.feeding.extras.dive_rules import compare_dive_rules
    from cetalab.feeding.extras.plausibility import (
        Plausibility,
        check_all,
        check_audits,
        check_predictions,
        choose_model,
        model_table,
        unused_checks,
        usable_checks,
        why_chosen,
        worst_case,
    )
    from cetalab.feeding.extras.sensor_limits import screen
    from cetalab.feeding.extras.zero_offset import ZeroOffset, correct_offset
    from cetalab.feeding.io.audits.boris import read_boris
    from cetalab.feeding.io.audits.labelling import label_tag
    from cetalab.feeding.io.deployment import Deployment
    from cetalab.feeding.io.formats.any_format import read_tag
    from cetalab.feeding.io.loaders import load_measurements, load_recordings, one_tag
    from cetalab.feeding.marks import as_feeding
    from cetalab.feeding.motion.all_tags import PreparedTags, prepare_all
    from cetalab.feeding.motion.daylight import add_daylight
    from cetalab.feeding.motion.dives import Dives, add_dives, count_shapes, find_dives
    from cetalab.feeding.motion.effort import Effort, add_effort
    from cetalab.feeding.motion.fluking import Fluking, add_fluking
    from cetalab.feeding.motion.orientation import Posture, add_posture, to_whale_frame
    from cetalab.feeding.motion.preparation import (
        PAPERS_PREPARATION,
        Preparation,
        mark_prepared,
        prepare,
    )
    from cetalab.feeding.motion.resampling import resample
    from cetalab.feeding.motion.speed import Jiggle, add_speed
    from cetalab.feeding.motion.track import Reckoning, pseudotrack, time_in_places, without_place
    from cetalab.feeding.simulate import simulate_tag
    from cetalab.feeding.tags import make_tag
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [  # noqa: RUF022  # in the order of the method
    # Tags and audits
    "load_recordings",
    "one_tag",
    "Deployment",
    "read_tag",
    "make_tag",
    "read_boris",
    "label_tag",
    "as_feeding",
    "simulate_tag",
    # Motion
    "screen",
    "resample",
    "ZeroOffset",
    "correct_offset",
    "Posture",
    "to_whale_frame",
    "add_posture",
    "Effort",
    "add_effort",
    "Fluking",
    "add_fluking",
    "Jiggle",
    "add_speed",
    "add_daylight",
    "Dives",
    "find_dives",
    "add_dives",
    "count_shapes",
    "compare_dive_rules",
    "mark_prepared",
    "Preparation",
    "PAPERS_PREPARATION",
    "prepare",
    "prepare_all",
    "PreparedTags",
    "Reckoning",
    "pseudotrack",
    "time_in_places",
    "without_place",
    # Classification
    "load_measurements",
    "select_tags",
    "Selection",
    "predictor_table",
    "PAPERS_CHOICE",
    "PAPERS_MODELS",
    "LSTM",
    "Candidate",
    "make_candidates",
    "GaussianSvm",
    "LstmSize",
    "RandomRows",
    "BlocksOfTime",
    "make_splitters",
    "make_splits",
    "Split",
    "fit",
    "fit_all",
    "count_seconds",
    "cross_validate",
    "confusion",
    "scores",
    "strictest",
    "held_out_score",
    "in_words",
    "Plausibility",
    "check_audits",
    "usable_checks",
    "unused_checks",
    "check_predictions",
    "check_all",
    "model_table",
    "choose_model",
    "why_chosen",
    "worst_case",
    "predict_all",
    "Predictions",
    "slip_agreement",
    "with_record",
    "load_model",
    "describe_model",
    "budget_options",
    "settings_for",
    "unlike_model",
    # Other behaviours
    "Finding",
    "fit_behaviours",
    "chances",
    "match_events",
    "cross_validate_behaviours",
    "behaviour_scores",
    "find_behaviours",
    "Found",
    "with_behaviours",
    "parts_of",
    # Budgets
    "rows_of",
    "bouts",
    "bout_table",
    "disagreement",
    "why_nothing_to_learn",
    "kinematics_by_state",
    "feeding_by",
    "dive_shape_errors",
    "Growth",
    "length_m",
    "gape_m2",
    "Errors",
    "filtration",
    "without_rate",
    "by_daylight",
    "filtration_in_brief",
    "daylight_in_brief",
    "daily_hours",
    # Conclusions and the scorecard
    "preparation_conclusion",
    "preparation_findings",
    "behaviours_conclusion",
    "classification_conclusion",
    "classification_findings",
    "preparation_values",
    "classification_values",
]
