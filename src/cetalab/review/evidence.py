"""What the page shows of one item: small plots, which the browser draws, and a sound."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import soundfile
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from PIL import Image

STEPS = 500  # across a panel, to which every place is rounded
N_SHADES = 16  # of an image, which then packs two pixels into a byte
PALETTE = colormaps["magma"](np.linspace(0, 1, N_SHADES), bytes=True)[:, :3].tobytes()
PEAK = 0.7  # of full scale, which leaves room for the MP3's overshoot


@dataclass(frozen=True, kw_only=True)
class Line:
    """Without ``x``, its values are spread evenly across the panel. A NaN breaks it."""

    y: ArrayLike
    x: ArrayLike | None = None
    name: str = ""
    colour: str = "#1c2430"
    style: Literal["solid", "dashed", "dots", "bars"] = "solid"


@dataclass(frozen=True, kw_only=True)
class Panel:
    """One plot.

    Attributes
    ----------
    x_range, y_range
        The limits of its axes.
    image
        Levels from 0 to 1 that fill it, with the first row at the bottom.
    is_x_logarithmic
        If so, ``x_range`` and each line's ``x`` are powers of ten.
    """

    title: str
    x_label: str
    y_label: str
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    lines: Sequence[Line] = ()
    image: np.ndarray | None = None
    is_x_logarithmic: bool = False

    def described(self) -> dict[str, Any]:
        """For the page's script, with every place in steps from the lower left corner."""
        return {
            "title": self.title,
            "x": _axis(self.x_label, self.x_range, self.is_x_logarithmic),
            "y": _axis(self.y_label, self.y_range, is_logarithmic=False),
            "lines": [self._line(line) for line in self.lines],
            "image": None if self.image is None else _png(self.image),
        }

    def _line(self, line: Line) -> dict[str, Any]:
        return {
            "name": line.name,
            "colour": line.colour,
            "style": line.style,
            "x": None if line.x is None else _steps(line.x, self.x_range),
            "y": _steps(line.y, self.y_range),
        }


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """``sound`` is from `as_mp3`, and ``caption`` says where it is from and how it was slowed."""

    panels: Sequence[Panel]
    sound: bytes | None = None
    caption: str = ""

    def described(self) -> dict[str, Any]:
        return {
            "panels": [panel.described() for panel in self.panels],
            "sound": self.sound and _address("audio/mpeg", self.sound),
            "caption": self.caption,
        }


def as_mp3(samples: np.ndarray, played_hz: int, *, compression: float = 0.95) -> bytes:
    """Samples at full volume, to be played at that rate. ``compression`` is from 0 to 1."""
    file = io.BytesIO()
    loud = samples * (PEAK / (np.abs(samples).max() or 1))
    options = {"bitrate_mode": "CONSTANT", "compression_level": compression}
    soundfile.write(file, loud, played_hz, format="MP3", **options)
    return file.getvalue()


def _steps(values: ArrayLike, limits: tuple[float, float]) -> list[int | None]:
    low, high = limits
    shares = (np.asarray(values, float) - low) / (high - low)
    steps = np.round(STEPS * shares.clip(0, 1)).tolist()
    return [int(step) if step == step else None for step in steps]


@lru_cache(maxsize=64)  # most items share their axes
def _axis(label: str, limits: tuple[float, float], is_logarithmic: bool) -> dict[str, Any]:
    low, high = limits
    locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=is_logarithmic)
    ticks = np.asarray(locator.tick_values(low, high))
    ticks = ticks[(ticks >= low) & (ticks <= high)].round(9) + 0  # and never -0
    names = [f"{tick:g}" for tick in (10**ticks if is_logarithmic else ticks)]
    return {"label": label, "ticks": list(zip(_steps(ticks, limits), names, strict=True))}


def _png(levels: np.ndarray) -> str:
    shades = np.round(np.nan_to_num(levels[::-1]).clip(0, 1) * (N_SHADES - 1)).astype(np.uint8)
    image = Image.fromarray(shades)
    image.putpalette(PALETTE)
    file = io.BytesIO()
    image.save(file, "PNG")
    return _address("image/png", file.getvalue())


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
