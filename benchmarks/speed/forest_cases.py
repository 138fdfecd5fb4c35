"""Forest beside ranger, randomForest, scikit-learn-intelex and scikit-learn, with OOB votes."""

import shutil
import subprocess
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from timing import Case, Elapsed, Work

from cetalab import clicks, feeding, whistles
from cetalab.forest import Forest

PAPER_ROWS = 246_600  # that the feeding paper's classifiers learn from
READ_IN_R = "x <- read.csv('data.csv'); y <- factor(x$y); x$y <- NULL"


def in_r(package: str, call: str, x: pd.DataFrame, y: pd.Series, folder: Path) -> Work | None:
    """Time ``call`` inside R, leaving out its start and the reading of the data."""
    load = f"suppressMessages(library({package}))"
    if not shutil.which("Rscript") or subprocess.call(
        ["Rscript", "-e", load], stderr=subprocess.DEVNULL
    ):
        return None
    x.assign(y=y).to_csv(folder / "data.csv", index=False)

    def work(cores: int) -> Elapsed:
        script = f"{load}; {READ_IN_R};"
        script += f"cores <- {cores}; cat(system.time({call})[['elapsed']])"
        return Elapsed(float(subprocess.check_output(["Rscript", "-e", script], cwd=folder)))

    return work


def intel_forest() -> type | None:
    if not find_spec("sklearnex"):
        return None
    from sklearnex import ensemble

    warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
    return ensemble.RandomForestClassifier


def feeding_rows(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """The paper's 18 predictors at random moments of four tags."""
    parts = []
    for start_hour in range(0, 24, 6):
        seed = int(rng.integers(2**20))
        tag = feeding.simulate_tag(hours=3.6, start_hour=start_hour, filmed=False, seed=seed)
        table = feeding.predictor_table(feeding.prepare(tag))
        parts.append(table.assign(is_open=tag["true_mouth_open"].to_numpy()).dropna())
    rows = pd.concat(parts).sample(frac=1, random_state=rng)[: 2 * PAPER_ROWS].astype(float)
    return rows.drop(columns="is_open"), rows["is_open"].astype(int)


def large(name: str, x: pd.DataFrame, y: pd.Series) -> Iterator[Case]:
    """Fit as many rows as the feeding paper does, and predict the others."""
    train = x.iloc[:PAPER_ROWS], y.iloc[:PAPER_ROWS]
    new = x.iloc[PAPER_ROWS:]
    forests = {"cetalab": Forest(30)}
    if intel := intel_forest():
        forests["intelex"] = intel(30, oob_score=True, n_jobs=-1)
    accuracy = ", ".join(
        f"{entrant} {forest.fit(*train).score(new, y.iloc[PAPER_ROWS:]):.2%}"
        for entrant, forest in forests.items()
    )

    def case(stage: str, rows: pd.DataFrame, act: Callable[[Any], object]) -> Case:
        works: dict[str, Work] = {
            entrant: lambda cores, forest=forest: act(forest.set_params(n_jobs=cores))
            for entrant, forest in forests.items()
        }
        size = f"30 trees, {len(rows):,} × {rows.shape[1]}, {name} (accuracy: {accuracy})"
        return Case(stage, size, works["cetalab"], {"intelex": works.get("intelex")})

    yield case("Forest, large", train[0], lambda forest: forest.fit(*train))
    yield case("Forest, predicting", new, lambda forest: forest.predict(new))


def fitting(stage: str, n_trees: int, x: pd.DataFrame, y: pd.Series, folder: Path) -> Case:
    def with_class(kind: type) -> Work:
        return lambda cores: kind(n_trees, oob_score=True, n_jobs=cores).fit(x, y)

    ranger = f"ranger(x=x, y=y, num.trees={n_trees}, num.threads=cores, verbose=FALSE)"
    peers = {"ranger": in_r("ranger", ranger, x, y, folder), "intelex": None}
    accuracy = f"cetalab {Forest(n_trees).fit(x, y).oob_score_:.1%}"
    if intel := intel_forest():
        peers["intelex"] = with_class(intel)
    if peers["ranger"]:
        script = f"{READ_IN_R}; cores <- 2; cat(1 - ranger::{ranger}$prediction.error)"
        score = float(subprocess.check_output(["Rscript", "-e", script], cwd=folder))
        accuracy += f", ranger {score:.1%}"
    return Case(
        stage,
        f"{n_trees:,} trees, {len(x):,} × {x.shape[1]} (out-of-bag accuracy: {accuracy})",
        lambda cores: Forest(n_trees, n_jobs=cores).fit(x, y),
        peers | {"scikit-learn": with_class(RandomForestClassifier)},
    )


def cases(folder: Path, rng: np.random.Generator) -> Iterator[Case]:
    seed = int(rng.integers(2**31))
    source = whistles.load_measurements(seed=seed)
    split = whistles.encounter_splits(source.data, whistles.Design(seed=seed))[0]
    train = source.data.iloc[split.train]
    x = train[whistles.prune(train[source.given["variables"]])]
    y = train["population"].astype(str)
    yield (plain := fitting(f"Forest, {source.kind} whistles", 1000, x, y, folder))
    ranger = "ranger(x=x, y=y, num.trees=1000, num.threads=cores, importance='permutation')"
    yield Case(
        "Forest with importance",
        plain.input,
        lambda cores: Forest(1000, importance=True, n_jobs=cores).fit(x, y),
        {"ranger": in_r("ranger", ranger, x, y, folder)},
    )

    events = clicks.simulate_events(seed=seed)[0]
    x = clicks.tol_ratios(events)
    y = events["species"].to_pandas()
    call = "randomForest(x, y, ntree=10000, sampsize=c(8, 8), replace=FALSE)"
    yield Case(
        "Forest, click events",
        f"10,000 trees, {len(x)} × 2",
        lambda cores: Forest(10_000, class_sample_size=8, replace=False, n_jobs=cores).fit(x, y),
        {"randomForest": in_r("randomForest", call, x, y, folder)},
    )

    values, labels = make_classification(2 * PAPER_ROWS, 18, n_informative=10, random_state=seed)
    table = pd.DataFrame(values).add_prefix("v")
    yield from large("scattered classes", table, pd.Series(labels))
    yield from large("simulated tags", *feeding_rows(rng))
