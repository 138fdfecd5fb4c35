"""From the tag's frame to the whale's, and from there to pitch, roll and heading."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.spatial.transform import Rotation, Slerp

from cetalab.errors import InputError
from cetalab.feeding.motion import filters
from cetalab.feeding.tags import (
    noted,
    slip_periods,
    slip_rows,
    table_of,
    with_series,
    with_settings,
    with_table,
)

TURNED = ["acc_g", "gyro_rad_s", "mag_ut"]


@dataclass(frozen=True, kw_only=True)
class Posture:
    """Which samples show how a tag sits on its whale.

    Attributes
    ----------
    level_above_m
        Above this, a whale that is neither sinking nor rising is level on average.
    steep_m_s
        A whale whose depth changes faster than this points the way that it is going.
    """

    level_above_m: float = 1.5
    steep_m_s: float = 0.3


def add_posture(tag: xr.Dataset, settings: Posture | None = None) -> xr.Dataset:
    """Turn the tag to the whale's frame, and add the ``pitch``, ``roll`` and ``heading`` it lacks.

    With gravity (x, y, z) on axes forward, right and down, pitch = atan2(x, hypot(y, z)) and
    roll = atan2(−y, −z), as in the CATS toolbox. Heading is from the magnetic field, once that is
    levelled by both. A tag that is in the whale's frame already is not turned again.

    Parameters
    ----------
    settings
        A `Posture`, for `to_whale_frame`.
    """
    if "acc_g" not in tag:
        return tag
    if tag.frame == "unknown":
        return noted(tag, "Its axes are unknown, so it gets no angles: set axes.")
    if tag.frame == "tag":
        try:
            tag = to_whale_frame(tag, settings)
        except InputError as error:
            return noted(tag, str(error))
    pitch, roll = pitch_and_roll(tag["acc_g"].to_numpy())
    angles = {"pitch": pitch, "roll": roll}
    if "mag_ut" in tag:
        angles["heading"] = heading(tag["mag_ut"].to_numpy(), pitch, roll, tag.declination)
    for name in angles.keys() & tag.keys():
        stored = tag[name].to_numpy()
        angles[name] = np.where(np.isnan(stored), angles[name], stored)
    return with_series(tag, **angles)


def to_whale_frame(tag: xr.Dataset, settings: Posture | None = None) -> xr.Dataset:
    """Turn a tag's vectors to the whale's axes, keeping what it felt as ``tag_acc_g``.

    The tag's orientation between every two slips is the file's, if it has them. Otherwise its pitch
    and roll are those that make gravity (0, 0, −1) at the surface, and its yaw the one that makes a
    descent point forward.

    Parameters
    ----------
    settings
        A `Posture`.
    """
    settings = settings or Posture()
    acc = tag["acc_g"].to_numpy()
    known = table_of(tag, "orientation").to_numpy()
    if not len(known):
        depth_m = tag["depth_m"].to_numpy()
        found = [
            estimate_orientation(acc[rows], depth_m[rows], tag.rate_hz, settings)
            for rows in slip_periods(tag)
        ]
        known = np.array(found)
        tag = with_settings(tag, settings)
    turn = rotations(known, slip_rows(tag), len(acc))
    turned = {"tag_acc_g": (tag["acc_g"].dims, acc)}
    for name in TURNED:
        if name in tag:
            turned[name] = tag[name].dims, turn.apply(np.array(tag[name], float))
    tag = tag.drop_vars(["pitch", "roll", "heading"], errors="ignore").assign(turned)
    return with_table(tag, "orientation", known).assign_attrs(frame="whale")


def pitch_and_roll(acc: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From gravity on axes forward, right and down.

    Examples
    --------
    >>> np.degrees(pitch_and_roll(np.array([0.5, 0, -(0.75**0.5)]))).round().tolist()
    [30.0, -0.0]
    """
    x, y, z = np.moveaxis(acc, -1, 0)
    return np.arctan2(x, np.hypot(y, z)), np.arctan2(-y, -z)


def heading(
    mag: np.ndarray, pitch: np.ndarray, roll: np.ndarray, declination: float = 0
) -> np.ndarray:
    """Clockwise from north, from -pi to pi. It is ill-defined when the whale is near vertical."""
    x, y, z = mag.T
    sin_roll = np.sin(roll)
    cos_roll = np.cos(roll)
    forward = x * np.cos(pitch) + (y * sin_roll + z * cos_roll) * np.sin(pitch)
    right = y * cos_roll - z * sin_roll
    return (np.arctan2(-right, forward) + declination + np.pi) % (2 * np.pi) - np.pi


def tag_rotation(orientation: np.ndarray) -> Rotation:
    """What turns a tag's vectors into the whale's, for rows of its pitch, roll and yaw."""
    # This is ``from_euler("xyz", [roll, pitch, yaw])``, which is slow for many rows.
    halves = np.asarray(orientation, float).T / 2
    sin_pitch, sin_roll, sin_yaw = np.sin(halves)
    cos_pitch, cos_roll, cos_yaw = np.cos(halves)
    quaternion = [
        sin_roll * cos_pitch * cos_yaw - cos_roll * sin_pitch * sin_yaw,
        cos_roll * sin_pitch * cos_yaw + sin_roll * cos_pitch * sin_yaw,
        cos_roll * cos_pitch * sin_yaw - sin_roll * sin_pitch * cos_yaw,
        cos_roll * cos_pitch * cos_yaw + sin_roll * sin_pitch * sin_yaw,
    ]
    return Rotation.from_quat(np.stack(quaternion, axis=-1))


def rotations(orientations: np.ndarray, slips: np.ndarray, n_rows: int) -> Rotation:
    """Each row's `tag_rotation`, turning evenly from a slip's first row to its last."""
    if len(orientations) != len(slips) + 1:
        raise InputError(
            f"{len(slips)} slips need {len(slips) + 1} orientations, not {len(orientations)}."
        )
    # Slerp needs rising knots, even for a slip that takes no time.
    edges = np.reshape(slips, (-1, 2)) + np.array([-1e-9, 0])
    knots = np.concatenate([[-1], edges.ravel(), [n_rows]])
    return Slerp(knots, tag_rotation(np.repeat(orientations, 2, axis=0)))(np.arange(n_rows))


def estimate_orientation(
    acc: np.ndarray, depth_m: np.ndarray, rate_hz: float, settings: Posture
) -> np.ndarray:
    """The tag's pitch, roll and yaw on the whale, over a period without slips.

    A whale is level on average at the surface, and neither rolls nor yaws as it dives and rises.
    """
    unit = acc / np.linalg.norm(acc, axis=1, keepdims=True)
    sinking = np.gradient(filters.moving_mean(depth_m, round(4 * rate_hz))) * rate_hz
    is_known = np.isfinite(unit).all(axis=1)
    level = (
        is_known & (depth_m < settings.level_above_m) & (np.abs(sinking) < settings.steep_m_s / 2)
    )
    steep = is_known & (np.abs(sinking) > settings.steep_m_s)
    if min(level.sum(), steep.sum()) < 3 * rate_hz:
        raise InputError(
            "The tag's orientation on the whale needs a surfacing and a dive between every two "
            "slips."
        )
    pitch, roll = pitch_and_roll(unit[level].mean(axis=0))
    x, y, _ = tag_rotation(np.array([pitch, roll, 0])).apply(np.sign(sinking[steep]) @ unit[steep])
    return np.array([pitch, roll, np.arctan2(y, -x)])
