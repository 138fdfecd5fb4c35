"""The call that is sought, as a band and a duration, and every step's settings for it.

The paper's settings suit a note of one second at 20 Hz. For another call, frequencies follow its
band and times follow its duration. Those rules are ours.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cetalab.das.extras.curves.search import CURVES, Curves
from cetalab.das.extras.fit.priors import PRIORS, Priors
from cetalab.das.extras.long_sounds import LONG_SOUNDS, LongSounds, Spans
from cetalab.das.extras.short_sounds import SHORT_SOUNDS, ShortSounds
from cetalab.das.extras.singers import TRACKING, Tracking
from cetalab.das.notes.accuracy import MATCHING, Matching
from cetalab.das.notes.description import NO_TYPES, NOTE_TYPES, NoteTypes
from cetalab.das.notes.feature_settings import FEATURES, Features
from cetalab.das.notes.songs import SONGS, Songs
from cetalab.das.picking.cleaning import PREFILTER, Prefilter, checked_band
from cetalab.das.picking.kvp import MORLET, RICKER, Kvp
from cetalab.das.picking.rules import BAND_RULE, BandRule
from cetalab.errors import InputError, listing

STEEP_HZ_S = 5.0  # a gentler slope is measured too roughly to time a call by
INSIDE_EDGE = 1.1  # the ratio of a band's edge to the outermost wavelet, about that wavelet's width
LEAST_HZ_TIMES_S = 5  # of a band's width and a duration, for the spectrograms to have a bin in it
# Longer calls are picked by their onsets, as if they lasted this long. A window of kurtosis in
# proportion to the whole call would still hold the call before it, and the picker would be deaf.
ONSET_S = 4.0
RISE_S = 8.0  # the same, for the time in which kurtosis must jump


@dataclass(frozen=True, kw_only=True)
class Call:
    """A kind of call. The defaults are the paper's, for the fin whale's 20 Hz note.

    Give it to `pick`, `detect`, `associate` and `locate` as ``call``. Its properties are the
    settings of the single steps, such as ``call.features`` and ``call.songs``.

    Attributes
    ----------
    band_hz
        The band-pass, which should hold the whole call with some room on each side.
    duration_s
        About how long one call lasts. Sounds of half or twice that are found too.

    Examples
    --------
    >>> call = Call(band_hz=(40, 80))
    >>> call.prefilter.rate_hz, call.features.note_hz
    (200.0, (40.0, 80.0))
    """

    band_hz: Sequence[float] = PREFILTER.band_hz
    duration_s: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "band_hz", checked_band(self.band_hz, "band_hz"))
        if not 0.05 <= self.duration_s <= 120:
            raise InputError(f"duration_s must be from 0.05 to 120, not {self.duration_s}.")
        low_hz, high_hz = self.band_hz
        narrowest_hz = LEAST_HZ_TIMES_S / self.duration_s
        if high_hz - low_hz < narrowest_hz and not self.is_20_hz_note:
            raise InputError(
                f"To measure a call of {self.duration_s:g} s, band_hz must be {narrowest_hz:.3g} "
                f"Hz wide or more, not {high_hz - low_hz:g}. Widen it, or raise duration_s."
            )

    def __str__(self) -> str:
        low_hz, high_hz = self.band_hz
        return f"a call of about {self.duration_s:g} s between {low_hz:g} and {high_hz:g} Hz"

    @property
    def is_20_hz_note(self) -> bool:
        """Whether this is still the paper's note, whose wavelets and feature bands apply."""
        is_centred = 17 <= _centre_hz(self.band_hz) <= 23
        return self._may_hold_20_hz_note and is_centred and self.band_hz[1] <= 45

    @property
    def _may_hold_20_hz_note(self) -> bool:
        low_hz, high_hz = self.band_hz
        return low_hz < 20 < high_hz and 0.5 <= self.duration_s <= 2

    @property
    def prefilter(self) -> Prefilter:
        return Prefilter(band_hz=self.band_hz)

    @property
    def kvp(self) -> Kvp:
        return self.kvp_with("morlet")

    @property
    def papers_picking(self) -> tuple[Kvp, Prefilter]:
        """Its `kvp` and `prefilter` without our corrections, as ``--paper`` sets them."""
        kvp = replace(self.kvp, keep_ghosts=True)
        return kvp, replace(self.prefilter, median_filter="all", separate_cleaning=True)

    def kvp_with(self, wavelet: str) -> Kvp:
        """The authors' settings for "morlet" or "ricker", moved to this call."""
        authors = replace(RICKER if wavelet == "ricker" else MORLET, wavelet=wavelet)
        onset_s = min(self.duration_s, ONSET_S)
        rise_s = min(self.duration_s, RISE_S)
        kvp = replace(
            authors,
            cf_cycles=authors.cf_cycles * onset_s,
            jmp_cycles=authors.jmp_cycles * rise_s,
            mingap=authors.mingap * onset_s,
        )
        return kvp if self.is_20_hz_note else self._across_band(kvp)

    def _across_band(self, kvp: Kvp) -> Kvp:
        """With wavelets that fill the band, and windows that last as many seconds as before."""
        low_hz, high_hz = self.band_hz
        if kvp.wavelet == "ricker":  # so wide that they keep the authors' ratios to the edges
            lowest_hz, highest_hz = kvp.centres_hz[[-1, 0]] * self.band_hz / PREFILTER.band_hz
        else:
            lowest_hz = low_hz * INSIDE_EDGE
            highest_hz = max(high_hz / INSIDE_EDGE, _centre_hz(self.band_hz))
        n_wavelets = 1 + round(kvp.voices * math.log2(highest_hz / lowest_hz))
        higher = _centre_hz(self.band_hz) / _centre_hz(PREFILTER.band_hz)
        return replace(
            kvp,
            freqmax=float(highest_hz),
            octaves=max(n_wavelets, kvp.nbands + 1) / kvp.voices,
            cf_cycles=kvp.cf_cycles * higher,
            jmp_cycles=kvp.jmp_cycles * higher,
            # A sweep triggers one band after another, and must still make a single pick.
            mingap=2 * kvp.mingap,
            # The band-pass leaves nothing for the highest wavelet to alias.
            per_cycle=2,
        )

    @property
    def band_rule(self) -> BandRule:
        return BAND_RULE if self.is_20_hz_note else BandRule(band_hz=self.band_hz)

    @property
    def features(self) -> Features:
        times = ["lead_s", "length_s", "note_s", "time_frame_s", "frequency_frame_s"]
        features = replace(
            self._stretched(FEATURES, *times, "smooth_s"),
            longest_step_s=FEATURES.longest_step_s * max(self.duration_s, 1),
            widest_bin_hz=FEATURES.widest_bin_hz / self.duration_s,
        )
        if self.is_20_hz_note:
            return features
        return replace(
            features,
            filter_hz=self.band_hz,
            note_hz=self.band_hz,
            margin_s=max(FEATURES.margin_s, self.prefilter.settle_s),
            # The cut is centred on the strongest cell, which may be at either end of a level call.
            note_s=2 * self.duration_s,
        )

    @property
    def long_sounds(self) -> LongSounds:
        def stretched(spans: Spans) -> Spans:
            return tuple((first * self.duration_s, last * self.duration_s) for first, last in spans)

        return replace(
            LONG_SOUNDS,
            background_s=stretched(LONG_SOUNDS.background_s),
            onset_s=stretched(LONG_SOUNDS.onset_s),
            later_s=stretched(LONG_SOUNDS.later_s),
        )

    @property
    def short_sounds(self) -> ShortSounds:
        times = ["smooth_s", "before_s", "after_s", "peak_within_s", "summed_s", "shortest_s"]
        return self._stretched(SHORT_SOUNDS, *times)

    @property
    def curves(self) -> Curves:
        return replace(CURVES, shortest_interval_s=self.songs.shortest_interval_s)

    @property
    def types(self) -> NoteTypes:
        return NOTE_TYPES if self._may_hold_20_hz_note else NO_TYPES

    def types_with(
        self, sweep_hz_s: float | None = None, *, split_hz: float = NOTE_TYPES.split_hz
    ) -> NoteTypes:
        """Its `types`, parted at another frequency, or by their slope."""
        is_moved = split_hz != NOTE_TYPES.split_hz
        if is_moved and sweep_hz_s is not None:
            raise InputError("Give split_hz or sweep_hz_s, not both.")
        if self.types == NO_TYPES and (is_moved or sweep_hz_s is not None):
            name = "split_hz" if is_moved else "sweep_hz_s"
            raise InputError(f"{name} parts the types of the 20 Hz note, and {self} has none.")
        return replace(self.types, split_hz=split_hz, sweep_hz_s=sweep_hz_s)

    @property
    def songs(self) -> Songs:
        return replace(
            SONGS,
            pause_s=SONGS.pause_s * self._slowness,
            shortest_interval_s=SONGS.shortest_interval_s + self._longer_s,
            longest_note_s=SONGS.longest_note_s + self._longer_s,
        )

    @property
    def priors(self) -> Priors:
        """Faint channels pick a long call later still, and hear only part of a wide sweep."""
        priors = replace(
            PRIORS,
            band_s=PRIORS.band_s * self._slowness,
            band_sd_s=PRIORS.band_sd_s * self._slowness,
            fading_sd_s=PRIORS.fading_sd_s * self._slowness,
        )
        if self.is_20_hz_note:
            return priors
        # The delay of echoes was measured on the 20 Hz note. Of another call's, we know the size.
        return replace(priors, steep_hz_s=STEEP_HZ_S, echo_s=0, echo_sd_s=PRIORS.echo_s)

    @property
    def tracking(self) -> Tracking:
        return replace(
            TRACKING,
            pause_s=TRACKING.pause_s * self._slowness,
            rhythm_sd_s=TRACKING.rhythm_sd_s * self._slowness,
            quickest_s=TRACKING.quickest_s + self._longer_s,
            smoothing_s=TRACKING.smoothing_s * self._slowness,
        )

    @property
    def matching(self) -> Matching:
        return replace(MATCHING, near_s=MATCHING.near_s * self._slowness)

    @property
    def _slowness(self) -> float:
        """How many times slower than a fin whale's its onset and its song are taken to be."""
        return math.sqrt(max(self.duration_s, 1))

    @property
    def _longer_s(self) -> float:
        return self.duration_s - FIN_20HZ.duration_s

    def _stretched[Settings: (Features, ShortSounds)](
        self, settings: Settings, *names: str
    ) -> Settings:
        """Settings for a note of one second, with those times in proportion to this call."""
        times_s = {name: getattr(settings, name) * self.duration_s for name in names}
        return replace(settings, **times_s)


def _centre_hz(band_hz: Sequence[float]) -> float:
    return math.sqrt(band_hz[0] * band_hz[1])


FIN_20HZ = Call()
# docs/calls.md gives the source of these frequencies and durations.
CALLS = {
    "fin_20hz": FIN_20HZ,
    "fin_40hz": Call(band_hz=(30, 80)),
    "blue": Call(band_hz=(12, 23), duration_s=17.0),
}


def call_named(
    name: str = "fin_20hz", *, band_hz: Sequence[float] = (), duration_s: float | None = None
) -> Call:
    """A preset `Call`, with any other band or duration.

    Parameters
    ----------
    name
        "fin_20hz" is the paper's note. "fin_40hz" is the fin whale's higher downsweep, and "blue"
        the long call of a North Atlantic blue whale's song.
    band_hz, duration_s
        In place of the preset's.
    """
    if name not in CALLS:
        raise InputError(
            f"call must be one of {listing(CALLS)}, not {name!r}. For another, set band_hz and "
            "duration_s."
        )
    preset = CALLS[name]
    return Call(
        band_hz=band_hz if len(band_hz) else preset.band_hz,
        duration_s=preset.duration_s if duration_s is None else duration_s,
    )
