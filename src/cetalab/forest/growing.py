"""Grow trees, and score each on the rows that it did not draw."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cetalab.compute.compilation import inner, step
from cetalab.forest.intrinsics import ONE, ZERO, draw_next, random_below, random_word, u64
from cetalab.forest.splitting import Counter, best_cut, count_classes
from cetalab.forest.voting import NODE, classify, permutation_loss, room_for_detours, room_to_move


class Training(NamedTuple):
    x: np.ndarray  # from `wide_enough`
    ranks: np.ndarray  # (column, row)
    lowest: np.ndarray  # (column, rank): its least value
    highest: np.ndarray
    labels: np.ndarray
    by_class: np.ndarray  # the rows, in the order of their labels
    varying: np.ndarray  # the columns that are not constant


class Sampling(NamedTuple):
    """How each tree draws its rows: so many from each stratum."""

    rows: np.ndarray  # stratum after stratum
    ends: np.ndarray  # where each stratum stops in ``rows``
    sizes: np.ndarray
    replace: bool


class Batch(NamedTuple):
    """Some trees and what they found. All but ``nodes`` have a row per tree."""

    nodes: np.ndarray  # tree after tree
    n_nodes: np.ndarray
    oob_votes: np.ndarray  # for each training row; -1 where the tree drew it
    gini_decrease: np.ndarray  # for each column
    accuracy_decrease: np.ndarray  # for each column; NaN if no row was left out


class Workspace(NamedTuple):
    """Scratch arrays that one thread reuses from tree to tree."""

    state: np.ndarray  # of the random numbers
    drawn: np.ndarray  # each node owns a stretch of these
    spare: np.ndarray
    left_out: np.ndarray
    times: np.ndarray  # that each row was drawn
    moving: np.ndarray
    donors: np.ndarray
    per_column: np.ndarray
    detours: np.ndarray
    pool: np.ndarray  # the columns, in the order last drawn
    stack: np.ndarray  # node, start and end of what is still to split
    sides: np.ndarray  # for each cut: its node, and the ranks on either side of it

    @classmethod
    def allocate(cls, training: Training) -> Workspace:
        n_columns, n_rows = training.ranks.shape
        return cls(
            state=np.zeros(1, np.uint64),
            drawn=np.empty(n_rows, np.uint32),
            spare=np.empty(n_rows, np.uint32),
            left_out=np.empty(n_rows, np.uint32),
            times=np.empty(n_rows, np.uint32),
            moving=room_to_move(),
            donors=np.empty(n_rows, np.uint64),
            per_column=np.empty((4, n_columns), np.uint64),
            detours=room_for_detours(n_columns),
            pool=np.empty(len(training.varying), np.uint32),
            stack=np.empty((n_rows + 1, 3), np.uint32),
            sides=np.empty((n_rows, 3), np.uint32),
        )


@step
def draw_rows(sampling: Sampling, by_class: np.ndarray, work: Workspace) -> np.uint64:
    """Return the number of distinct rows drawn, which ``work.drawn`` lists class by class.

    ``work.times`` gets the times that each was drawn, and ``work.left_out`` the others.
    """
    times = work.times
    urn = work.left_out
    for row in range(len(by_class)):
        times[row] = 0
        urn[row] = sampling.rows[row]
    start = ZERO
    for stratum in range(len(sampling.ends)):
        end = sampling.ends[stratum]
        for i in range(sampling.sizes[stratum]):
            if sampling.replace:
                times[urn[start + random_below(work.state, end - start)]] += ONE
            else:
                times[draw_next(work.state, urn, start + i, end)] = ONE
        start = end
    n_drawn = ZERO
    for i in range(u64(len(by_class))):
        row = by_class[i]
        work.drawn[n_drawn] = row
        work.left_out[i - n_drawn] = row
        n_drawn += u64(times[row] != ZERO)
    return n_drawn


@step
def commonest(state: np.ndarray, fields: np.ndarray) -> np.uint64:
    """The place of the class with the largest count, ties at random."""
    winner = ZERO
    n_tied = ONE
    for each in range(1, len(fields)):
        place = u64(each)
        if fields[place].twice_total > fields[winner].twice_total:
            winner = place
            n_tied = ONE
        elif fields[place].twice_total == fields[winner].twice_total:
            n_tied += ONE
            if random_below(state, n_tied) == ZERO:
                winner = place
    return winner


@step
def partition(
    ranks: np.ndarray, last_left: np.uint64, rows: np.ndarray, spare: np.ndarray
) -> tuple[np.uint64, np.uint64]:
    """Move the rows up to a rank to the front, in their order and without a branch.

    Return their number, and the first rank to the right of the cut.
    """
    n_left = ZERO
    n_right = ZERO
    gap = ~ZERO
    for i in range(u64(len(rows))):
        row = rows[i]
        rank = u64(ranks[row])
        gap = min(gap, rank - last_left - ONE)  # which wraps round for a rank on the left
        spare[n_right] = row
        rows[n_left] = row
        n_left += u64(rank <= last_left)
        n_right += u64(rank > last_left)
    for i in range(n_right):
        rows[n_left + i] = spare[i]
    return n_left, last_left + ONE + gap


@step
def between(low: float, high: float) -> float:
    """The midpoint, or ``low`` where rounding would not keep the two apart."""
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@step
def set_thresholds(tree: np.ndarray, sides: np.ndarray, training: Training) -> None:
    """In a loop of its own, where the processor can fetch many values at once."""
    for cut in range(len(tree) // 2):
        node = tree[sides[cut, 0]]
        below = training.highest[node.column, sides[cut, 1]]
        above = training.lowest[node.column, sides[cut, 2]]
        node.threshold = between(below, above)


@step
def make_leaf(node: Any, label: np.uint32 | np.uint64) -> None:
    node.column = label
    node.child = 0
    node.threshold = np.inf


@step
def fill_entry(entry: np.ndarray, node: np.uint64, low: np.uint64, high: np.uint64) -> None:
    entry[0] = node
    entry[1] = low
    entry[2] = high


@inner
def grow_tree(
    training: Training,
    n_drawn: np.uint64,
    n_tried: int,
    work: Workspace,
    counter: Counter,
    tree: np.ndarray,
    gini_decrease: np.ndarray,
) -> np.uint64:
    """Split until each leaf is pure or its rows are identical. Return the number of nodes."""
    ranks = training.ranks
    labels = training.labels
    state = work.state
    pool = work.pool
    stack = work.stack
    fill_entry(stack[0], ZERO, ZERO, n_drawn)
    depth = ONE
    n_nodes = ONE
    while depth:
        depth -= ONE
        number = u64(stack[depth, 0])
        node = tree[number]
        start = u64(stack[depth, 1])
        end = u64(stack[depth, 2])
        rows = work.drawn[start:end]
        if labels[rows[0]] == labels[rows[-1]]:
            make_leaf(node, labels[rows[0]])
            continue
        mixture = count_classes(rows, labels, work.times, counter)

        best = 0.0
        column = ZERO
        last_left = ZERO
        tried = ZERO
        # Columns that are constant here must not end the branch, so try on until one splits.
        while tried < len(pool) and (tried < n_tried or best == 0):
            candidate = draw_next(state, pool, tried, u64(len(pool)))
            tried += ONE
            salt = random_word(state)
            score, cut = best_cut(ranks[candidate], rows, mixture, counter, salt)
            if score > best:
                best = score
                column = candidate
                last_left = cut
            if best == mixture.weight:  # both sides are pure
                break

        if best == 0:
            make_leaf(node, labels[rows[0]] + commonest(state, counter.fields[: mixture.n_classes]))
        else:
            n_left, first_right = partition(ranks[column], last_left, rows, work.spare)
            fill_entry(work.sides[n_nodes >> ONE], number, last_left, first_right)
            node.column = column
            node.child = n_nodes
            gini_decrease[column] += max(best - mixture.squares / mixture.weight, 0.0)
            fill_entry(stack[depth], n_nodes + ONE, start + n_left, end)
            depth += ONE
            fill_entry(stack[depth], n_nodes, start, start + n_left)
            depth += ONE
            n_nodes += u64(2)
    set_thresholds(tree[:n_nodes], work.sides, training)
    return n_nodes


@inner
def fill_batch(
    training: Training,
    sampling: Sampling,
    n_tried: int,
    importance: bool,
    seeds: np.ndarray,
    work: Workspace,
    counter: Counter,
    batch: Batch,
) -> None:
    x = training.x
    labels = training.labels
    filled = ZERO
    for t in range(len(seeds)):
        # A tree depends on its own seed alone, whichever thread or batch it falls in.
        work.state[0] = seeds[t]
        for i in range(len(work.pool)):
            work.pool[i] = training.varying[i]
        n_drawn = draw_rows(sampling, training.by_class, work)
        tree = batch.nodes[filled:]
        gini = batch.gini_decrease[t]
        batch.n_nodes[t] = grow_tree(training, n_drawn, n_tried, work, counter, tree, gini)
        filled += batch.n_nodes[t]
        left_out = work.left_out[: u64(len(labels)) - n_drawn]
        votes = batch.oob_votes[t]
        classify(tree, x, left_out, work.moving, votes)
        if importance:
            loss = batch.accuracy_decrease[t]
            permutation_loss(
                work.state,
                tree,
                x,
                labels,
                left_out,
                votes,
                work.donors,
                work.per_column,
                work.detours,
                loss,
            )


def grow_batch(
    training: Training, sampling: Sampling, n_tried: int, importance: bool, seeds: np.ndarray
) -> Batch:
    """Grow one tree for each seed, trying ``n_tried`` columns at each node."""
    n_trees = len(seeds)
    n_columns, n_rows = training.ranks.shape
    n_classes = int(training.labels.max()) + 1
    weight = int(sampling.sizes.sum())
    most_nodes = 2 * min(n_rows, weight)
    batch = Batch(
        nodes=np.empty(n_trees * most_nodes, NODE),
        n_nodes=np.empty(n_trees, np.uint64),
        oob_votes=np.full((n_trees, n_rows), -1, np.int32),
        gini_decrease=np.zeros((n_trees, n_columns)),
        accuracy_decrease=np.zeros((n_trees, n_columns)),
    )
    work = Workspace.allocate(training)
    counter = Counter.allocate(training.lowest.shape[1], n_rows, n_classes, weight)
    fill_batch(training, sampling, n_tried, importance, seeds, work, counter, batch)
    batch.nodes.resize(batch.n_nodes.sum(), refcheck=False)  # gives the rest back, with no copy
    return batch


def join_nodes(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Copy nodes into one array as plain words; numpy copies records field by field."""
    return np.concatenate([part.view(np.uint64) for part in parts]).view(NODE)
