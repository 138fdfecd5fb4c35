"""Where in time and frequency a note is measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cetalab.das.picking.cleaning import checked_band
from cetalab.errors import InputError

VIEWS = ["time", "frequency"]  # what each of the two spectrograms resolves


@dataclass(frozen=True, kw_only=True)
class Features:
    """How a note is cut out and measured. The defaults are the paper's, for the 20 Hz note.

    Attributes
    ----------
    filter_hz, filter_order
        The zero-phase Butterworth band-pass.
    lead_s, length_s
        The signal begins this long before the pick, and lasts this long.
    margin_s
        More strain on each side, in which the filter settles.
    note_hz, note_s
        The band in which the note is sought, and the length that is cut round its strongest cell.
    time_frame_s, frequency_frame_s, overlap
        The frames of the two spectrograms (Table 2 of the paper). Each becomes the nearest power
        of two samples.
    longest_step_s, widest_bin_hz
        Limits on that choice.
    smooth_s
        The length of the filter that smooths the envelope.
    """

    filter_hz: Sequence[float] = (10.0, 30.0)
    filter_order: int = 6
    lead_s: float = 0.5
    length_s: float = 4.0
    margin_s: float = 2.0
    note_hz: Sequence[float] = (16.0, 28.0)
    note_s: float = 1.2
    time_frame_s: float = 0.32
    frequency_frame_s: float = 0.64
    overlap: float = 0.85
    longest_step_s: float = 0.1
    widest_bin_hz: float = 5.0
    smooth_s: float = 0.21

    def __post_init__(self) -> None:
        for name in ("filter_hz", "note_hz"):
            object.__setattr__(self, name, checked_band(getattr(self, name), name))
        parts_s = [self.note_s, self.time_frame_s, self.frequency_frame_s, self.smooth_s]
        if not (min(parts_s) > 0 and max(parts_s) <= self.length_s):
            raise InputError("note_s, smooth_s and both frames must last from 0 to length_s.")
        if not 0 <= self.overlap < 1:
            raise InputError(f"overlap must be from 0 to below 1, not {self.overlap}.")

    @property
    def before_s(self) -> float:
        """How much strain is needed before a pick."""
        return self.lead_s + self.margin_s

    @property
    def after_s(self) -> float:
        return self.length_s - self.lead_s + self.margin_s

    def hop(self, fft_length: int) -> int:
        """The samples from one frame to the next."""
        return fft_length - int(self.overlap * fft_length)

    def fft_length(self, rate_hz: float, view: str) -> int:
        """The power of two whose step, bin and lowest frequency are nearest those of the frame.

        Examples
        --------
        >>> Features().fft_length(100, "time"), Features().fft_length(125, "frequency")
        (32, 64)
        """
        lengths = 2 ** np.arange(3, 24)
        frame_s = lengths / rate_hz
        wanted_s = self.time_frame_s if view == "time" else self.frequency_frame_s
        step_s = frame_s * (1 - self.overlap)
        is_allowed = (step_s < self.longest_step_s) & (1 / frame_s < self.widest_bin_hz)
        if not is_allowed.any():
            raise InputError("No frame fits both longest_step_s and widest_bin_hz. Raise one.")
        misfit = np.abs(frame_s / wanted_s - 1) + 2 * np.abs(wanted_s / frame_s - 1)
        return int(lengths[np.where(is_allowed, misfit, np.inf).argmin()])


FEATURES = Features()
