"""The trigger's compiled loop, which filters, compares and cuts in one pass over the sound.

`trigger.running_means` says the same in scipy's terms. For speed, three things differ here. Every
high-pass section is a gain times (1, -2, 1), so the gains are taken out of the filters. The
running means are kept as sums, each its mean over its alpha. And the four sections run side by
side in vector lanes, each on what the one before it passed `AT_ONCE` samples earlier.
"""

from typing import NamedTuple

import numpy as np

from cetalab.compute.compilation import kernel, step
from cetalab.compute.lanes import lane, larger, load, pushed, repeated, store

CLICKS_AT_ONCE = 2000  # in a batch
AT_ONCE = 128  # samples that are filtered before any is looked at
SECTIONS = 4  # two of each filter
PRE_FILTERED = 1  # the section after which clips are cut
LAG = SECTIONS * AT_ONCE  # samples by which the means follow the sound
TRICKLE = 1e-100  # keeps digital silence from decaying into denormal numbers, which are very slow
SILENT = 1e-50  # a short sum below this is only that trickle
NO_CLICK = -1  # as the start of the open click


class Rules(NamedTuple):
    short_alpha: float
    long_alpha: float
    ratio: float  # of the short mean to the long one, above which a sample is over the threshold
    pre: int  # samples, as are all below
    post: int
    reach: int  # from one sample over the threshold to the next of the same click
    max_length: int
    n_before: int


class State(NamedTuple):
    """What the loop carries from one block to the next."""

    levels: np.ndarray  # (4, section): its last input, the step to that, and its last two outputs
    sums: np.ndarray  # the short one and the long one
    marks: np.ndarray  # samples so far; the open click's start, and its last one over the threshold
    excess: np.ndarray  # the open click's greatest ratio of the means
    ring: np.ndarray  # (sample, section): the latest outputs
    held: np.ndarray  # the open click's background and samples


class Output(NamedTuple):
    found: np.ndarray  # a row for each click: its start, length and excess
    samples: np.ndarray  # each click's background and then its samples, end to end
    filled: np.ndarray  # the clicks and the samples so far

    @property
    def n_clicks(self) -> int:
        return int(self.filled[0])


def first_state(rules: Rules, sos: np.ndarray, *, offset: float, level: float) -> State:
    """As if the sound had always been at ``offset``, with the long mean at ``level``."""
    pre_gain = sos[0, 0] * sos[1, 0]
    trigger_gain = sos[2, 0] * sos[3, 0]
    levels = np.zeros((4, SECTIONS))
    levels[0, 0] = offset * pre_gain
    short = level * rules.ratio / trigger_gain / rules.short_alpha
    long = level / trigger_gain / rules.long_alpha
    longest = rules.pre + rules.post + rules.reach + rules.max_length + rules.n_before
    ring_size = 2 ** (longest + LAG).bit_length()  # a power of two, to wrap by a mask
    return State(
        levels=levels,
        sums=np.array([short, long]),
        marks=np.array([0, NO_CLICK, 0]),
        excess=np.zeros(1),
        ring=np.zeros((ring_size, SECTIONS)),
        held=np.zeros(rules.n_before + rules.max_length, np.float32),
    )


def empty_output(rules: Rules) -> Output:
    most = CLICKS_AT_ONCE + AT_ONCE  # since the loop looks at its count only so often
    return Output(
        found=np.empty((most, 3)),
        samples=np.empty(most * (rules.n_before + rules.max_length), np.float32),
        filled=np.zeros(2, np.int64),
    )


@kernel
def scan(
    block: np.ndarray,
    full_scale: float,
    sos: np.ndarray,
    rules: Rules,
    state: State,
    output: Output,
) -> int:
    """Go through a block until the output is full, and return how far that was.

    It looks for clicks `LAG` samples behind, so that many more must follow the last block.
    """
    short_alpha, long_alpha, ratio, pre, post, reach, max_length, n_before = rules
    levels, sums, marks, _, ring, held = state
    found, samples, filled = output
    n, start, last = marks
    excess = state.excess[0]
    scale = sos[0, 0] * sos[1, 0] * full_scale
    mask = np.uint64(len(ring) - 1)
    to_means = short_alpha / long_alpha
    least_kept = 1 - (AT_ONCE + 1) * long_alpha  # of the long sum, through a stretch
    raw = np.empty(AT_ONCE)
    both = np.empty((AT_ONCE, 2))
    short = both[:, 0]
    long = both[:, 1]

    done = 0
    while done < len(block) and filled[0] < CLICKS_AT_ONCE:
        size = min(AT_ONCE - n % AT_ONCE, len(block) - done)
        source = block[done:]
        for i in range(size):
            raw[i] = scale * source[i]
        if n % AT_ONCE == 0:
            store(levels, 2 * SECTIONS, load(levels, 2 * SECTIONS, SECTIONS) + TRICKLE)
        earlier = ring[np.uint64(n - AT_ONCE) & mask :]
        latest = ring[np.uint64(n) & mask :]
        highest = _filter(raw[:size], sos, rules, state, earlier, latest, both)

        # Most stretches hold no click.
        needs_a_look = highest * to_means > sums[1] * least_kept * ratio or start != NO_CLICK
        if n >= LAG:
            sums[0] = short[size - 1]
            sums[1] = long[size - 1]
        for i in range(size if needs_a_look and n >= LAG else 0):
            at = n + i - LAG
            if start != NO_CLICK:
                has_ended = at > last + reach
                if at == start + max_length or (has_ended and at < start + max_length):
                    first = start - n_before + PRE_FILTERED * AT_ONCE
                    for j in range(n_before + at - start):  # before the ring comes round to them
                        held[j] = ring[np.uint64(first + j) & mask, PRE_FILTERED]
                if has_ended:
                    length = min(last + post - start + 1, max_length)
                    found[filled[0], 0] = start
                    found[filled[0], 1] = length
                    found[filled[0], 2] = excess
                    kept = samples[filled[1] :]
                    for j in range(n_before + length):
                        kept[j] = held[j]
                    filled[0] += 1
                    filled[1] += n_before + length
                    start = NO_CLICK
            if short[i] * to_means > long[i] * ratio and short[i] > SILENT:
                if start == NO_CLICK:
                    start = max(0, at - pre)
                    excess = short[i] * to_means / long[i]
                elif at == last + 1:  # PAMGuard passes over the first sample after each gap
                    excess = max(excess, short[i] * to_means / long[i])
                last = at
        n += size
        done += size

    marks[0] = n
    marks[1] = start
    marks[2] = last
    state.excess[0] = excess
    return done


@step
def _filter(
    sound: np.ndarray,
    sos: np.ndarray,
    rules: Rules,
    state: State,
    earlier: np.ndarray,
    latest: np.ndarray,
    both: np.ndarray,
) -> float:
    """Fill in the sections' ``latest`` outputs and ``both`` sums. Return the highest short sum."""
    pole_1 = repeated(0.0, SECTIONS)
    pole_2 = repeated(0.0, SECTIONS)
    for section in range(SECTIONS - 1, -1, -1):
        pole_1 = pushed(-sos[section, 4], pole_1)
        pole_2 = pushed(-sos[section, 5], pole_2)
    keep = pushed(1 - rules.short_alpha, repeated(1 - rules.long_alpha, 2))
    last_input = load(state.levels, 0, SECTIONS)
    last_step = load(state.levels, SECTIONS, SECTIONS)
    output_1 = load(state.levels, 2 * SECTIONS, SECTIONS)
    output_2 = load(state.levels, 3 * SECTIONS, SECTIONS)
    sums = load(state.sums, 0, 2)
    highest = repeated(0.0, 2)
    for i in range(len(sound)):
        inputs = pushed(sound[i], load(earlier, SECTIONS * i, SECTIONS))
        change = inputs - last_input
        # In this order, a sample waits for only one operation on the sample before it.
        outputs = pole_1 * output_1 + (pole_2 * output_2 + (change - last_step))
        store(latest, SECTIONS * i, outputs)
        last_input = inputs
        last_step = change
        output_2 = output_1
        output_1 = outputs
        sums = keep * sums + abs(earlier[i, SECTIONS - 1])
        store(both, 2 * i, sums)
        highest = larger(highest, sums)
    store(state.levels, 0, last_input)
    store(state.levels, SECTIONS, last_step)
    store(state.levels, 2 * SECTIONS, output_1)
    store(state.levels, 3 * SECTIONS, output_2)
    return lane(highest, 0)
