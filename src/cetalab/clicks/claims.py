"""Our value for each published one, keyed as in ``data/claims/classify_clicks.csv``."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cetalab.clicks.classification.accuracy import OVERALL
from cetalab.clicks.classification.presence import weekly_presence
from cetalab.clicks.classification.ratios import ratio_label, ratio_statistics
from cetalab.clicks.classification.splits import POOLED
from cetalab.clicks.events import event_table
from cetalab.evaluation import clopper_pearson
from cetalab.notebook.scorecard import OverSeeds
from cetalab.notebook.source import Source

type Values = dict[str, Any]


def claimed_values(
    source: Source[xr.Dataset],
    *,
    ratios: pd.DataFrame,
    repeats: pd.DataFrame,
    importance: pd.DataFrame | None,
    one_ratio: pd.DataFrame,
    by_draw: pd.DataFrame | None,
) -> Values:
    """Collect the results of ``classify_clicks`` for the scorecard.

    What the paper says of its forests is not judged by another classifier.

    Parameters
    ----------
    source
        From `load_measurements`.
    ratios, repeats, importance, one_ratio, by_draw
        From `tol_ratios`, `extras.votes_over_seeds`, `ratio_importance`, `one_ratio_accuracy` and
        `accuracy_by_draw`.
    """
    table = event_table(source.data)
    ours = _of_events(table) | _of_ratios(ratios, table["species"])
    ours |= _of_weeks(weekly_presence(table, source.given["recorded"]))
    ours["fewest clicks"] = _fewest_clicks(source)
    if importance is None or by_draw is None:
        return ours
    for model, rows in importance.groupby("model"):
        _, ratio = rows["permutation_scaled"].idxmax()
        ours[f"most important {model}"] = ratio_label(ratio, unit="")
    ours["sweep range"] = by_draw.groupby("model")["accuracy"].agg(np.ptp).max()
    votes = repeats.assign(right=repeats["species"] == repeats["predicted"])
    ours["first ratio alone"] = _first_ratio_alone(one_ratio, votes)
    ours["wrong events"] = _wrong_events(votes)
    return ours | _of_tables_2_and_3(votes)


def _of_events(table: pd.DataFrame) -> Values:
    ours = {f"clicks of event {event}": n for event, n in table["n_clicks"].items()}
    for columns in (["species"], ["site", "species"]):
        for names, n_clicks in table.groupby(columns)["n_clicks"]:
            ours[" ".join(["events", *names])] = len(n_clicks)
            ours[" ".join(["clicks", *names])] = n_clicks.sum()
    return ours


def _fewest_clicks(source: Source[xr.Dataset]) -> float:
    """In any event of the paper's recorders, noise included."""
    rate_hz = source.data.sample_rate_hz
    sets = [source.data, *source.given["unseen"].values()]
    fewest = [events["n_clicks"].min() for events in sets if events.sample_rate_hz == rate_hz]
    return float(min(fewest, default=np.nan))


def _of_ratios(ratios: pd.DataFrame, species: pd.Series) -> Values:
    ours = {}
    for (name, ratio), row in ratio_statistics(ratios, species).iterrows():
        for statistic, value in row.items():
            ours[f"{name} {ratio} {statistic}"] = value
    if ratios.shape[1] > 1:
        is_positive = ratios.iloc[:, 0] > ratios.iloc[:, 1]
        for name, n in is_positive.groupby(species).sum().items():
            ours[f"positive difference {name}"] = n
    return ours


def _of_weeks(weekly: pd.DataFrame) -> Values:
    return {
        f"weeks {site} {species}": np.trim_zeros(weeks["hours"].to_numpy(float), "b")
        for (site, species), weeks in weekly.groupby(["site", "species"])
    }


def _first_ratio_alone(one_ratio: pd.DataFrame, votes: pd.DataFrame) -> str:
    alone = one_ratio.xs(OVERALL, level="species")["accuracy"].iloc[0]
    with_all = 100 * votes.loc[votes["model"] == POOLED, "right"].mean()
    return "worse" if alone < with_all else "no worse"


def _wrong_events(votes: pd.DataFrame) -> OverSeeds:
    wrong = votes[(votes["model"] == POOLED) & ~votes["right"]]
    by_seed = wrong.groupby("seed")["event"].agg(" ".join)
    return OverSeeds(by_seed.reindex(votes["seed"].unique(), fill_value="none"))


def _of_tables_2_and_3(votes: pd.DataFrame) -> Values:
    ours: Values = {}
    with_overall = pd.concat([votes, votes.assign(species=OVERALL)])
    for (model, species), rows in with_overall.groupby(["model", "species"]):
        by_seed = rows.groupby("seed")["right"]
        right = by_seed.sum().to_numpy()
        interval = 100 * clopper_pearson(right, by_seed.size().to_numpy()).T
        ours[f"right {model} {species}"] = OverSeeds(right)
        ours[f"interval {model} {species}"] = OverSeeds(interval)
        ours[f"error interval {model} {species}"] = OverSeeds(100 - interval[:, ::-1])
    return ours
