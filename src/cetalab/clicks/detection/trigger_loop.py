"""The trigger's compiled loop, which filters, compares and cuts in one pass over the sound.

`trigger.running_means` says the same in scipy's terms. For speed, three things differ here. Every
high-pass section is a gain times (1, -2, 1), so the gains are taken out of the filters. The
running means are kept as sums, each its mean over its alpha. And the four sections run side by
side in vector lanes, each on what the one before it passed `AT_ONCE` samples earlier.
"""

from typing import NamedTuple

import numpy as np

from cetalab.compute.compilation import inner, step
from cetalab.compute.lanes import lane, larger, load, pushed, repeated, store, with_first

CLICKS_AT_ONCE = 2000  # in a batch
AT_ONCE = 128  # samples that are filtered before any is looked at
SECTIONS = 4  # two of each filter
PRE_FILTERED = 1  # the section after which clips are cut
LAG = SECTIONS * AT_ONCE  # samples by which the means follow the sound
TRICKLE = 1e-100  # keeps digital silence from decaying into denormal numbers, which are very slow
SILENT = 1e-50  # a short sum below this is only that trickle
NO_CLICK = -1  # as the start of the open click
OPEN_CLICK = np.dtype(
    [
        ("start", np.int64),
        ("last", np.int64),  # its last sample over the threshold
        ("n_held", np.int64),  # samples of it, and of its background
        ("excess", np.float64),  # its greatest ratio of the means
    ]
)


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
    n_heard: np.ndarray  # samples so far
    click: np.ndarray  # one OPEN_CLICK
    ring: np.ndarray  # (sample, section): the latest outputs
    held: np.ndarray  # the open click's background and samples
    scaled: np.ndarray  # the latest stretch of sound
    each_sums: np.ndarray  # (sample, 2): the sums after each sample of a stretch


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
    furthest_back = LAG + rules.pre + rules.n_before
    ring_size = 2 ** furthest_back.bit_length()  # a power of two, to wrap by a mask
    return State(
        levels=levels,
        sums=np.array([short, long]),
        n_heard=np.zeros(1, np.int64),
        click=np.array([(NO_CLICK, 0, 0, 0.0)], OPEN_CLICK),
        ring=np.zeros((1 + ring_size, SECTIONS))[1:],  # `_filter` loads one number before it
        held=np.zeros(rules.n_before + rules.max_length, np.float32),
        scaled=np.empty(AT_ONCE),
        each_sums=np.empty((AT_ONCE, 2)),
    )


def empty_output(rules: Rules) -> Output:
    most = CLICKS_AT_ONCE + AT_ONCE  # since the loop looks at its count only so often
    return Output(
        found=np.empty((most, 3)),
        samples=np.empty(most * (rules.n_before + rules.max_length), np.float32),
        filled=np.zeros(2, np.int64),
    )


@inner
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
    scale = sos[0, 0] * sos[1, 0] * full_scale
    ring = state.ring
    mask = np.uint64(len(ring) - 1)
    to_means = rules.short_alpha / rules.long_alpha
    least_kept = 1 - (AT_ONCE + 1) * rules.long_alpha  # of the long sum, through a stretch
    click = state.click[0]

    done = 0
    while done < len(block) and output.filled[0] < CLICKS_AT_ONCE:
        n = state.n_heard[0]
        size = min(AT_ONCE - n % AT_ONCE, len(block) - done)
        source = block[done:]
        for i in range(size):
            state.scaled[i] = scale * source[i]
        if n % AT_ONCE == 0:
            store(state.levels, 2 * SECTIONS, load(state.levels, 2 * SECTIONS, SECTIONS) + TRICKLE)
        earlier = ring[np.uint64(n - AT_ONCE) & mask :]
        latest = ring[np.uint64(n) & mask :]
        highest = _filter(state.scaled[:size], sos, rules, state, earlier, latest)
        if n >= LAG:
            # Most stretches hold no click.
            if highest * to_means > state.sums[1] * least_kept * rules.ratio:
                _compare(n - LAG, size, rules, state, output)
            if click.start != NO_CLICK:
                _catch_up(n - LAG + size - 1, rules, state, output)
            store(state.sums, 0, load(state.each_sums, 2 * (size - 1), 2))
        state.n_heard[0] += size
        done += size
    return done


@step
def _compare(first: int, size: int, rules: Rules, state: State, output: Output) -> None:
    """Let each sample of a stretch that is over the threshold begin a click, or prolong one."""
    click = state.click[0]
    to_means = rules.short_alpha / rules.long_alpha
    for i in range(size):
        short = state.each_sums[i, 0]
        long = state.each_sums[i, 1]
        if not (short * to_means > long * rules.ratio and short > SILENT):
            continue
        at = first + i
        if click.start != NO_CLICK and at > click.last + rules.reach:
            _catch_up(at, rules, state, output)
        if click.start == NO_CLICK:
            click.start = max(0, at - rules.pre)
            click.n_held = 0
            click.excess = short * to_means / long
        elif at == click.last + 1:  # PAMGuard passes over the first sample after each gap
            click.excess = max(click.excess, short * to_means / long)
        click.last = at


@step
def _catch_up(at: int, rules: Rules, state: State, output: Output) -> None:
    """Hold the open click's samples before ``at``, and give the click out if it is over by then."""
    click = state.click[0]
    has_ended = at > click.last + rules.reach
    stop = click.last + rules.post + 1 if has_ended else at
    length = min(stop - click.start, rules.max_length)
    n_samples = rules.n_before + length
    first = click.start - rules.n_before + PRE_FILTERED * AT_ONCE
    mask = np.uint64(len(state.ring) - 1)
    for j in range(click.n_held, n_samples):  # before the ring comes round to them
        state.held[np.uint64(j)] = state.ring[np.uint64(first + j) & mask, PRE_FILTERED]
    click.n_held = n_samples
    if has_ended:
        found, samples, filled = output
        found[filled[0], 0] = click.start
        found[filled[0], 1] = length
        found[filled[0], 2] = click.excess
        kept = samples[filled[1] :]
        for j in range(n_samples):
            kept[j] = state.held[j]
        filled[0] += 1
        filled[1] += n_samples
        click.start = NO_CLICK


@step
def _filter(
    sound: np.ndarray,
    sos: np.ndarray,
    rules: Rules,
    state: State,
    earlier: np.ndarray,
    latest: np.ndarray,
) -> float:
    """Fill in the sections' ``latest`` outputs and the sums. Return the highest short sum."""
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
        # Loading from one place back puts each section's output in the next one's lane.
        inputs = with_first(sound[i], load(earlier, SECTIONS * i - 1, SECTIONS))
        change = inputs - last_input
        # In this order, a sample waits for only one operation on the sample before it.
        outputs = pole_1 * output_1 + (pole_2 * output_2 + (change - last_step))
        store(latest, SECTIONS * i, outputs)
        last_input = inputs
        last_step = change
        output_2 = output_1
        output_1 = outputs
        sums = keep * sums + abs(earlier[i, SECTIONS - 1])
        store(state.each_sums, 2 * i, sums)
        highest = larger(highest, sums)
    store(state.levels, 0, last_input)
    store(state.levels, SECTIONS, last_step)
    store(state.levels, 2 * SECTIONS, output_1)
    store(state.levels, 3 * SECTIONS, output_2)
    return lane(highest, 0)
