"""Time Forest beside R ranger, R randomForest, scikit-learn-intelex and scikit-learn.

See docs/speed.md for how to install the peers. Every fit includes its out-of-bag votes.
"""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from timing import compare, on_cores, timed

from cetalab import clicks, whistles
from cetalab.forest import Forest

Timer = Callable[[], float] | None


def in_r(package: str, call: str, x: pd.DataFrame, y: pd.Series) -> Timer:
    """Time ``call`` inside R, leaving out its start and the reading of the data."""
    load = f"suppressMessages(library({package}))"
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", load], capture_output=True).returncode
    ):
        return None

    def seconds() -> float:
        with tempfile.TemporaryDirectory() as folder:
            x.assign(y=y).to_csv(Path(folder, "data.csv"), index=False)
            script = (
                f"{load}; x <- read.csv('data.csv'); y <- factor(x$y); x$y <- NULL;"
                f"cat(system.time({call})[['elapsed']])"
            )
            return float(subprocess.check_output(["Rscript", "-e", script], cwd=folder))

    return seconds


def intelex(n_trees: int, cores: int, x: pd.DataFrame, y: pd.Series) -> Timer:
    if not find_spec("sklearnex"):
        return None
    from sklearnex.ensemble import RandomForestClassifier as Accelerated

    warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
    return timed(lambda: Accelerated(n_trees, oob_score=True, n_jobs=cores).fit(x, y))


def against_all(
    title: str, n_trees: int, cores: int, x: pd.DataFrame, y: pd.Series, rounds: int
) -> None:
    ranger = f"ranger(x=x, y=y, num.trees={n_trees}, num.threads={cores}, verbose=FALSE)"
    entrants = {
        "Forest": timed(lambda: Forest(n_trees, n_jobs=cores).fit(x, y)),
        "ranger": in_r("ranger", ranger, x, y),
        "scikit-learn-intelex": intelex(n_trees, cores, x, y),
        "scikit-learn": timed(
            lambda: RandomForestClassifier(n_trees, oob_score=True, n_jobs=cores).fit(x, y)
        ),
    }
    compare(f"{title}, {cores} core(s)", entrants, rounds=rounds)


def whistle_forests(cores: int) -> None:
    study = whistles.load_study()
    train = study.whistles.iloc[
        whistles.encounter_splits(study.whistles, whistles.Design())[0].train
    ]
    kept = whistles.prune(train[study.variables])
    pruned = [name for name in study.variables if name not in kept]
    x, y = train[(kept + pruned)[:26]], train["population"].astype(str)
    title = f"1,000 trees on {len(x):,} x {x.shape[1]} {study.origin.kind} whistles"
    against_all(title, 1000, cores, x, y, rounds=3)
    ranger = f"ranger(x=x, y=y, num.trees=1000, num.threads={cores}, importance='permutation')"
    entrants = {
        "Forest": timed(lambda: Forest(1000, importance=True, n_jobs=cores).fit(x, y)),
        "ranger": in_r("ranger", ranger, x, y),
    }
    compare(f"The same with permutation importance, {cores} core(s)", entrants, rounds=3)


def click_forest() -> None:
    events = clicks.load_study().events
    x, y = clicks.tol_ratios(events), events["species"].to_pandas()
    call = "randomForest(x, y, ntree=10000, sampsize=c(8, 8), replace=FALSE)"
    entrants = {
        "Forest": timed(
            lambda: Forest(10_000, class_sample_size=8, replace=False, n_jobs=1).fit(x, y)
        ),
        "randomForest": in_r("randomForest", call, x, y),
    }
    compare(f"10,000 trees on {len(x)} x 2 click events, 1 core", entrants, rounds=5)


def large_forests(cores: int) -> None:
    values, labels = make_classification(100_000, 20, n_informative=10, random_state=0)
    x, y = pd.DataFrame(values).add_prefix("v"), pd.Series(labels)
    against_all("30 trees on 100,000 x 20", 30, cores, x, y, rounds=1)
    ours, theirs = (
        Forest(30, n_jobs=cores).fit(x, y),
        RandomForestClassifier(30, n_jobs=cores).fit(x, y),
    )
    entrants = {
        "Forest": timed(lambda: ours.predict(x)),
        "scikit-learn": timed(lambda: theirs.predict(x)),
    }
    compare(f"Predicting those rows, {cores} core(s)", entrants, rounds=3)


if __name__ == "__main__":
    Forest(1).fit([[0], [1]], [0, 1])  # compiled once per installation
    with on_cores(1):
        whistle_forests(1)
        click_forest()
    with on_cores(2):
        whistle_forests(2)
        large_forests(2)
