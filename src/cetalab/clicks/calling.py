"""Call each hour beluga, narwhal, noise or review, with models learnt from real events only."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from cetalab import datasets
from cetalab.clicks import published
from cetalab.clicks.model import Model
from cetalab.clicks.screen import NOISE, Screen, fit_screen
from cetalab.clicks.species import BUILT_IN, SpeciesRule, fit_rule

SURE = 0.9  # of the species


@dataclass(frozen=True)
class Caller:
    rule: SpeciesRule | Model  # a saved forest stands in where there could be no rule
    screen: Screen | None
    notes: list[str]

    def call(self, events: xr.Dataset, clicks: pd.DataFrame) -> pd.DataFrame:
        """A row for each event: its ``call``, and the evidence.

        It is a species only if the screen is sure of a whale, the rule is sure which, and the
        hour is neither ``unusual`` nor ``mixed``. Without a screen every call is "unconfirmed".
        """
        table = events[["site", "start", "n_clicks"]].to_dataframe().astype({"n_clicks": int})
        if table.empty:
            return table.assign(call="", likely="", mixed=False)
        if isinstance(self.rule, Model):
            table = table.join(self.rule.predict(events)).assign(mixed=False)
        else:
            table = table.join(self.rule.apply(events))
            hours = clicks.groupby(["site", clicks["time"].dt.floor("h")])["difference_db"]
            table["mixed"] = [
                self.rule.is_mixed(hours.get_group(key).to_numpy())
                for key in zip(table["site"], table["start"], strict=True)
            ]
        call = np.full(len(table), "unconfirmed")
        if self.screen is not None:
            screened = self.screen.apply(events)
            verdict = self.screen.verdicts(screened)
            table["whale"], table["unusual"] = (
                screened["whale"],
                screened["unusual"] | (table["unusual"] & (verdict != NOISE)),
            )
            is_clear = (
                (verdict == "whale")
                & (table["probability"] >= SURE)
                & ~table["unusual"]
                & ~table["mixed"]
            )
            call = np.select([verdict == NOISE, is_clear], [NOISE, table["likely"]], "review")
        table.insert(2, "call", call)
        return table


def make_caller(
    labelled: xr.Dataset | None = None, *, model: Model | None = None, seed: int = 0
) -> Caller:
    """The built-in rule and a screen learnt from the published events, if those are here.

    Both learn from the user's ``labelled`` events too. What a saved ``model`` holds is used as
    it is.
    """
    folder, notes = datasets.locate("clicks", "auto").path, []
    own = [] if labelled is None else [labelled.isel(event=(labelled["species"] != "").to_numpy())]
    own = [events for events in own if events.sizes["event"]]
    rule, screen = None, model.screen if model else None
    if own and not model:
        whales = own[0].isel(event=np.isin(own[0]["species"], BUILT_IN.classes))
        rule = fit_rule([whales, *([published.read_published(folder)[0]] if folder else [])])
    if not screen:
        theirs = published.read_screening(folder)[:1] if folder else []
        screen = fit_screen([*own, *theirs], seed=seed)
    if model:
        notes.append(f"The calls come from the saved model's {'rule' if model.rule else 'forest'}.")
    elif own:
        trained = ["species rule"] * bool(rule) + ["screen for noise"] * bool(screen)
        notes.append(
            f"Retrained with your {own[0].sizes['event']} labelled events: "
            f"{' and '.join(trained) or 'nothing; they are too few'}."
        )
    if screen is None:
        notes.append(
            "Events are unconfirmed, and may be ice: the screen for noise learns from the "
            "published events. Download them with `cetalab fetch clicks`."
        )
    return Caller((model.rule or model) if model else (rule or BUILT_IN), screen, notes)
