"""The paper's first steps from picks to notes: DBSCAN's clusters, and their merged boxes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet, fcluster, linkage

from cetalab.das.io.stored_picks import Picks, StoredPicks, as_stored, column_for
from cetalab.das.picking.pick_table import NONE, renumbered, times_and_distances
from cetalab.errors import InputError
from cetalab.io.pieces.sizes import joined

BOX = ["first_s", "last_s", "near_m", "far_m"]
EXTENTS = {"first_s": "min", "last_s": "max", "near_m": "min", "far_m": "max"}
USED = ["time_s", "distance_m", "in_stripe"]
# Of two clusters that reach one pick, the earlier takes it. So a piece must see them both begin.
OVERLAP_S = 30
LONGEST_CHAIN = 3000  # boxes that are merged at once, since every pair is compared


@dataclass(frozen=True, kw_only=True)
class Clustering:
    """The authors' settings for gathering picks, which suit notes about 4 km wide.

    Attributes
    ----------
    speed_m_s, radius_m, min_picks
        DBSCAN's, with time turned into metres at that speed.
    gap_s, gap_m
        Two clusters' boxes are near if both gaps between them are within these.
    merge
        "complete", as the paper describes: all boxes of a merged cluster are near one another.
        "connected", as the authors' demo does: any chain of near boxes is one cluster.
    size_rule, shortest_s, narrowest_m
        Under this rule of the authors' code, which their paper lacks, a smaller box holds no note.
    margin_m
        How far beyond its box a note takes picks.
    """

    speed_m_s: float = 1500.0
    radius_m: float = 500.0
    min_picks: int = 5
    gap_s: float = 2.0
    gap_m: float = 5000.0
    merge: str = "complete"
    size_rule: bool = True
    shortest_s: float = 0.5
    narrowest_m: float = 1000.0
    margin_m: float = 1000.0

    def __post_init__(self) -> None:
        if self.merge not in ("complete", "connected"):
            raise InputError(f"merge must be 'complete' or 'connected', not {self.merge!r}.")
        if not min(self.speed_m_s, self.radius_m, self.min_picks, self.gap_s, self.gap_m) > 0:
            raise InputError(f"Every setting must be above 0: {self}.")


CLUSTERING = Clustering()


def find_clusters(picks: Picks, settings: Clustering = CLUSTERING) -> Any:
    """Each pick's dense cluster, or -1, by DBSCAN (Diego-Tortosa et al. 2026, Equation 1).

    Time becomes a distance, d' = speed_m_s * t, so that one radius serves both axes. The result
    is a column for ``picks.assign``: a Series, if they are a DataFrame.

    Parameters
    ----------
    picks
        With ``time_s`` and ``distance_m``. Those that are ``in_stripe`` take no part.
    settings
        The speed, the radius, and the fewest picks within it.
    """
    stored = as_stored(picks)
    # A part is what one piece sees of a cluster. Those that share a core pick are one cluster.
    parts = DisjointSet()
    first_cores: list[int] = []  # the row of each part's first core pick

    def numbered_parts() -> Iterator[np.ndarray]:
        earlier = pd.Series([], dtype=int)
        overlap_s = max(OVERLAP_S, 2 * settings.radius_m / settings.speed_m_s)
        for around, own in _with_overlap(stored, overlap_s):
            label, is_core = _dbscan(around, settings)
            part = np.where(label == NONE, NONE, label + len(first_cores))
            cores = pd.Series(part, around.index)[is_core]
            for row, new in cores.drop_duplicates().items():
                parts.add(new)
                first_cores.append(row)
            shared = pd.concat([earlier, cores], axis=1, join="inner")
            for old, new in shared.drop_duplicates().to_numpy().tolist():
                parts.merge(old, new)
            earlier = cores
            yield part[own]

    found = stored.new_column("cluster", numbered_parts())
    clusters = [parts[part] for part in range(len(first_cores))]
    began = pd.Series(first_cores, dtype=int).groupby(clusters).transform("min")
    return column_for(picks, renumbered(found, pd.factorize(began, sort=True)[0]))


def _with_overlap(picks: StoredPicks, overlap_s: float) -> Iterator[tuple[pd.DataFrame, slice]]:
    """Each piece among its neighbours, indexed by row in the whole table, and its own rows."""
    n_earlier = 0
    for piece, (from_s, to_s) in zip(picks.pieces(USED), picks.spans_s, strict=True):
        around = picks.between(from_s - overlap_s, to_s + overlap_s, USED)
        n_before = int((around["time_s"] < from_s).sum())
        rows = n_earlier - n_before + np.arange(len(around))
        yield around.set_axis(rows), slice(n_before, n_before + len(piece))
        n_earlier += len(piece)


def _dbscan(picks: pd.DataFrame, settings: Clustering) -> tuple[np.ndarray, np.ndarray]:
    """Each pick's cluster, numbered as their cores begin, and whether it is of a core."""
    from sklearn.cluster import DBSCAN  # slow to import, and locating does without it

    label = np.full(len(picks), NONE)
    is_core = np.zeros(len(picks), bool)
    used = np.flatnonzero(~is_in_stripe(picks))
    if len(used):
        points = times_and_distances(picks).T[used] * [settings.speed_m_s, 1]
        dbscan = DBSCAN(settings.radius_m, min_samples=settings.min_picks).fit(points)
        label[used] = dbscan.labels_
        is_core[used[dbscan.core_sample_indices_]] = True
    return label, is_core


def bounding_boxes(picks: Picks, clusters: Any) -> pd.DataFrame:
    """The first and last second and the nearest and farthest metre of each cluster, by its start.

    Parameters
    ----------
    clusters
        Each pick's, from `find_clusters`.
    """
    parts = []
    labelled = as_stored(picks.assign(cluster=clusters))
    for piece in labelled.pieces(["time_s", "distance_m", "cluster"]):
        groups = piece[piece["cluster"] != NONE].groupby("cluster")
        parts.append(groups[["time_s", "distance_m"]].agg(["min", "max"]).set_axis(BOX, axis=1))
    boxes = joined(parts, keep_index=True).groupby("cluster").agg(EXTENTS).rename_axis(None)
    return boxes.sort_values("first_s", kind="stable")


def merge_boxes(boxes: pd.DataFrame, settings: Clustering = CLUSTERING) -> pd.DataFrame:
    """Join the boxes that are near, and return the boxes round them (Diego-Tortosa et al. 2026).

    A note's two arms are often two clusters, since the fibre is deaf abeam of the whale. Boxes are
    near if max(gap in time / gap_s, gap in distance / gap_m) <= 1.

    Parameters
    ----------
    boxes
        From `bounding_boxes`, in order of their start.
    settings
        The gaps, and whether a chain of near boxes is one.
    """
    scaled = boxes[BOX].to_numpy() / np.repeat([settings.gap_s, settings.gap_m], 2)

    def gaps(i: int, others: np.ndarray) -> np.ndarray:
        """At most 1 where boxes overlap once each is expanded by half of both gaps."""
        apart = np.maximum(others[:, ::2] - scaled[i, 1::2], scaled[i, ::2] - others[:, 1::2])
        return apart.max(axis=1).clip(min=0)

    chains = DisjointSet(range(len(boxes)))
    for i, stop in enumerate(np.searchsorted(scaled[:, 0], scaled[:, 1] + 1, "right")):
        for j in np.flatnonzero(gaps(i, scaled[i + 1 : stop]) <= 1):
            chains.merge(i, i + 1 + int(j))
    group = np.empty(len(boxes), int)
    for chain in map(sorted, chains.subsets()):
        group[chain] = chain[0]
        if settings.merge == "connected" or len(chain) <= 2:
            continue
        # No complete-linkage group reaches outside a chain, so each chain is cut on its own.
        for run in np.array_split(chain, math.ceil(len(chain) / LONGEST_CHAIN)):
            members = scaled[run]
            pairs = np.concatenate([gaps(i, members[k + 1 :]) for k, i in enumerate(run)])
            group[run] = run[fcluster(linkage(pairs, "complete"), 1, "distance") - 1]
    merged = boxes.groupby(group).agg(EXTENTS)
    return merged.sort_values("first_s", kind="stable", ignore_index=True)


def is_in_stripe(picks: pd.DataFrame) -> np.ndarray:
    return np.broadcast_to(np.asarray(picks.get("in_stripe", False), bool), len(picks))
