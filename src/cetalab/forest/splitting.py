"""Find the best Gini split of one node on one column, without sorting.

For each rank that the node holds, we count the rows of each class up to it, and then score
several such cuts at once. Only the order of values matters, so their scale cannot.

The counts of several classes share a 64-bit word, so that one addition serves them all.
"""

from typing import NamedTuple

import numpy as np

from cetalab.compute.compilation import step
from cetalab.compute.lanes import larger, largest, load, repeated, store, viewed, widened
from cetalab.forest.intrinsics import (
    ONE,
    SET,
    ZERO,
    bit_length,
    count_bits,
    either,
    lowest_bit,
    take_flags,
    u64,
)

WIDTH = 8  # cuts that are scored at once
FEW_ROWS = 48  # up to which it is quicker to compare every pair than to fill a histogram
BEYOND = np.uint32(2**31 - 1)  # every rank. A cut here has nothing on its right, and scores 0
# A small whole number in the last bits of this float is added to it, which converts it.
LARGE = 2.0**52
LARGE_BITS = np.float64(LARGE).view(np.uint64)
# Where a class's counts lie in `Counter.left`.
FIELD = np.dtype([("start", "<u8"), ("shift", "<u8"), ("twice_total", "<f8")])


class Mixture(NamedTuple):
    """The classes of a node, and how their counts are packed."""

    n_classes: np.uint64  # from its first to its last, some of which it may lack
    weight: np.int64  # the sum of their counts
    squares: np.int64  # and of their squares
    bits: np.uint64  # of each count
    n_words: np.uint64


class Counter(NamedTuple):
    """Scratch arrays. The first two are all zero between uses."""

    by_rank: np.ndarray  # (word, rank)
    met: np.ndarray  # a flag for each rank
    cuts: np.ndarray  # the last rank on the left of each
    left: np.ndarray  # (word, cut): the counts on its left
    shares: np.ndarray  # (word, row of the node): what that row adds to them
    fields: np.ndarray  # for each of the node's classes

    @classmethod
    def allocate(cls, n_ranks: int, n_rows: int, n_classes: int, weight: int) -> Counter:
        n_words = -(-n_classes // (64 // weight.bit_length()))
        n_cuts = max(n_ranks, FEW_ROWS) + WIDTH
        return cls(
            by_rank=np.zeros((n_words, n_ranks), np.uint64),
            met=np.zeros(-(-n_ranks // 64) * 64, np.int8),
            cuts=np.zeros(n_rows + WIDTH, np.uint32),
            left=np.empty((n_words, n_cuts), np.uint64),
            shares=np.empty((n_words, n_rows), np.uint64),
            fields=np.empty(n_classes, FIELD),
        )


@step
def count_classes(
    rows: np.ndarray, labels: np.ndarray, times: np.ndarray, counter: Counter
) -> Mixture:
    """Total a node's rows, which come class by class, and give each its share of the counts."""
    weight = ZERO
    for row in rows:
        weight += times[row]
    bits = bit_length(weight)
    per_word = u64(np.uint32(64) // np.uint32(bits))
    n_classes = u64(labels[rows[-1]] - labels[rows[0]]) + ONE
    squares = ZERO
    n_words = ZERO
    for first in range(ZERO, n_classes, per_word):
        first_label = labels[rows[0]] + first
        shares = counter.shares[n_words]
        totals = ZERO
        for i in range(u64(len(rows))):
            place = labels[rows[i]] - first_label  # which wraps round for an earlier word
            share = either(place < per_word, u64(times[rows[i]]) << (place * bits & u64(63)), ZERO)
            shares[i] = share
            totals += share
        for place in range(min(per_word, n_classes - first)):
            field = counter.fields[first + place]
            field.start = n_words * u64(counter.left.shape[1])
            field.shift = place * bits
            total = totals >> field.shift & (ONE << bits) - ONE
            field.twice_total = 2 * np.int64(total)
            squares += total * total
        n_words += ONE
    return Mixture(n_classes, np.int64(weight), np.int64(squares), bits, n_words)


@step
def count_by_pairs(ranks: np.ndarray, rows: np.ndarray, counter: Counter) -> np.uint64:
    """Put each row's rank in ``cuts``, and say how many. The counts must fit in 32 bits."""
    cuts = counter.cuts
    n_rows = u64(len(rows))
    for i in range(n_rows):
        cuts[i] = ranks[rows[i]]
    store(cuts, n_rows, repeated(BEYOND, WIDTH))
    for start in range(ZERO, n_rows, u64(WIDTH)):
        some = load(cuts, start, WIDTH)
        left = repeated(np.uint32(0), WIDTH)
        for i in range(n_rows):
            left = left + ((some >= cuts[i]) & counter.shares[0, i])
        store(counter.left, start, widened(left))
    return n_rows


@step
def count_by_rank(
    ranks: np.ndarray, rows: np.ndarray, counter: Counter, n_words: np.uint64
) -> np.uint64:
    """Put the rows' distinct ranks in ``cuts``, in order, and say how many."""
    by_rank = counter.by_rank
    met = counter.met
    cuts = counter.cuts
    for word in range(n_words):
        sums = by_rank[word]
        shares = counter.shares[word]
        for i in range(u64(len(rows))):
            rank = ranks[rows[i]]
            sums[rank] += shares[i]
            met[rank] = SET
    n_met = ZERO
    for first in range(ZERO, u64(len(met)), u64(64)):
        flags = take_flags(met, first)
        filled = n_met
        n_met += count_bits(flags)
        # Writing past the end, to be overwritten, is cheaper than a mispredicted branch.
        while flags:
            for i in range(WIDTH):
                cuts[filled + u64(i)] = first + lowest_bit(flags)
                flags &= flags - ONE
            filled += u64(WIDTH)
    for word in range(n_words):
        sums = by_rank[word]
        left = counter.left[word]
        so_far = ZERO
        for i in range(n_met):
            rank = cuts[i]
            so_far += sums[rank]
            sums[rank] = 0
            left[i] = so_far
        store(left, n_met, repeated(ZERO, WIDTH))
    return n_met


@step
def best_cut(
    ranks: np.ndarray, rows: np.ndarray, mixture: Mixture, counter: Counter, salt: np.uint64
) -> tuple[float, np.uint64]:
    """Return the best score, 0 if the column is constant here, and the last rank on the left.

    The score is the sum over both sides of (sum of squared class counts) / count, which is the
    node's weight minus the Gini impurity that remains. It is one division of whole numbers, so
    equally good cuts score exactly the same.

    The score's last bits are replaced by the rank, scrambled by ``salt``. One maximum then finds
    the cut without a branch, and settles ties at random.
    """
    if len(rows) <= FEW_ROWS and mixture.n_classes * mixture.bits <= 32:
        n_cuts = count_by_pairs(ranks, rows, counter)
    else:
        n_cuts = count_by_rank(ranks, rows, counter, mixture.n_words)

    rank_bits = (ONE << bit_length(u64(counter.by_rank.shape[1]))) - ONE
    count_mask = (ONE << mixture.bits) - ONE
    weight = repeated(float(mixture.weight), WIDTH)
    best = repeated(0.0, WIDTH)
    for start in range(ZERO, n_cuts, u64(WIDTH)):
        on_left = repeated(0.0, WIDTH)
        left_squares = repeated(0.0, WIDTH)
        surplus = repeated(float(mixture.squares), WIDTH)  # of the right's squares over the left's
        for k in range(mixture.n_classes):
            field = counter.fields[k]
            packed = load(counter.left, field.start + start, WIDTH) >> field.shift
            count = viewed(packed & count_mask | LARGE_BITS, np.float64) - LARGE
            on_left = on_left + count
            left_squares = left_squares + count * count
            surplus = surplus - count * field.twice_total
        score = (left_squares * weight + surplus * on_left) / larger(
            on_left * (weight - on_left), 1
        )
        scrambled = widened((load(counter.cuts, start, WIDTH) ^ salt) & rank_bits)
        best = larger(best, viewed(viewed(score, np.uint64) & ~rank_bits | scrambled, np.float64))
    winner = np.float64(largest(best)).view(np.uint64)
    return u64(winner & ~rank_bits).view(np.float64), (winner ^ salt) & rank_bits
