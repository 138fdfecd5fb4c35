"""Places as the fit sees them: so far along the cable, and so far off it to one side."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from cetalab.das.io.cable import Route

CHORD_M = 500  # each way along the cable, over which its direction is taken
N_POINTS = 400  # at which a stretch of cable is looked at


class Abeam(NamedTuple):
    """A place, by its distance from a point of the cable in a direction square to it."""

    foot: np.ndarray
    outward: np.ndarray
    off_m: float

    @property
    def along(self) -> np.ndarray:
        return np.array([-self.outward[1], self.outward[0]])

    @property
    def place(self) -> np.ndarray:
        return self.foot + self.off_m * self.outward


class Stretch:
    """The cable from a note's nearest pick to its farthest."""

    def __init__(self, route: Route, distance_m: np.ndarray) -> None:
        self.along_m = np.linspace(distance_m.min(), distance_m.max(), N_POINTS)
        x_m, y_m, _ = route.at(self.along_m).T
        self.points = x_m + 1j * y_m

    def beside(self, place: np.ndarray) -> tuple[float, float]:
        """The distance along the fibre that is nearest a place, and how far to its left that is."""
        nearest_m = float(self.along_m[np.abs(self.points - complex(*place)).argmin()])
        left = self.abeam(nearest_m, 1)
        return nearest_m, float((place - left.foot) @ left.outward)

    def abeam(self, distance_m: float, left_m: float) -> Abeam:
        """The place so far to the left of the cable, or to the right if that is negative."""
        at_m = [distance_m - CHORD_M, distance_m, distance_m + CHORD_M]
        behind, foot, ahead = np.interp(at_m, self.along_m, self.points).tolist()
        angle = cmath.phase(ahead - behind) + math.copysign(math.pi / 2, left_m)
        outward = np.array([math.cos(angle), math.sin(angle)])
        return Abeam(np.array([foot.real, foot.imag]), outward, abs(left_m))
