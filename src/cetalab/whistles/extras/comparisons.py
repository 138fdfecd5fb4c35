"""How sure a score is, and how outcomes compare."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cetalab.errors import InputError, listing
from cetalab.whistles.classification.protocol import Outcome
from cetalab.whistles.classification.scores import Outcomes, confusion, is_right, summarise

N_RESAMPLES = 2000  # which fix the ends of an interval to about a thousandth
INTERVAL = [0.025, 0.975]  # the quantiles between which 95% lie


def resampled_intervals(outcomes: Outcomes, *, seed: int = 0) -> pd.DataFrame:
    """95% intervals for accuracy, from resampling each class's encounters with replacement.

    Classes count equally, and so do the encounters in a class. The forests are not regrown, so
    the intervals cover the luck of which encounters were tested, not of which were learnt from.

    Parameters
    ----------
    outcomes
        From `evaluate`, by the name of each model.
    """
    rng = np.random.default_rng(seed)
    rows = {}
    for name, outcome in outcomes.items():
        for level, tests in [("whistles", outcome.whistles), ("encounters", outcome.encounters)]:
            shares = is_right(tests).groupby([tests["true"], tests["encounter"]]).mean()
            classes = shares.groupby("true")
            resampled = [
                rng.choice(own.to_numpy(), (N_RESAMPLES, len(own))).mean(axis=1)
                for _, own in classes
            ]
            low, high = np.quantile(np.mean(resampled, axis=0), INTERVAL)
            rows[name, level] = {
                "accuracy": classes.mean().mean(),
                "low": low,
                "high": high,
                "chance": 1 / classes.ngroups,
            }
    index = pd.MultiIndex.from_tuples(rows, names=["model", "classifying"])
    return pd.DataFrame(rows.values(), index)


def paired_accuracy(
    outcomes: Outcomes,
    *,
    by: Literal["iteration", "encounter"] = "iteration",
    classifying: Literal["whistles", "encounters"] = "whistles",
) -> pd.DataFrame:
    """A column of accuracies for each model, on the same tests: subtract two to compare them.

    Outcomes of different splits are refused.

    Parameters
    ----------
    outcomes
        From `evaluate`, by the name of each model.
    by
        A row for each iteration, or for each encounter. Iterations reuse the same encounters, so
        only rows of encounters say how a difference would hold on new ones.
    classifying
        Score single whistles, or the votes of whole encounters.
    """
    if by not in ("iteration", "encounter") or classifying not in ("whistles", "encounters"):
        raise InputError(
            "by must be 'iteration' or 'encounter', and classifying 'whistles' or 'encounters', "
            f"not {by!r} and {classifying!r}."
        )
    tested = {name: each.whistles[["iteration", "row", "true"]] for name, each in outcomes.items()}
    first = next(iter(outcomes), "")
    columns = {}
    for name, outcome in outcomes.items():
        if not tested[name].equals(tested[first]):
            raise InputError(
                f"{first} and {name} were not tested on the same whistles, so they cannot be "
                "paired. Give evaluate the same splits for both."
            )
        tests = getattr(outcome, classifying)
        columns[name] = is_right(tests).groupby(tests[by]).mean()
    return pd.DataFrame(columns).rename_axis(columns="model")


def paired_gains(outcomes: Outcomes, *, over: str, level: float = 0.95) -> pd.DataFrame:
    """By how much each model beats one of them on the same whistles, with an interval.

    Each encounter gives one difference between the shares of its whistles that two models got
    right. The ``gain`` is the mean over classes of their encounters' mean difference, and ``low``
    and ``high`` are the ends of Welch's t interval for that. Encounters, and not iterations or
    whistles, are what a new survey would draw afresh. As in `resampled_intervals`, the luck of
    which encounters were learnt from is not covered.

    Parameters
    ----------
    outcomes
        From `evaluate` on the same splits, by the name of each model.
    over
        The name of the model to beat.
    level
        The interval's coverage. For the best of n tries, 1 - 0.05 / n is safe (Bonferroni).
    """
    if over not in outcomes:
        raise InputError(f"over must be one of {listing(outcomes)}, not {over!r}.")
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, not {level}.")
    accuracy = paired_accuracy(outcomes, by="encounter")
    true = outcomes[over].whistles.groupby("encounter")["true"].first()
    if true.groupby(true).size().min() < 2:
        raise InputError("An interval needs two tested encounters of each class, or more.")
    gains = _mean_gains(accuracy.sub(accuracy[over], axis=0), true, level)
    gains.insert(0, "accuracy", accuracy.groupby(true).mean().mean())
    return gains


def change_in_accuracy(before: Outcome, after: Outcome, *, level: float = 0.95) -> pd.Series:
    """As `paired_gains`, for two outcomes that tested the same encounters on different whistles.

    ``low`` and ``high`` are NaN if some class has only one tested encounter.
    """
    first, second = (
        is_right(tests).groupby(tests["encounter"]).mean()
        for tests in (before.whistles, after.whistles)
    )
    true = before.whistles.groupby("encounter")["true"].first()
    return _mean_gains((second - first).to_frame(), true, level).iloc[0]


def recall_table(outcomes: Outcomes) -> pd.DataFrame | None:
    """Each model's accuracy and kappa, and each class's share of whistles right; None for none."""
    if not outcomes:
        return None
    recalls = {}
    for name, outcome in outcomes.items():
        counts = confusion(outcome)
        recalls[name] = np.diag(counts) / counts.sum(axis=1)
    recall = pd.DataFrame.from_dict(recalls, orient="index").add_suffix(" right")
    return summarise(outcomes)[["accuracy", "chance", "kappa"]].join(recall)


def _mean_gains(differences: pd.DataFrame, true: pd.Series, level: float) -> pd.DataFrame:
    """Of each column of encounters' differences: the mean over classes, and Welch's interval."""
    by_class = differences.groupby(true)
    n_encounters = by_class.size()
    variances = by_class.var().div(n_encounters, axis=0)  # of each class's mean
    freedom = variances.sum() ** 2 / (variances**2).div(n_encounters - 1, axis=0).sum()
    error = np.sqrt(variances.sum(skipna=False)) / len(n_encounters)
    margin = (error * stdtrit(freedom, (1 + level) / 2)).mask(error == 0, 0)
    gain = by_class.mean().mean()
    return pd.DataFrame({"gain": gain, "low": gain - margin, "high": gain + margin})
