"""Mend ridges by their course: undo a swap where two whistles meet, and join the pieces of one."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from cetalab.compute.compilation import inner
from cetalab.whistles.extras.finding.following import Ridges

LONGEST_GAP = 8  # frames
LONGEST_HIDDEN = 24  # frames, of a gap in which another ridge lies over the whistle
HIDING_BINS = 8  # either side of a ridge, which were rubbed out with it
MOST_OVERLAP = 3  # frames, as where one piece ends in an echo
HOOK_FRAMES = 5
END_FRAMES = 5  # of a piece, which give its slope there
OFF_COURSE_BINS = 3.0  # by which two pieces may miss each other
OFF_COURSE_SHARE = 0.25  # and by this much more of the distance that they go about the gap
MOST_TURN = 2.0  # bins a frame, between their slopes
TURN_SHARE = 0.5  # and this much more of their mean slope
ALIKE = 4.0  # by which their evidence per frame may differ, which is about 10 dB
MEETING_FRAMES = 2  # either side of where two ridges meet, which belong to neither
NEAR_BINS = 24  # within which two ridges may meet
NO_LINK = 1.0  # the miss that stands for a loose end
WORST_MISS = 2.0
SWAP_GAIN = 0.8  # by which a swap must lessen the misses


class Piece(NamedTuple):
    first_frame: int
    path: np.ndarray
    evidence: float

    @property
    def stop(self) -> int:
        return self.first_frame + len(self.path)

    def part(self, start: int, stop: int) -> Self:
        """Between those frames, with its share of the evidence."""
        first = max(start, self.first_frame)
        path = self.path[first - self.first_frame : max(stop - self.first_frame, 0)]
        return type(self)(first, path, self.evidence * len(path) / len(self.path))

    def then(self, later: Self) -> Self:
        """Carried on into a later piece, by a straight line."""
        if not len(self.path) or not len(later.path):
            return self if len(self.path) else later
        begins = later.first_frame - self.first_frame
        path = self.path[:begins]
        bridge = np.linspace(path[-1], later.path[0], begins - len(path) + 2)[1:-1]
        path = np.concatenate([path, bridge.round().astype(int), later.path])
        return type(self)(self.first_frame, path, self.evidence + later.evidence)


class Link(NamedTuple):
    chain: int  # its number
    head: Piece  # what is kept of that chain
    tail: Piece  # and of the piece that carries it on
    miss: float


def joined(ridges: Ridges) -> Ridges:
    """With each ridge carried on into whatever best continues its course."""
    columns = (ridges.first_frames.tolist(), ridges.paths(), ridges.evidence.tolist())
    pieces = [Piece(*each) for each in zip(*columns, strict=True)]
    for one, other in _neighbours(pieces):
        pieces[one], pieces[other] = _uncrossed(pieces[one], pieces[other])
    chains = _chained(sorted(pieces, key=lambda piece: piece.first_frame))
    first_frames = np.array([chain.first_frame for chain in chains], int)
    evidence = np.array([chain.evidence for chain in chains], float)
    return Ridges.of([chain.path for chain in chains], first_frames, evidence)


def _neighbours(pieces: list[Piece]) -> list[list[int]]:
    """The pairs that overlap in time and come near in frequency."""
    starts = np.array([piece.first_frame for piece in pieces])
    stops = np.array([piece.stop for piece in pieces])
    lows = np.array([piece.path.min() for piece in pieces]) - NEAR_BINS
    highs = np.array([piece.path.max() for piece in pieces])
    is_within = (starts[:, None] < stops) & (lows[:, None] <= highs)
    return np.argwhere(np.triu(is_within & is_within.T, 1)).tolist()


def _uncrossed(one: Piece, other: Piece) -> tuple[Piece, Piece]:
    """The two with their later parts exchanged, if there is a frame at which that fits better."""
    frame = _best_swap(one.path, one.first_frame, other.path, other.first_frame)
    if frame < 0:
        return one, other
    heads = [piece.part(0, frame - MEETING_FRAMES) for piece in (one, other)]
    tails = [piece.part(frame + MEETING_FRAMES, piece.stop) for piece in (one, other)]
    swapped = heads[0].then(tails[1]), heads[1].then(tails[0])
    return swapped if all(len(piece.path) for piece in swapped) else (one, other)


def _chained(pieces: list[Piece]) -> list[Piece]:
    """Each, in order of time, goes on the end of the earlier one that it misses least."""
    chains: list[Piece] = []
    open_ends: list[int] = []
    for piece in pieces:
        open_ends = [n for n in open_ends if piece.first_frame - chains[n].stop < LONGEST_HIDDEN]
        links = [link for n in open_ends for link in _links(n, chains[n], piece, pieces)]
        if links:
            best = min(links, key=lambda link: link.miss)
            chains[best.chain] = best.head.then(best.tail)
        else:
            open_ends.append(len(chains))
            chains.append(piece)
    return chains


def _links(number: int, chain: Piece, piece: Piece, pieces: list[Piece]) -> Iterator[Link]:
    """The ways in which a piece may carry on the chain of that number."""
    overlap = chain.stop - piece.first_frame
    if overlap >= LONGEST_GAP or not _are_alike(chain, piece):
        return
    for head, tail in _with_and_without_hooks(chain, piece):
        miss = _miss(head.path, tail.path, tail.first_frame - head.stop + 1)
        if miss < NO_LINK and _is_short_or_hidden(chain, piece, pieces):
            yield Link(number, head, tail, miss)


def _is_short_or_hidden(earlier: Piece, later: Piece, pieces: list[Piece]) -> bool:
    """Of the gap between two pieces. Where another ridge crosses it, a whistle may have gone on."""
    if later.first_frame - earlier.stop < LONGEST_GAP:
        return True
    gap = earlier.then(later).part(earlier.stop, later.first_frame)
    is_open = np.ones(len(gap.path), bool)
    for other in pieces:
        if other.first_frame < gap.stop and other.stop > gap.first_frame:
            over = other.part(gap.first_frame, gap.stop)
            shared = slice(over.first_frame - gap.first_frame, over.stop - gap.first_frame)
            is_open[shared] &= np.abs(over.path - gap.path[shared]) > HIDING_BINS
    return is_open.sum() < LONGEST_GAP // 2


def _with_and_without_hooks(earlier: Piece, later: Piece) -> list[tuple[Piece, Piece]]:
    """A piece that meets a louder whistle may end in a hook along that one's edge."""
    head = earlier.part(0, earlier.stop - HOOK_FRAMES)
    tail = later.part(later.first_frame + HOOK_FRAMES, later.stop)
    is_near = later.first_frame - earlier.stop < HOOK_FRAMES
    return [(earlier, later), (head, tail)] if is_near else [(earlier, later)]


def _are_alike(one: Piece, other: Piece) -> bool:
    return abs(one.evidence / len(one.path) - other.evidence / len(other.path)) < ALIKE


@inner
def _best_swap(one: np.ndarray, one_first: int, other: np.ndarray, other_first: int) -> int:
    """The frame at which an exchange of their later parts gains most, or -1."""
    best = -1
    most = SWAP_GAIN
    first = max(one_first, other_first) - LONGEST_GAP // 2
    stop = min(one_first + len(one), other_first + len(other)) + LONGEST_GAP // 2
    for frame in range(max(first, 0), stop):
        kept = _link(one, one_first, one, one_first, frame)
        kept += _link(other, other_first, other, other_first, frame)
        across = _link(one, one_first, other, other_first, frame)
        back = _link(other, other_first, one, one_first, frame)
        if min(across, back) < NO_LINK and kept - across - back > most:
            best = frame
            most = kept - across - back
    return best


@inner
def _link(
    head: np.ndarray, head_first: int, tail: np.ndarray, tail_first: int, frame: int
) -> float:
    """The miss from one ridge's part before a frame to another's after it."""
    n_head = min(frame - MEETING_FRAMES - head_first, len(head))
    skipped = max(frame + MEETING_FRAMES - tail_first, 0)
    if min(n_head, len(tail) - skipped) <= END_FRAMES:
        return NO_LINK
    apart = tail_first + skipped - (head_first + n_head - 1)
    return min(_miss(head[:n_head], tail[skipped:], apart), WORST_MISS)


@inner
def _miss(first: np.ndarray, second: np.ndarray, apart: int) -> float:
    """How far a path is from carrying on into one ``apart`` frames later; 1 is what is allowed."""
    if apart <= -MOST_OVERLAP or min(len(first), len(second)) <= END_FRAMES:
        return np.inf
    leaving = (first[-1] - first[-1 - END_FRAMES]) / END_FRAMES
    arriving = (second[END_FRAMES] - second[0]) / END_FRAMES
    slope = (leaving + arriving) / 2
    turn = abs(arriving - leaving) / (MOST_TURN + TURN_SHARE * abs(slope))
    allowed = OFF_COURSE_BINS + OFF_COURSE_SHARE * abs(slope) * (abs(apart) + END_FRAMES)
    return max(turn, abs(second[0] - first[-1] - slope * apart) / allowed)
