"""One forest on all labelled whistles, to save and to name the population of new encounters."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cetalab import models
from cetalab.errors import InputError
from cetalab.forest import Forest
from cetalab.forest.trees import TableForest
from cetalab.whistles.protocol import prune
from cetalab.whistles.rocca import VARIABLES, unit_of
from cetalab.whistles.settings import HOP_TOLERANCE, SETTINGS, infer_settings, is_uniform
from cetalab.whistles.spectrogram import BIN_HZ, HOP_S

TRACED = BIN_HZ, 1000 * HOP_S


@dataclass(frozen=True)
class Model:
    forest: TableForest
    settings: dict[str, float]  # the spectrogram's ``bin_hz`` and ``hop_ms``, if they are known

    def predict(self, whistles: pd.DataFrame) -> pd.DataFrame:
        """Each whistle's ``likely`` class and ``probability``, and whether it is ``unusual``.

        Several variables measure the spectrogram more than the whale, so a table that was mostly
        measured at other settings is refused.
        """
        found = self.forest.predict(whistles)
        if not self.settings:
            return found
        theirs = infer_settings(whistles.reset_index(drop=True).assign(encounter=""))
        ours = [self.settings[name] for name in SETTINGS]
        is_known = theirs.notna().all(axis=1).to_numpy()
        is_other = is_known & ~np.isclose(theirs, ours, rtol=HOP_TOLERANCE).all(axis=1)
        if is_other.sum() > is_known.sum() / 2:
            bin_hz, hop_ms = theirs[is_other].value_counts().index[0]
            raise InputError(
                f"These whistles were measured at {bin_hz:g} Hz and {hop_ms:g} ms, but the model "
                f"learnt at {ours[0]:g} Hz and {ours[1]:g} ms. Measure both alike."
            )
        return found.assign(unusual=found["unusual"] | is_other)

    def check_fits_tracer(self) -> None:
        """Before any sound is searched."""
        theirs = [self.settings[name] for name in SETTINGS if self.settings]
        if theirs and not np.allclose(theirs, TRACED, HOP_TOLERANCE):
            raise InputError(
                f"The model learnt from whistles measured at {theirs[0]:g} Hz and {theirs[1]:g} "
                f"ms, but ours are at {TRACED[0]:g} Hz and {TRACED[1]:.2f} ms. It suits tables at "
                "its own settings; for recordings, train one with `cetalab run whistles`."
            )

    def save(self, path: str | Path, *, trained_on: str = "own") -> None:
        models.Saved(
            study="whistles",
            trained_on=trained_on,
            features={name: unit_of(name) for name in self.forest.features},
            settings=self.settings,
            arrays=self.forest.arrays(),
        ).write(path)


def fit_model(
    whistles: pd.DataFrame,
    *,
    variables: Sequence[str] = (),
    n_trees: int = 501,
    max_correlation: float = 0.8,
    seed: int = 0,
) -> Model:
    """Learn the ``population``, drawing equally from each.

    Only whistles with the commonest spectrogram settings are used, unless that loses a population.
    """
    settings, population = infer_settings(whistles), whistles["population"].astype(str)
    rows, shared = is_uniform(settings), {}
    if population[rows].nunique() < population.nunique():
        rows[:] = True
    elif len(known := settings[rows].dropna()):
        shared = known.iloc[0].to_dict()
    names = list(variables) or [name for name in VARIABLES if name in whistles]
    x, y = whistles.loc[rows, names], population[rows]
    x = x[prune(x, max_correlation=max_correlation)]
    forest = Forest(n_trees, class_sample_size=int(y.value_counts().min()), random_state=seed)
    return Model(TableForest.of(forest.fit(x, y.to_numpy(object)), x), shared)


def load_model(path: str | Path, *, for_kind: str = "own") -> Model:
    """Read the ``model.npz`` of ``classify_whistles``."""
    with models.opened(path, study="whistles", for_kind=for_kind) as saved:
        settings = {name: float(saved.settings[name]) for name in SETTINGS if saved.settings}
        return Model(TableForest.from_arrays(saved.arrays, list(saved.features)), settings)


def classify_encounters(
    table: pd.DataFrame, *, model: Model | None = None, n_trees: int = 501, seed: int = 0
) -> pd.DataFrame:
    """For each unlabelled encounter: its whistles' votes for each population, and the winner.

    Without a ``model``, one learns from the labelled whistles. Empty if there are not two
    populations to learn, or no encounter to classify.
    """
    known, new = table[table["population"] != ""], table[table["population"] == ""]
    if new.empty or (model is None and known["population"].nunique() < 2):
        return pd.DataFrame()
    model = model or fit_model(known, n_trees=n_trees, seed=seed)
    found = model.predict(new)
    votes = pd.crosstab(new["EncounterID"], found["likely"])
    votes = votes.reindex(columns=model.forest.classes, fill_value=0)
    is_tied = votes.eq(votes.max(axis=1), axis=0).sum(axis=1) > 1
    shares = votes.div(votes.sum(axis=1), axis=0).add_prefix("share ").rename_axis(columns=None)
    return shares.assign(
        whistles=votes.sum(axis=1),
        unusual=found["unusual"].groupby(new["EncounterID"]).sum(),
        predicted=votes.idxmax(axis=1).mask(is_tied, "tie"),
    )
