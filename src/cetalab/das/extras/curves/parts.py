"""Which curves are parts of one note, and which hold parts of two.

A real note drifts off its curve, at a bend or far out. The tail that is left becomes a curve of its
own, or the false second arm of a note that crosses there. And abeam of a far whale the cable is
deaf for kilometres, which leaves each arm of its note as a curve.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from cetalab.das.extras.curves.kernels import SCATTER_S, SPEED_M_S, SPEED_SD
from cetalab.das.extras.curves.search import MARGIN_M, Curves
from cetalab.das.extras.curves.stretches import Stretches

FLAT_S = 0.25  # an arm rises by more than this
SCRAP_S = 2.4  # a curve that rises by less says little of where it would go on
WIDE_S = 4.0  # one that rises by more has had room to drift off its note
ALONG_SHARE = 0.7  # of its cells, with which a curve lies along another
FEWEST_CELLS = 3  # that show which way an arm runs
REACH_M = 3000  # from the end of one part to the start of the next
FAR_M = 6000  # of silence, across which two parts need more than one curve through both
DEAF_COSINE = 0.8  # of the angle to the fibre, below which it may hear nothing
WORST_FIT = 1.3  # of an arm to the curve that joins it to another, in scatters of its cells


class Part(NamedTuple):
    """A curve with its cells."""

    time_s: np.ndarray  # at each stretch of cable
    heard: slice  # the stretches of its best part
    cell_s: np.ndarray
    cell_at: np.ndarray
    is_repeat: bool

    @property
    def first(self) -> int:
        """The stretch that hears it first."""
        return self.heard.start + int(self.time_s[self.heard].argmin())

    @property
    def rise_s(self) -> float:
        return float(np.ptp(self.time_s[self.heard]))

    @property
    def outward(self) -> int:
        """The way along the cable, 1 or -1, in which its longer arm runs."""
        return 1 if self.time_s[self.end(1)] >= self.time_s[self.end(-1)] else -1

    @property
    def is_lone_arm(self) -> bool:
        return not has_two_arms(self.time_s[self.heard])

    def end(self, outward: int) -> int:
        """The last stretch that hears it, going that way."""
        return self.heard.stop - 1 if outward > 0 else self.heard.start


def has_two_arms(time_s: np.ndarray) -> bool:
    return bool(min(time_s[0], time_s[-1]) > time_s.min() + FLAT_S)


def unspliced(
    part: Part, others: Sequence[Part], stretches: Stretches, settings: Curves
) -> list[Part]:
    """The part or, if its two arms are not of one note, each arm on its own."""
    if part.is_lone_arm:
        return [part]
    arms = {}
    for outward in (-1, 1):
        is_on_arm = outward * (part.cell_at - part.first) > 0
        if len(np.unique(part.cell_at[is_on_arm])) >= FEWEST_CELLS:
            arms[outward] = _arm(part, is_on_arm, outward, stretches)
    # A singer's pattern vouches for a repeat, unless it crosses the end of a wide note.
    rivals = [other for other in others if other.rise_s > WIDE_S or not part.is_repeat]
    is_spliced = False
    for outward, arm in arms.items():
        is_spliced |= any(_runs_on(rival, arm, stretches, settings) for rival in rivals)
        if not part.is_repeat:
            is_spliced |= outward * np.polyfit(arm.cell_at, arm.cell_s, 1)[0] < 0
    if len(arms) == 2 and arms[1].heard.start - arms[-1].heard.stop > stretches.count(FAR_M):
        is_spliced |= not _face_each_other(arms[-1], arms[1], stretches, settings)
    return list(arms.values()) if is_spliced else [part]


def _arm(part: Part, is_on_arm: np.ndarray, outward: int, stretches: Stretches) -> Part:
    """One arm, whose curve runs straight on where the other arm was."""
    cell_at = part.cell_at[is_on_arm]
    heard = slice(cell_at.min(), cell_at.max() + 1)
    arm = Part(part.time_s, heard, part.cell_s[is_on_arm], cell_at, is_repeat=False)
    inner = arm.end(-outward)
    further = np.clip(inner + outward * stretches.count(REACH_M), heard.start, heard.stop - 1)
    slope_s = (part.time_s[further] - part.time_s[inner]) / (further - inner)
    from_inner = np.arange(len(part.time_s)) - inner
    straight_s = part.time_s[inner] + slope_s * from_inner
    return arm._replace(time_s=np.where(outward * from_inner < 0, straight_s, part.time_s))


def belongs_to(part: Part, parent: Part, stretches: Stretches, settings: Curves) -> bool:
    """Whether ``part`` is more of ``parent``, or its echo."""
    if _face_each_other(part, parent, stretches, settings):
        return True
    apexes_apart = abs(part.time_s.argmin() - parent.time_s.argmin())
    if part.is_repeat and apexes_apart > stretches.count(MARGIN_M):
        return False
    if _runs_on(part, parent, stretches, settings):
        # Beyond a crossing, an arm can be found before the apex that it comes from.
        off_s = np.abs(parent.cell_s - part.time_s[parent.cell_at])
        if part.is_lone_arm or np.mean(off_s < settings.tolerance_s) >= ALONG_SHARE:
            return True
    is_along = _lies_along(part, parent, stretches, settings)
    return is_along or _runs_on(parent, part, stretches, settings)


def _lies_along(part: Part, parent: Part, stretches: Stretches, settings: Curves) -> bool:
    late_s = part.cell_s - parent.time_s[part.cell_at]
    outside = np.maximum(parent.end(-1) - part.cell_at, part.cell_at - parent.end(1))
    is_heard_before = (outside <= 0) & settings.covers(-late_s)  # so the parent is its echo
    is_covered = settings.covers(late_s) | is_heard_before
    if parent.rise_s < SCRAP_S:
        is_covered &= outside < stretches.count(FAR_M)
    return bool(is_covered.mean() >= ALONG_SHARE)


def _runs_on(parent: Part, part: Part, stretches: Stretches, settings: Curves) -> bool:
    """Whether ``part`` is an arm that begins where one of ``parent`` ends, as after a bend."""
    first = part.first
    end = parent.end(part.outward)
    is_one_arm = abs(first - part.end(-part.outward)) < FEWEST_CELLS
    is_rising = parent.time_s[end] > parent.time_s[parent.first] + settings.echo_s
    is_near = abs(first - end) <= stretches.count(REACH_M)
    is_on_time = abs(part.time_s[first] - parent.time_s[first]) < settings.echo_s
    is_beyond = part.outward * (part.end(part.outward) - end) > 0
    return bool(is_one_arm and is_rising and is_near and is_on_time and is_beyond)


def _face_each_other(one: Part, other: Part, stretches: Stretches, settings: Curves) -> bool:
    """Whether two lone arms come from one place, abeam of the silent cable between them."""
    near, far = sorted([one, other], key=lambda part: part.heard.start)
    ends = [near.end(1), far.end(-1)]
    n_silent = ends[1] - ends[0]
    n_heard = far.end(1) - near.end(-1) - n_silent
    if not (0 < n_silent <= n_heard and near.outward < 0 < far.outward):
        return False
    # Both fall silent at about the same angle, and so at about the same time.
    apart_s = abs(far.time_s[ends[1]] - near.time_s[ends[0]])
    if apart_s > n_silent * stretches.width_m / SPEED_M_S / 2:
        return False
    if not all(arm.is_lone_arm and arm.rise_s >= settings.lone_arm_s for arm in (near, far)):
        return False

    inner = stretches.route[:2, ends].T
    direction = stretches.route[3:, ends].T
    east, north = inner[1] - inner[0]
    for side in (-0.5, 0.5):
        start = inner.mean(axis=0) + side * np.array([-north, east])
        place, misfit = _place_of_both(near, far, start, stretches)
        rays = inner - place
        cosines = np.abs((rays * direction).sum(axis=1)) / np.hypot(*rays.T)
        if misfit < WORST_FIT and cosines.min() < DEAF_COSINE:
            return True
    return False


def _place_of_both(
    near: Part, far: Part, start: np.ndarray, stretches: Stretches
) -> tuple[np.ndarray, float]:
    """The place that fits both arms best, and the r.m.s. misfit of the worse, in scatters."""
    cell_s = np.concatenate([near.cell_s, far.cell_s])
    where = stretches.route[:3, np.concatenate([near.cell_at, far.cell_at])].T

    def misfits(guess: np.ndarray) -> np.ndarray:
        x_m, y_m, slowness = guess
        late_s = cell_s - slowness * np.linalg.norm(where - [x_m, y_m, 0], axis=1) / SPEED_M_S
        return np.append((late_s - late_s.mean()) / SCATTER_S, (slowness - 1) / SPEED_SD)

    fit = least_squares(misfits, [*start, 1], x_scale=[1000, 1000, SPEED_SD])
    of_each = np.split(fit.fun[:-1], [len(near.cell_s)])
    return fit.x[:2], max(float(np.sqrt(np.mean(each**2))) for each in of_each)
