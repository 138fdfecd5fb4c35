"""Let a model judge every second of every tag."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.compute import batch
from cetalab.errors import InputError
from cetalab.feeding.budgets.species import about_whale
from cetalab.feeding.budgets.timeline import by_model_alone, rows_of
from cetalab.feeding.classification.matching import in_band, matched
from cetalab.feeding.marks import MOUTH_OPEN
from cetalab.feeding.motion.fluking import band_of
from cetalab.feeding.tags import Readers, slip_periods
from cetalab.io.model_file import Model


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """What `predict_all` made.

    Attributes
    ----------
    rows
        The `rows_of` every tag, with its ``feeding``.
    columns
        For each model's name, the column of ``rows`` that has its own answer.
    whales
        Each one's ``species``, ``age`` and any ``gape_m2`` that was given, for `filtration`.
    slips
        The `slip_agreement` of each whale whose tag slipped.
    notes
        Why any tag has no prediction.
    behaviour
        What the analyst called feeding.
    """

    rows: pd.DataFrame = field(repr=False)
    columns: Mapping[str, str]
    whales: pd.DataFrame = field(repr=False)
    slips: pd.DataFrame = field(repr=False)
    notes: Sequence[str]
    behaviour: str = MOUTH_OPEN


def predict_all(
    readers: Readers,
    model: Model,
    *,
    compared: Mapping[str, Model] | None = None,
    check_slips: bool = False,
    audit_decides: bool = True,
) -> Predictions:
    """Say when each whale fed: by its audit where there is one, and otherwise by the model.

    Parameters
    ----------
    readers
        Those of `prepare_all` or `select_tags`.
    compared
        Other models, whose answers get a column under their names.
    check_slips
        Whether to work out each tag's `slip_agreement` too.
    audit_decides
        If not, the model decides audited time too, as in Kirkham et al. (2026).
    """
    name = model.settings["name"]
    others = {key: other for key, other in (compared or {}).items() if key != name}
    parts = [batch.Part(read, labels={"whale": whale}) for whale, read in readers.items()]
    results = batch.for_each(
        _predict_one, parts, model=model, others=others, check_slips=check_slips
    )
    about = results.table("about").set_index("whale")
    if (about["why"] != "").all():
        raise InputError(f"The model fits none of the tags. {about['why'].iloc[0]}")
    slips = results.table("slips").reindex(columns=["whale", "periods", "agreement"])
    rows = results.table("rows")
    return Predictions(
        rows=rows if audit_decides else by_model_alone(rows),
        columns={name: "predicted"} | {key: key for key in others},
        whales=about.drop(columns="why"),
        slips=slips.set_index("whale"),
        notes=[why for why in about["why"] if why],
        behaviour=model.settings.get("behaviour", MOUTH_OPEN),
    )


def slip_agreement(tag: xr.Dataset, model: Model, *, shortest_s: float = 600) -> dict[str, float]:
    """How often predictions stay the same when each slip period is filtered and z-scored alone.

    This is the check of Kirkham et al. (2026). It is empty without two ``periods`` of
    ``shortest_s`` or more.
    """
    periods = [
        rows for rows in slip_periods(tag) if rows.stop - rows.start >= shortest_s * tag.rate_hz
    ]
    if len(periods) < 2 or "fluking_signal" not in tag:
        return {}
    tag = matched(tag, model.settings["preparation"])
    whole = model.predict(tag)
    # Each period has the whole tag's band, wherever that came from.
    differences = [
        model.predict(in_band(tag.isel(time=rows), band_of(tag))) - whole[rows] for rows in periods
    ]
    differing = pd.Series(np.concatenate(differences)).abs().mean()
    return {"periods": len(periods), "agreement": 1 - float(differing)}


def _predict_one(
    read: Callable[[], xr.Dataset], *, model: Model, others: Mapping[str, Model], check_slips: bool
) -> batch.Tables:
    tag = read()
    tables: batch.Tables = {}
    why = ""
    try:
        answers = {name: each.predict(tag) for name, each in {"feeding": model, **others}.items()}
    except InputError as error:  # its labels, if it has any, still count
        answers = {"feeding": np.full(tag.sizes["time"], np.nan)}
        why = str(error)
    if check_slips and not why and (agreement := slip_agreement(tag, model)):
        tables["slips"] = pd.DataFrame([agreement])
    tables["rows"] = rows_of(tag, **answers)
    tables["about"] = pd.DataFrame([about_whale(tag) | {"why": why}])
    return tables
