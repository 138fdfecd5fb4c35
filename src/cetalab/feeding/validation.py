"""Score classifiers three ways: on random rows, on blocks of time, and on a whale held out."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from cetalab import evaluation
from cetalab.errors import InputError, listing
from cetalab.feeding import classifiers
from cetalab.feeding.classifiers import Fitted, Model
from cetalab.parallel import one_blas_thread, thread_map, with_progress

RANDOM, BLOCKS, WHALE = SCHEMES = ["random rows", "blocks of time", "whale held out"]
TEST_SHARE, BLOCK_S, N_BLOCK_FOLDS, TEST_EVERY_S = 0.3, 900, 3, 1
CLASSES = ["closed", "open"]
NEVER = -1  # the fold of rows that are only learnt from

Tags = Mapping[str, xr.Dataset]


def folds(tags: Tags, scheme: str, *, seed: int = 0) -> dict[str, np.ndarray]:
    """For each row of each tag, the fold in which it is tested."""
    rng, found = np.random.default_rng(seed), {}
    for number, (name, tag) in enumerate(tags.items()):
        n = tag.sizes["time"]
        if scheme == RANDOM:
            found[name] = np.where(rng.random(n) < TEST_SHARE, 0, NEVER)
        elif scheme == BLOCKS:
            found[name] = (np.arange(n) // round(BLOCK_S * tag.rate_hz) + number) % N_BLOCK_FOLDS
        else:
            found[name] = np.full(n, number)
    return found


def training_rows(
    tags: Tags, most: int, *, allowed: Mapping[str, np.ndarray] | None = None, seed: int = 0
) -> dict[str, np.ndarray]:
    """At most that many labelled rows, drawn at random from all the tags together."""
    rng = np.random.default_rng(seed)
    usable = {
        name: np.flatnonzero(
            tag["mouth_open"].notnull().to_numpy() & (allowed[name] if allowed else True)
        )
        for name, tag in tags.items()
    }
    share = min(1, most / max(1, sum(map(len, usable.values()))))
    return {
        name: np.sort(rng.choice(rows, int(share * len(rows)), replace=False))
        for name, rows in usable.items()
    }


def fit_all(
    tags: Tags, models: Mapping[str, Model], *, n_rows: int, seed: int = 0
) -> dict[str, Fitted]:
    """Each model, trained on ``n_rows`` of all the labelled tags."""
    rows, labels = training_rows(tags, n_rows, seed=seed), _labels(tags)

    def fit(model: Model) -> Fitted:
        inputs = {name: model.inputs(tag) for name, tag in tags.items()}
        return classifiers.fit(model, inputs, labels, rows, _rate(tags))

    with one_blas_thread(), classifiers.stopping_early():
        return dict(zip(models, thread_map(fit, models.values()), strict=True))


def cross_validate(
    tags: Tags,
    models: Mapping[str, Model],
    *,
    n_rows: int = 6000,
    schemes: list[str] = SCHEMES,
    seed: int = 0,
) -> pd.DataFrame:
    """Count right and wrong seconds by model, scheme, whale and daylight.

    Every fit learns from ``n_rows`` rows outside its fold. A single whale cannot be held out.
    """
    if n_rows < 100:
        raise InputError(f"A classifier needs 100 rows or more to learn from, not {n_rows}.")
    labels, rate_hz = _labels(tags), _rate(tags)
    splits = {
        scheme: folds(tags, scheme, seed=seed)
        for scheme in schemes
        if scheme != WHALE or len(tags) > 1
    }
    jobs = [
        (scheme, int(k))
        for scheme, split in splits.items()
        for k in np.unique(np.concatenate(list(split.values())))
        if k != NEVER
    ]

    def test(model: Model, inputs: dict[str, np.ndarray], job: tuple[str, int]) -> pd.DataFrame:
        (scheme, k), parts = job, []
        is_tested = {name: fold == k for name, fold in splits[scheme].items()}
        rows = training_rows(tags, n_rows, allowed={n: ~t for n, t in is_tested.items()}, seed=seed)
        fitted = classifiers.fit(model, inputs, labels, rows, rate_hz)
        for name in (name for name in tags if is_tested[name].any()):
            scores = fitted.decide(inputs[name], rate_hz, every_s=TEST_EVERY_S)
            at = np.arange(0, len(scores), max(1, round(TEST_EVERY_S * rate_hz)))
            at = at[is_tested[name][at] & np.isfinite(scores[at] + labels[name][at])]
            columns = {
                "daylight": tags[name]["daylight"].to_numpy()[at],
                "true": labels[name][at] == 1,
                "predicted": scores[at] > 0,
            }
            parts.append(
                pd.DataFrame(columns)
                .value_counts()
                .rename("seconds")
                .reset_index()
                .assign(scheme=scheme, whale=name)
            )
        return pd.concat(parts)

    def results() -> Iterator[pd.DataFrame]:
        for name, model in models.items():
            inputs = {tag_name: model.inputs(tag) for tag_name, tag in tags.items()}
            for counts in thread_map(partial(test, model, inputs), jobs):
                yield counts.assign(model=name)

    with one_blas_thread(), classifiers.stopping_early():
        counts = pd.concat(with_progress(results(), len(models) * len(jobs), label="    fits"))
    keys = ["model", "scheme", "whale", "daylight", "true", "predicted"]
    return counts.groupby(keys, sort=False, as_index=False)["seconds"].sum()


def confusion(counts: pd.DataFrame) -> pd.DataFrame:
    cells = np.zeros((2, 2), int)
    np.add.at(
        cells, (counts["true"].to_numpy(int), counts["predicted"].to_numpy(int)), counts["seconds"]
    )
    return pd.DataFrame(cells, pd.Index(CLASSES, name="true"), pd.Index(CLASSES, name="predicted"))


def scores(counts: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Accuracy and kappa; precision, recall and F scores of feeding; and the error in its share.

    F2 counts a missed second four times as much as a false one. The paper prefers few misses,
    since video overlooks feeding more often than it invents it.
    """

    def of(group: pd.DataFrame) -> pd.Series:
        matrix = confusion(group).to_numpy()
        (_, false), (missed, hit) = matrix
        ratios = {
            "precision": (hit, hit + false),
            "recall": (hit, hit + missed),
            "F1": (2 * hit, 2 * hit + missed + false),
            "F2": (5 * hit, 5 * hit + 4 * missed + false),
            "share_error": (false - missed, matrix.sum()),
        }
        overall = {"accuracy": evaluation.accuracy(matrix), "kappa": evaluation.kappa(matrix)}
        return pd.Series(
            overall
            | {name: part / whole if whole else np.nan for name, (part, whole) in ratios.items()}
        )

    return counts.groupby(by, sort=False)[["true", "predicted", "seconds"]].apply(of)


def strictest(counts: pd.DataFrame) -> pd.DataFrame:
    """The counts of whales held out or, if there was only one, of blocks of time."""
    return counts[counts["scheme"] == max(counts["scheme"], key=SCHEMES.index)]


def _labels(tags: Tags) -> dict[str, np.ndarray]:
    return {name: tag["mouth_open"].to_numpy() for name, tag in tags.items()}


def _rate(tags: Tags) -> float:
    if len(rates := {tag.rate_hz for tag in tags.values()}) != 1:
        raise InputError(f"The labelled tags must share one rate, not {listing(sorted(rates))} Hz.")
    return float(rates.pop())
