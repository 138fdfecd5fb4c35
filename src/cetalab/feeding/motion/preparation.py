"""Every step in order: from a tag as read to the variables that classifiers and budgets use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xarray as xr

from cetalab.feeding.extras.sensor_limits import screen
from cetalab.feeding.extras.zero_offset import ZeroOffset, correct_offset
from cetalab.feeding.motion.daylight import add_daylight
from cetalab.feeding.motion.dives import Dives, add_dives
from cetalab.feeding.motion.effort import Effort, add_effort
from cetalab.feeding.motion.fluking import Fluking, add_fluking
from cetalab.feeding.motion.orientation import Posture, add_posture
from cetalab.feeding.motion.resampling import resample
from cetalab.feeding.motion.speed import Jiggle, add_speed
from cetalab.feeding.tags import FORMAT_VERSION, VECTORS, is_prepared, settings_of

# The parameters of prepare_tags under the paper's method: by its text, or else by its code.
PAPERS_PREPARATION = {
    "daylight": "clock",
    "zero_offset": False,
    "bottom_fraction": 0.8,
    "late_dive_ends": True,
    "scale_fluking_ends": False,
}


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """The settings of every step of `prepare`.

    Attributes
    ----------
    rate_hz
        Of `resample`.
    zero_offset, posture, effort, fluking, jiggle, dives
        A `ZeroOffset`, `Posture`, `Effort`, `Fluking`, `Jiggle` and `Dives`.
    daylight
        "sun", which needs a position, or "clock" for the paper's fixed hours.
    species
        Of a tag that has none yet. A saved model gives its own.
    """

    rate_hz: float = 10
    zero_offset: ZeroOffset = field(default_factory=ZeroOffset)
    posture: Posture = field(default_factory=Posture)
    effort: Effort = field(default_factory=Effort)
    fluking: Fluking = field(default_factory=Fluking)
    jiggle: Jiggle = field(default_factory=Jiggle)
    daylight: str = "sun"
    dives: Dives = field(default_factory=Dives)
    species: str | None = None

    def changed(
        self,
        *,
        band_hz: Sequence[float] | None = None,
        daylight: str | None = None,
        bottom_fraction: float | None = None,
        zero_offset: bool | None = None,
        assume_surface: bool | None = None,
    ) -> Preparation:
        """These settings with the commonest ones replaced; see `prepare`."""
        return replace(
            _but(self, daylight=daylight),
            fluking=_but(self.fluking, band_hz=band_hz),
            dives=_but(self.dives, bottom_fraction=bottom_fraction),
            zero_offset=_but(self.zero_offset, enabled=zero_offset, assume_surface=assume_surface),
        )


def preparation_from(parameters: Mapping[str, Any]) -> Preparation:
    """The settings that go with parameters of ``prepare_tags``; absent ones keep their defaults.

    Examples
    --------
    >>> preparation_from(PAPERS_PREPARATION).dives.late_ends
    True
    """
    settings = Preparation(
        fluking=_but(Fluking(), scale_ends=parameters.get("scale_fluking_ends")),
        dives=_but(Dives(), late_ends=parameters.get("late_dive_ends")),
    )
    return settings.changed(
        band_hz=parameters.get("fluking_band_hz"),
        daylight=parameters.get("daylight"),
        bottom_fraction=parameters.get("bottom_fraction"),
        zero_offset=parameters.get("zero_offset"),
        assume_surface=parameters.get("assume_surface"),
    )


def is_prepared_as_paper(tag: xr.Dataset) -> bool:
    """Whether it has `PAPERS_PREPARATION`. Any fluking band will do, since theirs are unknown."""
    papers = preparation_from(PAPERS_PREPARATION)
    return (
        tag.attrs.get("daylight_by") == papers.daylight
        and not settings_of(tag, ZeroOffset).enabled
        and settings_of(tag, Dives) == papers.dives
        and ("fluking_rate" not in tag or settings_of(tag, Fluking) == papers.fluking)
    )


def prepare(
    tag: xr.Dataset,
    settings: Preparation | None = None,
    *,
    band_hz: Sequence[float] | None = None,
    daylight: str | None = None,
    bottom_fraction: float | None = None,
    zero_offset: bool | None = None,
    assume_surface: bool | None = None,
) -> xr.Dataset:
    """Add every variable that the tag's sensors allow, at 10 Hz.

    This is `screen`, `resample`, `correct_offset`, `add_posture`, `add_effort`, `add_fluking`,
    `add_speed`, `add_daylight`, `add_dives` and `mark_prepared`, in that order.
    ``attrs["notes"]`` says what was changed or could not be done.

    Parameters
    ----------
    settings
        A `Preparation`. Each of the other options replaces one of its values.
    band_hz
        The fluking band, in place of the one about the peak of the tag's own spectrum.
    daylight
        "sun", which needs a position, or "clock" for the paper's fixed hours.
    bottom_fraction
        Of a dive's depth, below which is its bottom phase.
    zero_offset
        Whether to correct the offset and drift of the pressure sensor.
    assume_surface
        Where the record cannot tell an offset from a whale that stays down, take it for an offset.
    """
    settings = (settings or Preparation()).changed(
        band_hz=band_hz,
        daylight=daylight,
        bottom_fraction=bottom_fraction,
        zero_offset=zero_offset,
        assume_surface=assume_surface,
    )
    if is_prepared(tag):
        tag = tag.assign_attrs(notes="")
    if settings.species and "species" not in tag.attrs:
        tag = tag.assign_attrs(species=settings.species)
    recorded = screen(tag)
    tag = resample(recorded, rate_hz=settings.rate_hz)
    tag = correct_offset(tag, settings.zero_offset)
    tag = add_posture(tag, settings.posture)
    tag = add_effort(tag, settings.effort)
    tag = add_fluking(tag, settings.fluking)
    tag = add_speed(tag, recorded, settings.jiggle)
    tag = add_daylight(tag, by=settings.daylight)
    tag = add_dives(tag, settings.dives)
    return mark_prepared(tag)


def mark_prepared(tag: xr.Dataset) -> xr.Dataset:
    """The last step, after which a model will take the tag.

    It is left in single precision, without empty variables or vectors that are not on the whale's
    axes.
    """
    if "acc_g" in tag and tag.frame != "whale":
        tag = tag.drop_vars(VECTORS, errors="ignore")
    variables = {name: tag.variables[name] for name in tag}
    series = {
        name: variable.astype(np.float32)
        for name, variable in variables.items()
        if "time" in variable.dims and variable.dtype == float
    }
    empty = [name for name, variable in series.items() if np.isnan(variable.values).all()]
    return tag.assign(series).drop_vars(empty).assign_attrs(cetalab_format=FORMAT_VERSION)


def _but[Settings: (Preparation, Fluking, Dives, ZeroOffset)](
    settings: Settings, **values: Any
) -> Settings:
    """With those values that are not None."""
    return replace(settings, **{name: values[name] for name in values if values[name] is not None})
