"""One call that gives the recordings of ``detect_clicks`` in one shape, whichever kind they are."""

import shutil
import tempfile
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import resample_poly

from cetalab import audio, datasets
from cetalab.clicks import binaries, detecting, hourly
from cetalab.clicks.simulate_audio import write_deployment
from cetalab.clicks.species import BUILT_IN
from cetalab.clicks.summing import Detection
from cetalab.clicks.trigger import Trigger
from cetalab.errors import InputError
from cetalab.files import find_files
from cetalab.inventory import Inventory

MODEST_RATE_HZ, MOST_RESAMPLED_S = 96_000, 60


@dataclass(frozen=True, kw_only=True, eq=False)
class Recordings:
    origin: datasets.Origin
    kind: str  # of the audio, which is simulated even beside the published files
    inventory: Inventory
    labels: pd.DataFrame | None = None  # the analyst's
    planted: pd.DataFrame | None = None
    real: dict[str, Inventory] = field(default_factory=dict)

    @property
    def has_sound(self) -> bool:
        """PAMGuard's binaries hold only the clicks."""
        return "audio" in self.inventory.table

    def detect(
        self, *, settings: Trigger, channel: int, cache: Path, scheduler: str | None = None
    ) -> Detection:
        where: dict[str, Any] = (
            {"cache": cache, "scheduler": scheduler} if self.kind == "own" else {}
        )
        if self.has_sound:
            return detecting.detect_all(self.inventory, settings=settings, channel=channel, **where)
        return binaries.read_all(self.inventory, **where)


def load_recordings(
    data: str | Path = "auto",
    *,
    labels: str | None = None,
    sample_rate_hz: float | None = None,
    time_format: str = "ISO8601",
    channel: int = 1,
    seconds: float = 4,
    seed: int = 0,
    **timing: Any,
) -> Recordings:
    """Load ``data``: "auto", "published", "simulated", or sound or ``.pgdf`` files.

    ``timing`` goes to `audio.take_inventory`. A folder with both kinds of file is read for sound.
    """
    origin = datasets.locate("clicks", data, labels=labels, sample_rate_hz=sample_rate_hz, **timing)
    if origin.kind == "own" and origin.path is not None:
        files = find_files(origin.path, {".pgdf", *audio.SUFFIXES})
        if all(file.suffix.lower() == ".pgdf" for file in files):
            inventory = binaries.take_inventory(origin.path, sample_rate_hz=sample_rate_hz)
        else:
            inventory = audio.take_inventory(origin.path, check=_is_fast, channel=channel, **timing)
        known = hourly.read_labels(labels, time_format=time_format) if labels else None
        return Recordings(origin=origin, kind="own", inventory=inventory, labels=known)
    if not 2 <= seconds <= 120:
        raise InputError(f"seconds must be from 2 to 120, not {seconds}.")
    folder, real = Path(tempfile.mkdtemp(prefix="cetalab-")), {}
    planted = write_deployment(folder, seconds=seconds, seed=seed)
    if origin.kind == "published" and origin.path is not None:
        real["dolphins"] = audio.take_inventory(
            origin.path / "audio", time_pattern="undated", check=_is_dolphin
        )
    made = Recordings(
        origin=origin,
        kind="simulated",
        inventory=audio.take_inventory(folder, utc_offset_h=0),
        planted=planted,
        real=real,
    )
    weakref.finalize(made, shutil.rmtree, folder, ignore_errors=True)
    return made


def at_96_khz(
    inventory: Inventory,
    found: Detection,
    *,
    settings: Trigger,
    channel: int = 1,
    most: int = 40,
) -> pd.DataFrame:
    """For up to a minute of each of the busiest files: the result as recorded, and at 96 kHz."""
    faster = inventory.table[inventory.table["rate_hz"] > MODEST_RATE_HZ].set_index("path")["audio"]
    clicks = found.clicks[found.clicks["file"].isin(faster.index)].groupby("file")["start_sample"]
    with tempfile.TemporaryDirectory() as scratch:
        for number, path in enumerate(clicks.size().nlargest(most).index):
            file = faster[path]
            n = MOST_RESAMPLED_S * file.rate_hz
            start = int(
                np.clip(clicks.get_group(path).median() - n // 2, 0, max(file.n_frames - n, 0))
            )
            sound = file.read(start, min(start + n, file.n_frames), channel=channel)
            for name, rate_hz in [("recorded", file.rate_hz), ("96", MODEST_RATE_HZ)]:
                Path(scratch, name).mkdir(exist_ok=True)
                soundfile.write(
                    Path(scratch, name, f"{number}.wav"),
                    resample_poly(sound, rate_hz, file.rate_hz, window=("kaiser", 4)),
                    rate_hz,
                    "FLOAT",
                )
        sides = {}
        for name, title in (
            {"recorded": "as recorded", "96": "at 96 kHz"}.items() if len(clicks) else []
        ):
            again = detecting.detect_all(
                audio.take_inventory(Path(scratch, name), time_pattern="undated"), settings=settings
            )
            events = hourly.hourly_events(again, min_clicks=1)
            sides[title] = BUILT_IN.apply(events).assign(n_clicks=events["n_clicks"])[
                ["likely", "n_clicks", "difference_db"]
            ]
    if not sides:
        return pd.DataFrame()
    before, after = sides["as recorded"], sides["at 96 kHz"].reindex(sides["as recorded"].index)
    changes = {
        "clicks_kept": after["n_clicks"].fillna(0) / before["n_clicks"],
        "shift_db": after["difference_db"] - before["difference_db"],
        "same_species": after["likely"] == before["likely"],
    }
    summary = {
        "files": ("same_species", "size"),
        "same_species": ("same_species", "sum"),
        "share_of_clicks_kept": ("clicks_kept", "median"),
        "median_shift_db": ("shift_db", "median"),
    }
    return pd.DataFrame(changes).groupby(before["likely"].rename("as recorded")).agg(**summary)


def _is_fast(file: audio.AudioFile) -> None:
    detecting.check_rate(file.rate_hz, file.path.name)


def _is_dolphin(file: audio.AudioFile) -> None:
    if not file.path.name.startswith("4_CD_"):
        raise InputError("It is not one of the published clips.")
