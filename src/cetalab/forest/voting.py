"""Send rows down grown trees and count their votes."""

import numpy as np

from cetalab.compute.compilation import inner, step
from cetalab.forest.intrinsics import ONE, ZERO, draw_next, either, random_below, u64

# A row goes to ``child`` if its value is at most the threshold, and to ``child + 1`` otherwise.
# A leaf has no child (0), and holds its class in ``column``.
NODE = np.dtype([("threshold", "<f8"), ("column", "<u4"), ("child", "<u4")])
# A row that leaves its own path, since it has a donor's value in one column, and where it now is.
DETOUR = np.dtype([("row", "<u4"), ("donor", "<u4"), ("column", "<u4"), ("at", "<u4")])
DETOURS_AT_ONCE = 512
ROWS_AT_ONCE = 128  # whose values stay in the processor's nearest cache
LEVELS_AT_ONCE = 4
ABREAST = 4  # rows that step down together, so that no step waits for the one before it


def room_to_move() -> np.ndarray:
    """Scratch for `classify`: the rows that are on their way, and the node that each is at."""
    return np.zeros((2, ROWS_AT_ONCE + ABREAST), np.uint64)


def room_for_detours(n_columns: int) -> np.ndarray:
    """Scratch for `permutation_loss`, in which a row makes at most one detour for each column."""
    return np.empty(DETOURS_AT_ONCE + n_columns, DETOUR)


def wide_enough(x: np.ndarray, n_classes: int) -> np.ndarray:
    """With a column for each class, since `step_down` reads that of a leaf too."""
    n_lacking = n_classes - x.shape[1]
    return np.pad(x, [(0, 0), (0, n_lacking)]) if n_lacking > 0 else x


@step
def step_down(tree: np.ndarray, values: np.ndarray, at: np.uint64) -> np.uint64:
    """The next node for a row without NaN, which stays where it is at a leaf."""
    node = tree[at]
    goes_right = not node.threshold >= values[node.column]  # which is one instruction; > is three
    return either(node.child != 0, u64(node.child) + u64(goes_right), at)


@inner
def classify(
    tree: np.ndarray, x: np.ndarray, rows: np.ndarray, moving: np.ndarray, votes: np.ndarray
) -> None:
    """Set ``votes[row]`` to the tree's class for each of the rows.

    Every few levels, the rows that have reached a leaf are set aside.
    """
    row = moving[0]
    at = moving[1]
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = rows[start : start + ROWS_AT_ONCE]
        n_moving = u64(len(some))
        for i in range(len(at)):
            at[i] = 0
        for i in range(n_moving):
            row[i] = some[i]
        while n_moving:
            for i in range(ZERO, n_moving, u64(ABREAST)):
                a, b, c, d = at[i], at[i + u64(1)], at[i + u64(2)], at[i + u64(3)]
                for _ in range(LEVELS_AT_ONCE):
                    a = step_down(tree, x[row[i]], a)
                    b = step_down(tree, x[row[i + u64(1)]], b)
                    c = step_down(tree, x[row[i + u64(2)]], c)
                    d = step_down(tree, x[row[i + u64(3)]], d)
                at[i], at[i + u64(1)], at[i + u64(2)], at[i + u64(3)] = a, b, c, d
            kept = ZERO
            for i in range(n_moving):
                node = tree[at[i]]
                votes[row[i]] = node.column
                row[kept] = row[i]
                at[kept] = at[i]
                kept += u64(node.child != 0)
            n_moving = kept


@inner
def add_votes(
    nodes: np.ndarray,
    starts: np.ndarray,
    x: np.ndarray,
    rows: np.ndarray,
    moving: np.ndarray,
    votes: np.ndarray,
    counts: np.ndarray,
) -> None:
    for start in starts:
        classify(nodes[start:], x, rows, moving, votes)
        for row in rows:
            counts[row, u64(votes[row])] += 1


def count_votes(nodes: np.ndarray, starts: np.ndarray, n_classes: int, x: np.ndarray) -> np.ndarray:
    """How many of the trees that begin at ``starts`` give each row each class."""
    x = wide_enough(x, n_classes)
    n_rows = len(x)
    counts = np.zeros((n_rows, n_classes), np.int32)
    rows = np.arange(n_rows, dtype=np.uint32)
    add_votes(nodes, starts, x, rows, room_to_move(), np.empty(n_rows, np.int32), counts)
    return counts


@inner
def permutation_loss(
    state: np.ndarray,
    tree: np.ndarray,
    x: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    votes: np.ndarray,
    donors: np.ndarray,
    per_column: np.ndarray,
    detours: np.ndarray,
    loss: np.ndarray,
) -> None:
    """For each column, the accuracy on ``rows`` that the tree loses when it is permuted.

    A vote can change only where the donor's value takes the other branch, so each row follows
    its own path once and makes a detour at those nodes. One shuffle, rotated by a random amount
    for each column, is a uniform permutation for every column.
    """
    size = u64(len(rows))
    rotation = per_column[0]
    detoured = per_column[1]
    n_lost = per_column[2]  # right votes that a detour replaces
    n_gained = per_column[3]
    for i in range(size):
        donors[i] = rows[i]
    for i in range(size):
        draw_next(state, donors, i, size)
    for column in range(len(loss)):
        rotation[column] = random_below(state, size)
        detoured[column] = size
        n_lost[column] = 0
        n_gained[column] = 0
    n_detours = ZERO
    for i in range(size):
        row = rows[i]
        was_right = votes[row] == labels[row]
        node = tree[0]
        while node.child:
            column = node.column
            turn = i + rotation[column]
            donor = donors[either(turn >= size, turn - size, turn)]
            goes_right = u64(x[row, column] > node.threshold)
            differs = u64(x[donor, column] > node.threshold) != goes_right
            is_detour = differs & (detoured[column] != i)
            # Written in any case and then perhaps overwritten, which needs no branch.
            detour = detours[n_detours]
            detour.row = row
            detour.donor = donor
            detour.column = column
            detour.at = u64(node.child) + ONE - goes_right
            n_detours += u64(is_detour)
            detoured[column] = either(is_detour, i, detoured[column])
            n_lost[column] += u64(is_detour & was_right)
            node = tree[u64(node.child) + goes_right]
        if n_detours >= DETOURS_AT_ONCE or i + ONE == size:
            follow_detours(tree, x, labels, detours[:n_detours], n_gained)
            n_detours = ZERO
    for column in range(len(loss)):
        loss[column] = (np.float64(n_lost[column]) - np.float64(n_gained[column])) / size


@step
def follow_detours(
    tree: np.ndarray, x: np.ndarray, labels: np.ndarray, detours: np.ndarray, n_right: np.ndarray
) -> None:
    """Count, by column, those that end in the row's own class. All go down a level at a time."""
    n_moving = u64(len(detours))
    while n_moving:
        kept = ZERO
        for i in range(n_moving):
            row = detours[i].row
            donor = detours[i].donor
            column = detours[i].column
            node = tree[detours[i].at]
            is_leaf = node.child == 0
            n_right[column] += u64(is_leaf & (node.column == labels[row]))
            value = x[either(node.column == column, u64(donor), u64(row)), node.column]
            onward = detours[kept]
            onward.row = row
            onward.donor = donor
            onward.column = column
            onward.at = u64(node.child) + u64(value > node.threshold)
            kept += u64(not is_leaf)
        n_moving = kept


@inner
def tally(
    oob_votes: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    leader: np.ndarray,
    running: np.ndarray,
    history: np.ndarray,
) -> None:
    """Add trees' out-of-bag votes to ``counts``, one tree at a time.

    ``running`` holds, for each class, the rows that have a vote and those whose ``leader`` is
    wrong; ``history`` gets a copy after each tree. A tie goes to the first class, as in argmax.
    """
    for t in range(len(oob_votes)):
        for row in range(u64(len(labels))):
            vote = oob_votes[t, row]
            led = leader[row]
            if vote < 0:
                continue
            counts[row, u64(vote)] += 1
            label = labels[row]
            if led < 0:
                running[0, label] += 1
            elif counts[row, u64(vote)] + (vote < led) > counts[row, u64(led)] and vote != led:
                running[1, label] -= led != label
            else:
                continue
            leader[row] = vote
            running[1, label] += vote != label
        for label in range(running.shape[1]):
            history[t, 0, label] = running[0, label]
            history[t, 1, label] = running[1, label]
