"""What ``classify_clicks`` learnt, to save and to use on other recordings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
import xarray as xr

from cetalab import models
from cetalab.clicks.bands import ratio_name, tol_ratios
from cetalab.clicks.screen import Screen
from cetalab.clicks.species import SpeciesRule
from cetalab.errors import InputError, listing
from cetalab.forest import Forest
from cetalab.forest.trees import TableForest


@dataclass(frozen=True, kw_only=True)
class Model:
    forest: TableForest
    pairs_khz: Sequence[Sequence[float]]
    frequency_axis: str
    rule: SpeciesRule | None = None
    screen: Screen | None = None

    def check_fits_spectra(self) -> None:
        if not self.rule and self.forest.features != [ratio_name(*pair) for pair in self.pairs_khz]:
            raise InputError(
                f"The model learnt from {listing(self.forest.features)}, which cannot be worked "
                "out from recordings. Train it on spectra."
            )

    def predict(self, events: xr.Dataset | pd.DataFrame) -> pd.DataFrame:
        """The forest's ``likely``, ``probability`` and ``unusual``, for events or their ratios."""
        if isinstance(events, xr.Dataset):
            events = tol_ratios(events, self.pairs_khz, frequency_axis=self.frequency_axis)
        return self.forest.predict(events)


def save_model(
    path: str | Path,
    forest: Forest,
    ratios: pd.DataFrame,
    *,
    pairs_khz: Sequence[Sequence[float]],
    frequency_axis: str,
    rule: SpeciesRule | None = None,
    screen: Screen | None = None,
    trained_on: str = "own",
) -> None:
    """Save a forest with the ``ratios`` that it learnt from, and any rule and screen."""
    arrays = models.under("forest", TableForest.of(forest, ratios).arrays())
    arrays |= models.under("screen", screen.arrays() if screen else {})
    settings = {"pairs_khz": pairs_khz, "frequency_axis": frequency_axis}
    models.Saved(
        study="clicks",
        trained_on=trained_on,
        features=dict.fromkeys(ratios, "dB"),
        settings=settings | {"rule": asdict(rule) if rule else None},
        arrays=arrays,
    ).write(path)


def load_model(path: str | Path, *, for_kind: str = "own") -> Model:
    """Read the ``model.npz`` of ``classify_clicks``."""
    with models.opened(path, study="clicks", for_kind=for_kind) as saved:
        rule, screen = saved.settings["rule"], saved.part("screen")
        return Model(
            forest=TableForest.from_arrays(saved.part("forest"), list(saved.features)),
            pairs_khz=saved.settings["pairs_khz"],
            frequency_axis=saved.settings["frequency_axis"],
            rule=SpeciesRule(**rule) if rule else None,
            screen=Screen.from_arrays(screen) if screen else None,
        )
