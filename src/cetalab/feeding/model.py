"""The chosen classifier, to save and to use on other tags."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab import models
from cetalab.errors import InputError, listing
from cetalab.feeding import budgets, predictors
from cetalab.feeding.classifiers import Fitted, make_models
from cetalab.feeding.lstm import Lstm, LstmSize
from cetalab.feeding.readers import read_tag
from cetalab.feeding.svm import GaussianSvm
from cetalab.forest import Forest
from cetalab.forest.trees import Trees
from cetalab.parallel import map_with_progress


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str  # as in `make_models`
    fitted: Fitted
    held: Sequence[str]
    rate_hz: float
    errors: budgets.Errors

    def why_unfit(self, tag: xr.Dataset) -> str:
        has = predictors.held_by(tag)
        if absent := [name for name in self.held if name not in has]:
            return f"{tag.name} has no {listing(absent)}, which the model needs."
        if tag.rate_hz != self.rate_hz:
            return f"{tag.name} is at {tag.rate_hz:g} Hz, and the model at {self.rate_hz:g} Hz."
        return ""

    def predict(self, tag: xr.Dataset) -> np.ndarray:
        """For a prepared tag: 1 where the mouth is open, 0 where it is not, NaN where unknown."""
        if why := self.why_unfit(tag):
            raise InputError(why)
        return self.fitted.predict(tag, every_s=1)

    def label(self, paths: Mapping[str, Path]) -> tuple[pd.DataFrame, pd.Series, list[str]]:
        """The `rows_of` prepared tags with their ``feeding``, their ages, and any left out."""

        def one(path: Path) -> tuple[pd.DataFrame | str, float]:
            tag = read_tag(path)
            rows = self.why_unfit(tag) or budgets.rows_of(tag, feeding=self.predict(tag))
            return rows, tag.attrs.get("age", np.nan)

        found, ages = zip(
            *map_with_progress(one, list(paths.values()), label="    tags"), strict=True
        )
        unfit = [each for each in found if isinstance(each, str)]
        if len(unfit) == len(found):
            raise InputError(f"The model fits none of the tags. {unfit[0]}")
        rows = pd.concat([each for each in found if not isinstance(each, str)], ignore_index=True)
        return rows, pd.Series(ages, list(paths), float), unfit


def save_model(
    path: str | Path,
    name: str,
    fitted: Fitted,
    *,
    held: Sequence[str],
    rate_hz: float,
    errors: budgets.Errors,
    trained_on: str = "own",
) -> None:
    learner = fitted.learner
    size = asdict(learner.size) if isinstance(learner, Lstm) else None
    models.Saved(
        study="feeding",
        trained_on=trained_on,
        features={name: predictors.UNITS[name] for name in held},
        settings={"name": name, "rate_hz": rate_hz, "errors": asdict(errors), "lstm_size": size},
        arrays={"mean": fitted.mean, "sd": fitted.sd} | models.under("learner", _arrays(learner)),
    ).write(path)


def load_model(path: str | Path, *, for_kind: str = "own") -> Model:
    """Read the ``model.npz`` of ``classify_feeding``."""
    with models.opened(path, study="feeding", for_kind=for_kind) as saved:
        name, size, held = saved.settings["name"], saved.settings["lstm_size"], list(saved.features)
        size = size and replace(LstmSize(**size), units=tuple(size["units"]))
        kind = make_models([name], held=held, lstm_size=size)[name]
        mean, sd = saved.arrays["mean"], saved.arrays["sd"]
        fitted = Fitted(kind, _restored(kind.learner(), saved.part("learner"), len(mean)), mean, sd)
        rate_hz = float(saved.settings["rate_hz"])
        fitted.decide(np.zeros((1, len(mean))), rate_hz)  # which fails if the parts do not match
        errors = budgets.Errors(**saved.settings["errors"])
        return Model(name=name, fitted=fitted, held=held, rate_hz=rate_hz, errors=errors)


def _arrays(learner: Any) -> dict[str, np.ndarray]:
    if isinstance(learner, Forest):
        return Trees.of(learner).arrays()
    if isinstance(learner, GaussianSvm):
        parts = [learner.support_vectors_, learner.dual_coef_, np.array(learner.intercept_)]
    else:
        parts = (
            learner.state_ if isinstance(learner, Lstm) else learner.coefs_ + learner.intercepts_
        )
    return {str(number): part for number, part in enumerate(parts)}


def _restored(learner: Any, arrays: Mapping[str, np.ndarray], n_inputs: int) -> Any:
    if isinstance(learner, Forest):
        return Trees.from_arrays(arrays, n_inputs, 2)
    parts = [arrays[str(number)] for number in range(len(arrays))]
    if isinstance(learner, GaussianSvm):
        learner.support_vectors_, learner.intercept_ = parts[0], float(parts[2])
        learner.dual_coef_ = parts[1].reshape(len(parts[0]))
    elif isinstance(learner, Lstm):
        learner.state_ = parts
    else:
        n = len(parts) // 2
        learner.coefs_, learner.intercepts_, learner.n_layers_ = parts[:n], parts[n:], n + 1
        learner.n_outputs_, learner.out_activation_ = 1, "logistic"
    return learner
