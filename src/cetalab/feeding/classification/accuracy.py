"""From counts of right and wrong seconds to the scores of the paper's S1 Table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from cetalab import evaluation
from cetalab.feeding.classification.splits import RANDOM, SCHEMES
from cetalab.feeding.classification.training import CLASSES


def confusion(counts: pd.DataFrame) -> pd.DataFrame:
    """The seconds of `count_seconds`, by true state (rows) and predicted state (columns)."""
    cells = np.zeros((2, 2), int)
    if counts["seconds"].any():
        cells = metrics.confusion_matrix(
            counts["true"],
            counts["predicted"],
            labels=[False, True],
            sample_weight=counts["seconds"],
        )
    names = pd.Index(CLASSES)
    return pd.DataFrame(cells.round().astype(int), names.rename("true"), names.rename("predicted"))


def scores(counts: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Accuracy, its baseline and kappa; precision, recall and F scores; the error in the share.

    The ``baseline`` is the accuracy of always saying the commoner state. Cohen's kappa is 0 for
    that and for guessing, and 1 if every second is right.

    F2 = 5 hits / (5 hits + 4 missed + false), so a missed second counts four times as much as a
    false one. Kirkham et al. (2026) prefer few misses, since video overlooks feeding more often
    than it invents it. ``share_error`` = (false − missed) / all.

    Parameters
    ----------
    counts
        From `cross_validate` or `count_seconds`.
    by
        The columns that make a row, such as ``["model", "scheme"]``.
    """
    return counts.groupby(list(by), sort=False)[["true", "predicted", "seconds"]].apply(_scores_of)


def strictest(counts: pd.DataFrame) -> pd.DataFrame:
    """The counts of the strictest test that met both states: whales held out, if it can be.

    A splitter of your own ranks above the three, since you chose it.
    """
    n_states = counts.groupby("scheme")["true"].nunique()
    scheme = max(n_states.index, key=lambda name: (n_states[name], [*SCHEMES, name].index(name)))
    return counts[counts["scheme"] == scheme]


def held_out_score(
    counts: pd.DataFrame, *, n_rows: int | None = None, n_final_rows: int | None = None
) -> dict[str, Any]:
    """What to keep of one model's `strictest` test.

    Each test learnt from ``n_rows``, and the model that is kept learns from ``n_final_rows``.
    """
    own = strictest(counts)
    found = scores(own, ["scheme"])
    about = {"scheme": found.index[0], "whales": own["whale"].nunique()}
    if n_rows and n_final_rows:
        about |= {"n_rows": n_rows, "n_final_rows": n_final_rows}
    return about | found.iloc[0][["accuracy", "baseline", "kappa", "precision", "recall"]].to_dict()


def in_words(name: str, score: Mapping[str, Any]) -> str:
    """A sentence for a model's `held_out_score`."""
    if not score:
        return f"The model ({name}) was saved without its held-out score."
    warning = " Random rows flatter a classifier." if score["scheme"] == RANDOM else ""
    if score.get("n_rows") != score.get("n_final_rows"):
        warning += (
            f" The tests learnt from up to {score['n_rows']:,} rows, and the saved model from up "
            f"to {score['n_final_rows']:,}."
        )
    return (
        f"Score of the {name} on {score['whales']} whale(s), by {score['scheme']}: "
        f"{accuracy_in_words(score)}, with {score['recall']:.1%} of feeding found.{warning}"
    )


def accuracy_in_words(score: Mapping[str, Any]) -> str:
    words = f"right for {score['accuracy']:.1%} of the time"
    if "kappa" not in score:  # an older model's file does not have it
        return words
    return (
        f"{words} (kappa {score['kappa']:.2f}; always saying the commoner state scores "
        f"{score['baseline']:.1%})"
    )


def agreement_of(matrix: np.ndarray) -> dict[str, float]:
    """No accuracy goes anywhere without these other two. The rows are the true states."""
    if not matrix.any():
        return dict.fromkeys(["accuracy", "baseline", "kappa"], np.nan)
    return {
        "accuracy": evaluation.accuracy(matrix),
        "baseline": matrix.sum(axis=1).max() / matrix.sum(),
        "kappa": evaluation.kappa(matrix),
    }


def _scores_of(counts: pd.DataFrame) -> pd.Series:
    matrix = confusion(counts).to_numpy()
    (_, false), (missed, hits) = matrix

    def share_of_hits(wrong: float) -> float:
        return hits / (hits + wrong) if hits + wrong else np.nan

    return pd.Series(
        {
            **agreement_of(matrix),
            "precision": share_of_hits(false),
            "recall": share_of_hits(missed),
            "F1": share_of_hits((missed + false) / 2),
            "F2": share_of_hits((4 * missed + false) / 5),
            "share_error": (false - missed) / matrix.sum(),
        }
    )
