"""The authors' files: their event spectra, and some real clips of dolphins."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from pyarrow import csv

from cetalab import audio
from cetalab.clicks.events import NOISE, bin_names, make_events
from cetalab.errors import InputError
from cetalab.io import tables
from cetalab.io.inventory import UNDATED, Inventory
from cetalab.notebook.origins import Origin

SPECIES = {"045": "beluga", "085": "narwhal", "NOISE": NOISE}  # by the authors' codes
FISHER = "Fisher Islands"
KONG = "Kong Oscar"
SAMPLE_RATE_HZ = 144_000  # of both moorings
CLIP_LEVEL_DB = 173  # re 1 µPa, of their SoundTraps
RESON_SAMPLE_RATE_HZ = 500_000  # of the authors' earlier study
BINS = list(bin_names(256))
NOISE_BINS = list(bin_names(128))
TABLE_I = pd.DataFrame(
    {
        "latitude": [76.1038, 75.8418],
        "longitude": [-61.7270, -59.8431],
        "seafloor_depth_m": [370, 250],
        "recorder_depth_m": [194, 158],
        "sample_rate_khz": 144,
        "minutes_per_hour": 40,
    },
    index=pd.Index([FISHER, KONG], name="site"),
)
# The authors' Figure 5 takes the background of belugas from these events alone.
BELUGA_BACKGROUNDS = ["1713", "1714", "1716", "1758", "1789", "1967", "4841", "5007", "5031"]


class Published(NamedTuple):
    events: xr.Dataset  # the paper's 201
    sites: pd.DataFrame  # Table I, with each site's first and last hour
    fisher_hours: xr.Dataset  # every event at the Fisher Islands, whale or noise
    kong_six_hours: xr.Dataset  # the same at Kong Oscar, from an earlier stage of the analysis
    other_recorder: xr.Dataset  # from an earlier study


def read_published(folder: Path) -> Published:
    folder = folder / "events"
    fisher_starts = _starts(folder / "fisher_hours.csv")
    kong_starts = _starts(folder / "kong_hours.csv")
    fisher = _spectra(folder / "fisher_events_1h.csv").assign(site=FISHER).join(fisher_starts)
    kong = _kong(folder, "1h", ["beluga", "narwhal"]).join(kong_starts)
    whales = pd.concat([fisher[fisher["species"] != NOISE], kong]).sort_values(["site", "start"])
    reson = _spectra(folder / "reson_2013_events.csv").assign(site="Reson, 2013")
    sites = TABLE_I.assign(
        first_hour=[fisher_starts.min(), kong_starts.min()],
        last_hour=[fisher_starts.max(), kong_starts.max()],
    )
    return Published(
        events=_with_backgrounds(whales, folder),
        sites=sites,
        fisher_hours=_as_events(fisher, SAMPLE_RATE_HZ),
        kong_six_hours=_as_events(_kong(folder, "6h", list(SPECIES.values())), SAMPLE_RATE_HZ),
        other_recorder=_as_events(reson, RESON_SAMPLE_RATE_HZ),
    )


def published_clips(origin: Origin) -> dict[str, Inventory]:
    """Real recordings of clicks among the published files, by name; none without those files.

    The "dolphins" are from the Watkins Marine Mammal Sound Database.

    Parameters
    ----------
    origin
        That of the source from `load_recordings`.
    """
    if origin.published_folder is None:
        return {}
    folder = origin.published_folder / "audio"
    return {"dolphins": audio.take_inventory(folder, time_pattern=UNDATED, check=_check_is_dolphin)}


def _check_is_dolphin(file: audio.AudioFile) -> None:
    if not file.path.name.startswith("4_CD_"):
        raise InputError("It is not one of the published clips.")


def _with_backgrounds(whales: pd.DataFrame, folder: Path) -> xr.Dataset:
    paths = [folder / "fisher_background.csv", folder / "kong_background.csv"]
    backgrounds = pd.concat(_read(path, ["eventId"], NOISE_BINS) for path in paths)
    noise_db = backgrounds.loc[whales.index].to_numpy(copy=True)
    spectrum_db = whales[BINS].to_numpy(copy=True)
    # The Kong Oscar spectra were saved normalised. Between 2 and 7 kHz an event is all background,
    # which restores their level (to within 0.5 dB where that can be checked) and no ratio changes.
    offset_db = noise_db[:, 4:12].mean(axis=1) - spectrum_db[:, 8:24].mean(axis=1)
    spectrum_db += np.where(whales["site"] == KONG, offset_db, 0)[:, None]
    noise_db[(whales["species"] == "beluga") & ~whales.index.isin(BELUGA_BACKGROUNDS)] = np.nan
    return make_events(
        whales,
        spectrum_db=spectrum_db,
        noise_db=noise_db,
        sample_rate_hz=SAMPLE_RATE_HZ,
        clip_level_db=CLIP_LEVEL_DB,
    )


def _as_events(table: pd.DataFrame, sample_rate_hz: float) -> xr.Dataset:
    return make_events(table, spectrum_db=table[BINS].to_numpy(), sample_rate_hz=sample_rate_hz)


def _spectra(path: Path) -> pd.DataFrame:
    table = _read(path, ["eventId", "species"], ["n_dets", *BINS])
    species = table["species"].str.removeprefix("X").map(SPECIES)
    return table.assign(species=species, n_clicks=table["n_dets"])


def _kong(folder: Path, length: str, classes: list[str]) -> pd.DataFrame:
    """Kong Oscar has a file for each class."""
    parts = []
    for name in classes:
        table = _read(folder / f"kong_{name}_{length}.csv", ["evNum"], ["n_dets", *BINS])
        parts.append(table.assign(species=name, n_clicks=table["n_dets"], site=KONG))
    return pd.concat(parts)


def _read(path: Path, text: list[str], numbers: list[str]) -> pd.DataFrame:
    """Indexed by the first column of text. Its checksum was right, so it needs no other check."""
    types = dict.fromkeys(text, "string") | dict.fromkeys(numbers, "float64")
    wanted = csv.ConvertOptions(include_columns=list(types), column_types=types)
    return csv.read_csv(path, convert_options=wanted).to_pandas().set_index(text[0])


def _starts(path: Path) -> pd.Series:
    """Of every recorded hour, by the name of its event."""
    cells = tables.read_cells(path, expected=["id", "start"])
    hours = tables.typed(cells, text=["id"], times=["start"], time_format="%m/%d/%Y %H:%M:%S")
    return hours.set_index("id")["start"]
