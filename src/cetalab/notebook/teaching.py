"""For reading a notebook live: sounds to play, sliders to drag, and files for exercises."""

import atexit
import base64
import os
import tempfile
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import numpy as np
import soundfile
from IPython.display import Image, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cetalab.plotting import images
from cetalab.review import as_mp3

PLAYED_HZ = 22_050  # which every browser plays
KINDS = {"simulated": "Simulated sound", "own": "Your own sound", "published": "Published sound"}


def shifted(sound: np.ndarray, rate_hz: float, *, speed: float) -> np.ndarray:
    """The sound for a player at 22,050 Hz, with every frequency multiplied by ``speed``."""
    from scipy.signal import resample_poly  # slow to import, and not every notebook plays

    ratio = Fraction(PLAYED_HZ / (rate_hz * speed)).limit_denominator(200)
    return resample_poly(sound - np.mean(sound), ratio.numerator, ratio.denominator)


def play(sound: np.ndarray, rate_hz: float, *, speed: float = 1, kind: str = "own") -> None:
    """Show a player. The sound is saved in the notebook, with its ``kind`` of data."""
    mp3 = as_mp3(shifted(sound, rate_hz, speed=speed), PLAYED_HZ, compression=0.6)
    pace = f", {speed:g} times faster" if speed > 1 else f", {1 / speed:g} times slower"
    label = KINDS[kind] if speed == 1 else KINDS[kind] + pace
    source = f"data:audio/mpeg;base64,{base64.b64encode(mp3).decode()}"
    page = f'<p>{label}</p><audio controls src="{source}" aria-label="{label}"></audio>'
    display({"text/html": page, "text/plain": label}, metadata={"sound": kind}, raw=True)


def slider(draw: Callable[..., Figure | Axes], **ranges: tuple[int, int, int]) -> None:
    """Draw again as each named argument is dragged; give its start, lowest and highest value."""
    import ipywidgets  # slow to import, and a batch run needs none

    def show(**values: int) -> None:
        figure = images.closed(draw(**values))
        display(Image(images.draw(figure, "simulated").for_screen))

    sliders = {
        name: ipywidgets.IntSlider(
            *values, continuous_update=False, style={"description_width": "initial"}
        )
        for name, values in ranges.items()
    }
    ipywidgets.interact(show, **sliders)


def as_file(sound: np.ndarray, rate_hz: int) -> Path:
    """A WAV file that lasts until Python exits."""
    handle, name = tempfile.mkstemp(".wav", "cetalab-")
    os.close(handle)
    soundfile.write(name, sound, rate_hz, "FLOAT")
    atexit.register(Path(name).unlink, missing_ok=True)
    return Path(name)
