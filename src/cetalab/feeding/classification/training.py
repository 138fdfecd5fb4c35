"""Train a classifier on audited tags, and let it judge a tag."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from scipy.ndimage import maximum_filter1d
from sklearn.exceptions import ConvergenceWarning

from cetalab import evaluation
from cetalab.compute.threads import one_blas_thread, thread_map
from cetalab.errors import InputError, listing, refuse
from cetalab.feeding.classification import learner_arrays, predictors
from cetalab.feeding.classification.candidates import Candidate, of_estimator
from cetalab.feeding.classification.lstm import Lstm
from cetalab.feeding.classification.matching import matched, shared_preparation
from cetalab.feeding.extras.sensor_limits import label_faults
from cetalab.feeding.marks import feeding_name
from cetalab.feeding.motion import filters
from cetalab.feeding.motion.daylight import add_daylight
from cetalab.feeding.tags import Tags, check_is_prepared, has_position
from cetalab.io.model_file import Model

type Masks = Mapping[str, np.ndarray]  # for each whale, True or False for each sample

STUDY = "feeding"
CLASSES = ["closed", "open"]
DECIDE_EVERY_S = 1
WINDOWS_AT_ONCE = 2**13


class OneState(InputError):
    """There is no boundary to learn."""


@dataclass(frozen=True)
class TagClassifier:
    """A candidate's trained ``learner``, and the mean and SD that standardise its inputs."""

    candidate: Candidate
    learner: Any
    mean: np.ndarray
    sd: np.ndarray

    def decide(
        self,
        inputs: np.ndarray,
        rate_hz: float,
        *,
        every_s: float = 0,
        at: np.ndarray | None = None,
    ) -> np.ndarray:
        """For each row, or those ``at`` some places, above 0 for feeding; NaN where an input is."""
        step = max(1, round(max(every_s, self.candidate.every_s) * rate_hz))
        grid = np.arange(0, len(inputs), step)
        asked = np.arange(len(inputs)) if at is None else at
        nearest_decided = ((asked + step // 2) // step).clip(max=len(grid) - 1)
        n_smoothed = round(self.candidate.smooth_s * rate_hz / step) | 1  # odd, to be centred
        is_nearest = np.zeros(len(grid), bool)
        is_nearest[nearest_decided] = True
        is_whole = filters.is_whole(inputs)
        rows = grid[is_whole[grid] & maximum_filter1d(is_nearest, n_smoothed)]
        leaning = np.full(len(grid), np.nan)
        if len(rows):
            leaning[rows // step] = self._leaning(inputs, rows, rate_hz)
        leaning = filters.moving_mean(leaning, n_smoothed)
        return np.where(is_whole[asked], leaning[nearest_decided], np.nan)

    def arrays(self) -> dict[str, np.ndarray]:
        return learner_arrays.pack(self.candidate, self.learner) | {
            "mean": self.mean,
            "sd": self.sd,
        }

    def _leaning(self, inputs: np.ndarray, rows: np.ndarray, rate_hz: float) -> np.ndarray:
        learner = self.learner
        if isinstance(learner, Lstm):
            scaled = (inputs - self.mean) / self.sd
            parts = np.array_split(rows, 1 + len(rows) // WINDOWS_AT_ONCE)
            windows = (learner.windows(scaled, part, rate_hz) for part in parts)
            return np.concatenate([learner.decision_function(each) for each in windows])
        x = (inputs[rows] - self.mean) / self.sd
        if hasattr(learner, "decision_function") and not hasattr(learner, "predict_proba"):
            return learner.decision_function(x)
        return evaluation.class_shares(learner, x, n_classes=len(CLASSES))[:, 1] - 0.5


def fit(
    tags: Tags,
    candidate: Candidate | None = None,
    *,
    estimator: Any = None,
    n_rows: int = 6000,
    rows: Masks | None = None,
    inputs: Mapping[str, np.ndarray] | None = None,
    seed: int = 0,
) -> Model:
    """Learn when the mouth is open from prepared tags that have ``mouth_open``.

    As in Kirkham et al. (2026), rows are drawn at random from all audited time, and each input is
    standardised on them. ``model.predict(tag)`` then gives 1 for each sample with the mouth open,
    0 for closed, and NaN where a predictor is missing.

    Parameters
    ----------
    tags
        By name.
    candidate
        From `make_candidates`. Without one, it is the paper's medium SVM, on the predictors that
        all the tags have.
    estimator
        Any scikit-learn classifier, in place of that SVM.
    n_rows
        The most to learn from; the paper has 246,600.
    rows
        The ``train`` of a `Split`, to draw from nothing else.
    inputs
        The candidate's inputs for each tag, if they have been worked out already.
    """
    labels = labels_of(tags)
    rate_hz = shared_rate_hz(tags)
    if candidate is None:
        candidate = of_estimator(estimator, predictors.held_by_all(tags.values()))
    elif estimator is not None:
        raise InputError("Give a candidate or an estimator, not both.")
    inputs = inputs or inputs_for(candidate, tags)
    drawn = draw_rows(labels, n_rows, allowed=rows, seed=seed)
    if isinstance(candidate.estimator, Lstm):
        step = candidate.estimator.size.rows_per_window
        drawn = {name: own[::step] for name, own in drawn.items()}
    with fitting():
        classifier = _trained(candidate, inputs, labels, drawn, rate_hz, seed)
    return Model(
        study=STUDY,
        classifier=classifier,
        features={name: predictors.UNITS[name] for name in candidate.predictors},
        classes=CLASSES,
        settings={
            "name": candidate.name,
            "behaviour": feeding_name(next(iter(tags.values()))),
            "rate_hz": rate_hz,
            "preparation": shared_preparation(tags.values()),
        },
        method=predict_tag,
    )


def fit_all(
    tags: Tags, candidates: Mapping[str, Candidate], *, n_rows: int = 6000, seed: int = 0
) -> dict[str, Model]:
    """`fit` each candidate to the same ``n_rows`` of the tags."""
    with fitting():
        models = thread_map(
            lambda candidate: fit(tags, candidate, n_rows=n_rows, seed=seed), candidates.values()
        )
        return dict(zip(candidates, models, strict=True))


def predict_tag(model: Model, tag: xr.Dataset, *, every_s: float = DECIDE_EVERY_S) -> np.ndarray:
    """For each sample: 1 where the mouth is open, 0 where it is not, and NaN where unknown."""
    check_is_prepared(tag)
    tag = matched(tag, model.settings["preparation"])
    if model.settings.get("has_clock_fallback") and not has_position(tag):
        tag = add_daylight(tag, by="clock")
    why = predictors.why_unfit(
        predictors.held_by(tag),
        tag.rate_hz,
        needed=model.features,
        model_rate_hz=model.settings["rate_hz"],
    )
    if why:
        raise InputError(f"{tag.name} {why}")
    classifier = model.classifier
    leaning = classifier.decide(classifier.candidate.inputs_of(tag), tag.rate_hz, every_s=every_s)
    return np.where(np.isnan(leaning), np.nan, leaning > 0)


def inputs_for(candidate: Candidate, tags: Tags) -> dict[str, np.ndarray]:
    for name, tag in tags.items():
        held = predictors.held_by(tag)
        if absent := [each for each in candidate.predictors if each not in held]:
            raise InputError(
                f"{name} has no {listing(absent)}. Prepare it, and give make_candidates the "
                "predictors that it has."
            )
    return {name: candidate.inputs_of(tag) for name, tag in tags.items()}


def draw_rows(
    labels: Mapping[str, np.ndarray], most: int, *, allowed: Masks | None = None, seed: int = 0
) -> dict[str, np.ndarray]:
    """At most that many labelled rows, drawn at random from all the tags together."""
    rng = np.random.default_rng(seed)
    usable = {}
    for name, values in labels.items():
        is_usable = ~np.isnan(values)
        usable[name] = np.flatnonzero(is_usable & allowed[name] if allowed else is_usable)
    share = min(1, most / max(1, sum(map(len, usable.values()))))
    return {
        name: np.sort(rng.choice(rows, int(share * len(rows)), replace=False))
        for name, rows in usable.items()
    }


def labels_of(tags: Tags) -> dict[str, np.ndarray]:
    """Each tag's ``mouth_open``, once it is sure that a classifier can learn from them."""
    labels = {}
    for name, tag in tags.items():
        if "mouth_open" not in tag:
            raise InputError(f"{name} has no labels to learn from.")
        labels[name] = tag["mouth_open"].to_numpy().astype(float)
        refuse(name, label_faults(labels[name]))
    for state, word in enumerate(CLASSES):
        if not any((values == state).any() for values in labels.values()):
            raise InputError(
                f"The mouth is never {word} in the labels of {listing(tags) or 'no tag'}, and a "
                "classifier needs both states. Label more video."
            )
    return labels


def shared_rate_hz(tags: Tags) -> float:
    rates = sorted({float(tag.rate_hz) for tag in tags.values()})
    if not rates:
        raise InputError("There are no tags to learn from.")
    if not np.isclose(rates[0], rates[-1], rtol=1e-3):
        raise InputError(f"The labelled tags must share one rate, not {listing(rates)} Hz.")
    return rates[0]


@contextmanager
def fitting() -> Iterator[None]:
    """Threads that fit must all be inside one of these, since what it sets is shared by them.

    A classifier may stop after a fixed number of iterations on purpose, as MATLAB's networks do.
    """
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


def _trained(
    candidate: Candidate,
    inputs: Mapping[str, np.ndarray],
    labels: Mapping[str, np.ndarray],
    drawn: Mapping[str, np.ndarray],
    rate_hz: float,
    seed: int,
) -> TagClassifier:
    x = np.concatenate([inputs[name][rows] for name, rows in drawn.items()])
    y = np.concatenate([labels[name][rows] for name, rows in drawn.items()])
    is_whole = np.isfinite(x).all(axis=1)
    if len(np.unique(y[is_whole])) < 2:
        raise OneState(
            "The rows drawn to learn from do not have the mouth both open and closed. Label more "
            "of the rarer state, or learn from more rows."
        )
    mean = x[is_whole].mean(axis=0)
    sd = x[is_whole].std(axis=0)
    sd[sd < 1e-6] = 1
    if candidate.inputs is predictors.paper_inputs and "daylight" in candidate.predictors:
        # These hold categories, which MATLAB does not standardise.
        mean[-predictors.N_DAYLIGHTS :] = 0
        sd[-predictors.N_DAYLIGHTS :] = 1
    learner = evaluation.seeded(candidate.estimator, seed)
    if isinstance(learner, Lstm):
        windows = [
            learner.windows((inputs[name] - mean) / sd, rows, rate_hz)
            for name, rows in drawn.items()
        ]
        x = np.concatenate(windows)
    else:
        x = (x - mean) / sd
    learner.fit(x[is_whole], y[is_whole].astype(int))
    return TagClassifier(candidate, learner, mean, sd)
