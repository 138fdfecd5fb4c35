"""Test classifiers on time that they have not learnt from."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cetalab.compute.progress import with_progress
from cetalab.compute.threads import thread_map
from cetalab.errors import InputError, listing
from cetalab.feeding.classification import training
from cetalab.feeding.classification.candidates import Candidate, of_estimator
from cetalab.feeding.classification.predictors import held_by_all
from cetalab.feeding.classification.splits import WHALE, Split, make_splits, make_splitters
from cetalab.feeding.tags import Tags
from cetalab.io.model_file import Model

FEWEST_ROWS = 100
KEYS = ["model", "scheme", "whale", "daylight", "true", "predicted"]


def count_seconds(
    model: Model, tags: Tags, split: Split, *, inputs: Mapping[str, np.ndarray] | None = None
) -> pd.DataFrame:
    """The audited ``seconds`` in a split's test, by whale, daylight, ``true`` and ``predicted``.

    One sample in each second is judged. `confusion` and `scores` take the result.

    Parameters
    ----------
    inputs
        The model's inputs for each tag, if they have been worked out already.
    """
    classifier = model.classifier
    every_s = training.DECIDE_EVERY_S
    parts = []
    for name in split.whales:
        tag = tags[name]
        x = inputs[name] if inputs else classifier.candidate.inputs_of(tag)
        audit = tag["mouth_open"].to_numpy()
        step = max(1, round(every_s * tag.rate_hz))
        at = np.arange(0, len(audit), step)
        at = at[split.test[name][at] & np.isfinite(audit[at])]
        leaning = classifier.decide(x, tag.rate_hz, every_s=every_s, at=at)
        is_judged = np.isfinite(leaning)
        columns = {
            "daylight": tag["daylight"].to_numpy()[at[is_judged]],
            "true": audit[at[is_judged]] == 1,
            "predicted": leaning[is_judged] > 0,
        }
        seconds = pd.DataFrame(columns).value_counts() * (step / tag.rate_hz)
        parts.append(seconds.rename("seconds").reset_index().assign(whale=name))
    counts = pd.concat(parts, ignore_index=True)
    return counts.assign(model=model.settings["name"], scheme=split.scheme)[[*KEYS, "seconds"]]


def cross_validate(
    tags: Tags,
    candidates: Mapping[str, Candidate] | None = None,
    *,
    estimator: Any = None,
    cv: Any = None,
    n_rows: int = 6000,
    seed: int = 0,
) -> pd.DataFrame:
    """`fit` and `count_seconds` for every candidate and every split.

    A split that leaves only one state to learn from is left out, and ``attrs["notes"]`` says so.

    Parameters
    ----------
    tags
        Prepared tags with ``mouth_open``, by name.
    candidates
        From `make_candidates`. Without them, it is the medium SVM of Kirkham et al. (2026).
    estimator
        Any scikit-learn classifier, in place of that SVM or beside the candidates.
    cv
        A scikit-learn splitter, or several by name; otherwise those of `make_splitters`.
    n_rows
        The most that each fit learns from.
    """
    if n_rows < FEWEST_ROWS:
        raise InputError(
            f"A classifier needs {FEWEST_ROWS} rows or more to learn from, not {n_rows}."
        )
    training.shared_rate_hz(tags)
    splits = make_splits(tags, make_splitters(tags, seed=seed) if cv is None else cv)
    everyone = dict(candidates or {})
    if estimator is not None or not everyone:
        own = of_estimator(estimator, held_by_all(tags.values()))
        everyone[own.name] = own
    untested = set()

    def test(candidate: Candidate, inputs: dict[str, np.ndarray], split: Split) -> pd.DataFrame:
        try:
            model = training.fit(
                tags, candidate, n_rows=n_rows, rows=split.train, inputs=inputs, seed=seed
            )
        except training.OneState:
            untested.add(listing(split.whales) if split.scheme == WHALE else f"some {split.scheme}")
            return pd.DataFrame()
        return count_seconds(model, tags, split, inputs=inputs)

    def results() -> Iterator[pd.DataFrame]:
        for name, candidate in everyone.items():
            inputs = training.inputs_for(candidate, tags)
            for counts in thread_map(partial(test, candidate, inputs), splits):
                yield counts.assign(model=name)

    with training.fitting():
        found = list(with_progress(results(), len(everyone) * len(splits), label="    fits"))
    notes = [
        f"Holding out {what} leaves only one state to learn from, so that test is left out."
        for what in sorted(untested)
    ]
    if not any(map(len, found)):
        raise InputError(f"No classifier can be tested on {listing(tags)}. {' '.join(notes)}")
    counts = pd.concat([part for part in found if len(part)])
    counts = counts.groupby(KEYS, sort=False, as_index=False)["seconds"].sum()
    counts["seconds"] = counts["seconds"].round().astype(int)
    counts.attrs["notes"] = notes
    return counts
