"""The SVM's compiled loops, which work out its kernel many values at a time.

scikit-learn's ``SVC`` does so one by one, and keeps hundreds of megabytes of them.
"""

from typing import Any

import numpy as np

from cetalab.compute.compilation import compiled, step
from cetalab.compute.lanes import load, repeated, store

LOG2_E = 1 / np.log(2)
TOLERANCE = 1e-4  # a tenth of SVC's
STEPS_AT_ONCE = 500  # after which the rows that cannot move are set aside
WIDTH = 32  # rows whose distances are summed at once
LEAST_CURVATURE = np.float32(1e-12)  # for two rows that are the same
PLACE = 2**32 - 1

f32 = np.float32
# Fast arithmetic lets a sum be taken in vector lanes.
in_lanes = compiled(error_model="numpy", _nrt=False, fastmath={"reassoc", "contract", "nsz"})


def solve(
    x: np.ndarray, codes: np.ndarray, weights: np.ndarray, gamma: float
) -> tuple[np.ndarray, float]:
    """Each row's coefficient, and the intercept, where ``weights`` are the rows' values of C.

    This is sequential minimal optimisation. A row's *residual* is its class, as -1 or 1, less the
    machine's sum without the intercept. At the optimum, no row whose coefficient can rise has a
    larger one than a row whose coefficient can fall.
    """
    scaled = (x - x.mean(axis=0)) * np.sqrt(gamma * LOG2_E)
    signs = 2.0 * codes - 1
    lows = np.minimum(signs * weights, 0)
    highs = np.maximum(signs * weights, 0)
    coefficients = np.zeros(len(x))
    residuals = signs.copy()
    everyone = in_blocks(scaled, WIDTH)
    kernels = np.empty((2, WIDTH * len(everyone)), f32)

    def violation(rows: np.ndarray) -> tuple[float, float, np.ndarray]:
        """The top and bottom of the residuals that are out of order, and the rows between."""
        own = residuals[rows]
        can_rise = coefficients[rows] < highs[rows]
        can_fall = coefficients[rows] > lows[rows]
        top = own[can_rise].max(initial=-np.inf)
        bottom = own[can_fall].min(initial=np.inf)
        return top, bottom, rows[can_rise & (own >= bottom) | can_fall & (own <= top)]

    while True:
        top, bottom, active = violation(np.arange(len(x)))
        if top - bottom < TOLERANCE:
            return coefficients, float(top + bottom) / 2
        before = coefficients.copy()
        stale = residuals.copy()
        enough = max((top - bottom) / 100, TOLERANCE / 2)
        while top - bottom >= enough:
            state = np.stack([each[active] for each in (coefficients, residuals, lows, highs)])
            _optimise(in_blocks(scaled[active], WIDTH), state, kernels, enough / 2)
            coefficients[active], residuals[active] = state[:2]
            top, bottom, active = violation(active)
        _catch_up(everyone, coefficients - before, stale, kernels[0])
        residuals[:] = stale


def in_blocks(x: np.ndarray, n_rows: int) -> np.ndarray:
    """(block, column, row in the block), filled up with zeros."""
    padded = np.pad(x.astype(f32), [(0, -len(x) % n_rows), (0, 0)])
    return padded.reshape(-1, n_rows, x.shape[1]).transpose(0, 2, 1).copy()


@step
def _power_of_two(exponent: np.float32) -> np.float32:
    exponent = max(exponent, f32(-60))
    whole = np.rint(exponent)
    r = exponent - whole
    # A minimax polynomial for 2 ** r from -0.5 to 0.5, good to single precision.
    power = f32(1.3276471e-3) * r + f32(9.6755413e-3)
    power = ((power * r + f32(5.5507133e-2)) * r + f32(0.24022120)) * r + f32(0.69314697)
    scale = np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)
    return scale * (power * r + f32(1.0000001))


@step
def _ranked(value: np.float32, place: int) -> Any:
    """One whole number that orders as a positive value does, and keeps its place."""
    return np.int64(f32(value).view(np.int32)) << 32 | place


@in_lanes
def _kernel_row(blocks: np.ndarray, row: int, kernel: np.ndarray) -> None:
    own = blocks[row // WIDTH, :, row % WIDTH]
    for block in range(len(blocks)):
        exponents = repeated(f32(0), WIDTH)
        for column in range(len(own)):
            apart = load(blocks, (block * len(own) + column) * WIDTH, WIDTH) - own[column]
            exponents = exponents - apart * apart
        store(kernel, block * WIDTH, exponents)
    for i in range(len(blocks) * WIDTH):
        kernel[i] = _power_of_two(kernel[i])


@in_lanes
def _catch_up(
    blocks: np.ndarray, changes: np.ndarray, residuals: np.ndarray, kernel: np.ndarray
) -> None:
    for row in range(len(changes)):
        change = changes[row]
        if change:
            _kernel_row(blocks, row, kernel)
            for i in range(len(residuals)):
                residuals[i] -= change * kernel[i]


@in_lanes
def _optimise(blocks: np.ndarray, state: np.ndarray, kernels: np.ndarray, enough: float) -> None:
    """Move weight between two rows at a time: the worst, and the one that gains most with it."""
    coefficients = state[0]
    residuals = state[1]
    lows = state[2]
    highs = state[3]
    rising = kernels[0]
    falling = kernels[1]
    for _ in range(STEPS_AT_ONCE):
        worst = -1
        bottom = _lowest(residuals, coefficients, lows)
        for i in range(len(residuals)):
            excess = residuals[i] - bottom if coefficients[i] < highs[i] else -1.0
            worst = max(worst, _ranked(excess, i))
        up = worst & PLACE
        if worst < 0 or residuals[up] - bottom < enough:
            return
        top = residuals[up]
        _kernel_row(blocks, up, rising)
        best = -1
        for i in range(len(residuals)):
            gap = f32(top - residuals[i])
            gain = gap * abs(gap) / max(f32(1) - rising[i], LEAST_CURVATURE)
            best = max(best, _ranked(gain if coefficients[i] > lows[i] else f32(-1), i))
        down = best & PLACE
        _kernel_row(blocks, down, falling)

        room_up = highs[up] - coefficients[up]
        room_down = coefficients[down] - lows[down]
        curvature = 2 * max(1 - rising[down], LEAST_CURVATURE)
        moved = min((top - residuals[down]) / curvature, min(room_up, room_down))
        coefficients[up] = highs[up] if moved == room_up else coefficients[up] + moved
        coefficients[down] = lows[down] if moved == room_down else coefficients[down] - moved
        for i in range(len(residuals)):
            residuals[i] -= moved * (np.float64(rising[i]) - falling[i])


@step
def _lowest(residuals: np.ndarray, coefficients: np.ndarray, lows: np.ndarray) -> float:
    """Of the rows whose coefficient can fall. Whole numbers compare in lanes, as floats do not."""
    lowest = np.int64(2**63 - 1)
    for i in range(len(residuals)):
        bits = np.float64(residuals[i] if coefficients[i] > lows[i] else np.inf).view(np.int64)
        lowest = min(lowest, bits ^ (bits >> 63 & 2**63 - 1))
    return np.int64(lowest ^ (lowest >> 63 & 2**63 - 1)).view(np.float64)


@in_lanes
def sum_powers(exponents: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """sums = 2 ** exponents @ weights, in one pass; numpy's takes three, and a slower power."""
    for i in range(len(exponents)):
        row = exponents[i]
        total = f32(0)
        for j in range(len(weights)):
            total += weights[j] * _power_of_two(row[j])
        sums[i] = total
