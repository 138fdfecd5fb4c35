"""Name the population of an encounter by its whistles' votes, or say why they cannot."""

import math
from collections.abc import Iterable

import pandas as pd

from cetalab.io.model_file import Model
from cetalab.whistles.extras.naming.conditions import USUAL_NAMING, Naming, is_a_clear_majority
from cetalab.whistles.extras.naming.final_model import (
    describe_model,
    describe_variables,
    fit_model,
    too_weak,
)
from cetalab.whistles.extras.naming.likeness import unlike_in

NO_MODEL = "there is no model, and fewer than two populations have labelled whistles"


def name_encounters(
    table: pd.DataFrame,
    *,
    model: Model | None = None,
    encounters: Iterable[str] = (),
    naming: Naming = USUAL_NAMING,
    planted: pd.Series | None = None,
    seed: int = 0,
) -> tuple[pd.DataFrame, list[str]]:
    """For each unlabelled encounter: its whistles' votes, and the ``predicted`` population.

    That is "" where the votes do not earn one, and ``why_not`` then gives the reason. Beside the
    votes stand the model's ``held_out_accuracy`` on whistles, and that of ``chance``. The
    ``plurality`` is the paper's answer, however narrow its lead. It too is "" if the whistles are
    few, poor or unlike those that the model learnt.

    Parameters
    ----------
    table
        Whistles as from `measure_all`, with an empty ``population`` where it is unknown.
    model
        Without one, `fit_model` learns from the labelled whistles, if they are of two populations.
    encounters
        Others that get a row, though they may have no whistle.
    planted
        Each encounter's true population in a simulation, to show beside the votes.

    Returns
    -------
    votes, notes
        The notes give the model's score on held-out encounters, and its variables.
    """
    is_new = table["population"].isna() | (table["population"] == "")
    known = table[~is_new]
    new = table[is_new]
    names = pd.Index(sorted({*new["EncounterID"], *encounters}), dtype="str", name="EncounterID")
    if model is None and len(names) and known["population"].nunique() > 1:
        model = fit_model(known, seed=seed)
    counts = new["EncounterID"].value_counts().reindex(names, fill_value=0)
    if model is None:
        votes = pd.DataFrame({**_score(None), "whistles": counts, "unusual": 0})
        votes = votes.assign(plurality="", predicted="", why_not=NO_MODEL)
    else:
        votes = _votes(new, counts, model, naming)
    if planted is not None:
        votes = votes.join(planted.rename("planted"))
    return votes, [describe_model(model, naming), describe_variables(model)] if model else []


def _score(model: Model | None) -> dict[str, float]:
    """NaN without a model that was tested."""
    held_out = model.held_out if model else {}
    return {
        "held_out_accuracy": held_out.get("accuracy", math.nan),
        "chance": held_out.get("chance", math.nan),
    }


def _votes(new: pd.DataFrame, counts: pd.Series, model: Model, naming: Naming) -> pd.DataFrame:
    names = counts.index
    encounter = new["EncounterID"]
    found = model.predict(new)
    votes = pd.crosstab(encounter, found["likely"])
    votes = votes.reindex(index=names, columns=model.classes, fill_value=0)
    unfit = {name: _why_unfit(new[encounter == name], model, naming) for name in names}
    reasons = [unfit[name] or _why_unsure(votes.loc[name], model, naming) for name in names]
    why_not = pd.Series(reasons, names, dtype="str")
    is_fit = pd.Series(unfit, names, dtype="str") == ""
    is_tied = votes.eq(votes.max(axis=1), axis=0).sum(axis=1) > 1
    plurality = votes.idxmax(axis=1).where(is_fit & ~is_tied, "")
    shares = votes.div(counts, axis=0).add_prefix("share ").rename_axis(columns=None)
    return shares.assign(
        **_score(model),
        whistles=counts,
        unusual=found["unusual"].groupby(encounter).sum().reindex(names, fill_value=0),
        plurality=plurality,
        predicted=plurality.where(why_not == "", ""),
        why_not=why_not,
    )


def _why_unfit(whistles: pd.DataFrame, model: Model, naming: Naming) -> str:
    """Why the model cannot judge these whistles, or ""."""
    if naming.plurality_only:
        return "" if len(whistles) else "no clear whistle"
    if len(whistles) < naming.fewest_whistles:
        return f"fewer than {naming.fewest_whistles} clear whistles"
    if "quality" in whistles and whistles["quality"].median() < naming.lowest_quality:
        return "the traces are faint, and may be of noise"
    if _are_steady_tones(whistles, model, naming):
        return "most traces are steady tones, and may be of a machine"
    if variable := unlike_in(model, whistles, alpha=naming.unlike_alpha):
        return f"unlike the whistles that the model learnt, in {variable}"
    return ""


def _why_unsure(votes: pd.Series, model: Model, naming: Naming) -> str:
    """Why their votes do not earn a population, or ""."""
    if naming.plurality_only:
        return "a tie" if (votes == votes.max()).sum() > 1 else ""
    if weakness := too_weak(model, naming):
        return f"the model is {weakness} on held-out encounters"
    if not is_a_clear_majority(votes, naming):
        return "no clear majority"
    return ""


def _are_steady_tones(whistles: pd.DataFrame, model: Model, naming: Naming) -> bool:
    """Unless the model has learnt from little else."""
    _, widest_hz = model.settings["familiar"].get("FREQRANGE", (0, math.inf))
    if "FREQRANGE" not in whistles or widest_hz < 2 * naming.steady_hz:
        return False
    return whistles["FREQRANGE"].median() < naming.steady_hz
