"""What a file of strain holds, and how to read a part of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from cetalab.errors import InputError, listing
from cetalab.files import check_claim
from cetalab.netcdf import open_netcdf

SUFFIXES = {".h5", ".hdf5", ".hdf", ".nc", ".tdms", ".sgy", ".segy", ".raw"}
STRAIN, STRAIN_RATE = "strain", "strain rate"
EXPORT_ATTRIBUTES = {"sampling_frequency", "spatial_sampling", "unix_time_start", "distance_start"}
METRES = {"m": 1, "meter": 1, "meters": 1, "metre": 1, "metres": 1, "km": 1000}
MOST_CHANNELS = 1_000_000
SECOND = np.timedelta64(1, "s")


@dataclass(frozen=True, eq=False)
class Piece:
    """Evenly sampled strain. ``read(start, stop)`` gives those samples as (channel, time)."""

    read: Callable[[int, int], np.ndarray]
    start: pd.Timestamp
    rate_hz: float
    n_samples: int
    distance_m: np.ndarray
    quantity: str = STRAIN
    units: str = ""
    path: Path | None = None

    @property
    def seconds(self) -> float:
        return self.n_samples / self.rate_hz


def make_strain(
    values: np.ndarray,
    *,
    rate_hz: float,
    distance_m: np.ndarray,
    start: str | pd.Timestamp,
    quantity: str = STRAIN,
    units: str = "",
) -> xr.DataArray:
    """Label a plain (channel, time) array. ``start`` is UTC.

    Examples
    --------
    >>> make_strain(np.zeros((2, 50)), rate_hz=100, distance_m=[0, 10], start="2024-01-13").dims
    ('distance', 'time')
    """
    if np.ndim(values) != 2 or len(values) != len(distance_m):
        raise InputError(
            f"Strain needs a row for each of the {len(distance_m)} channels and a column for each "
            f"sample, not the shape {np.shape(values)}."
        )
    steps = np.round(np.arange(values.shape[1]) * (1e9 / rate_hz)).astype("timedelta64[ns]")
    coords = {
        "distance": ("distance", np.asarray(distance_m, float), {"units": "m"}),
        "time": pd.Timestamp(start).to_datetime64() + steps,
    }
    attrs = {"quantity": quantity, "units": units}
    return xr.DataArray(values, coords, ("distance", "time"), STRAIN, attrs)


def piece_of(strain: xr.DataArray) -> Piece:
    """Check a DataArray over ``distance`` and ``time``, in either order."""
    if not isinstance(strain, xr.DataArray) or not (
        set(strain.dims) == {"distance", "time"} <= set(strain.coords)
    ):
        raise InputError(
            "Strain must be a DataArray with the coordinates distance and time. "
            "das.read and das.make_strain give one."
        )
    time = strain["time"].to_numpy()
    if time.dtype.kind != "M" or len(time) < 2:
        raise InputError("The time coordinate needs two or more UTC datetime64 values.")
    seconds = (time - time[0]) / SECOND
    step_s = seconds[-1] / (len(time) - 1)
    if not step_s > 0 or (off := np.abs(np.diff(seconds) / step_s - 1)).max() > 0.4:
        where = f" near {time[off.argmax()]}" if step_s > 0 else ""
        raise InputError(f"Times are not evenly spaced{where}. Split the record at its gaps.")
    if (units := strain["distance"].attrs.get("units", "m")) not in METRES:
        raise InputError(f"distance must be in m or km, not {units!r}.")
    words = [strain.name, *(strain.attrs.get(k) for k in ("quantity", "data_type", "units"))]
    return Piece(
        partial(_slice, strain),
        pd.Timestamp(time[0]),
        _tidy(1 / step_s),
        len(time),
        METRES[units] * strain["distance"].to_numpy().astype(float),
        _quantity(*words),
        str(strain.attrs.get("units", "")),
    )


def scan(path: Path) -> list[Piece]:
    """The pieces in the authors' exported HDF5, in netCDF, or in any file that dascore reads."""
    stated_start_m = None
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            if "data" in file and set(file.attrs) >= EXPORT_ATTRIBUTES:
                return [_export_piece(path, file)]
            if "Acoustic" in file:  # Silixa's, for which dascore computes a wrong origin
                stated_start_m = file["Acoustic"].attrs.get("Start Distance (m)")
    if path.suffix.lower() == ".nc":
        with open_netcdf(path) as dataset:
            piece = piece_of(_netcdf_strain(dataset))
        return [replace(piece, read=partial(_read_netcdf, path), path=path)]
    return _interrogator_pieces(path, stated_start_m)


def _check_shape(path: Path, n_channels: int, n_samples: int) -> None:
    check_claim(path, n_channels * n_samples)
    if n_channels > MOST_CHANNELS:
        raise InputError(f"It has {n_channels:,} channels; the limit is {MOST_CHANNELS:,}.")


def _tidy(rate_hz: float) -> float:
    """Time stamps are rounded, which must not make 100 Hz into 99.999999."""
    whole = round(rate_hz)
    return float(whole) if abs(rate_hz - whole) < 1e-6 * whole else float(f"{rate_hz:.9g}")


def _quantity(*words: object) -> str:
    is_rate = re.search(r"(?i)rate|/ ?s\b|\bs\^?-1", " ".join(map(str, words)))
    return STRAIN_RATE if is_rate else STRAIN


def _slice(strain: xr.DataArray, start: int, stop: int) -> np.ndarray:
    return strain.variable.isel(time=slice(start, stop)).transpose("distance", "time").values


def _export_piece(path: Path, file: h5py.File) -> Piece:
    header = {name: float(np.ravel(file.attrs[name])[0]) for name in EXPORT_ATTRIBUTES}
    n_channels, n_samples = file["data"].shape
    _check_shape(path, n_channels, n_samples)
    spacing = header["spatial_sampling"]
    if not (spacing > 0 and header["sampling_frequency"] > 0):
        raise InputError("Its spatial_sampling and sampling_frequency must be above 0.")
    distance_m = header["distance_start"] + spacing * np.arange(n_channels)
    end_m = float(np.ravel(file.attrs.get("distance_end", distance_m[-1]))[0])
    if abs(end_m - distance_m[-1]) > 1.5 * spacing:
        raise InputError(
            f"Its {n_channels} rows of {spacing:g} m end at {distance_m[-1]:g} m, but its header "
            f"says {end_m:g} m. The dataset must be (channel, time)."
        )
    start = pd.Timestamp(round(1e6 * header["unix_time_start"]), unit="us")
    rate_hz = _tidy(header["sampling_frequency"])
    return Piece(partial(_read_export, path), start, rate_hz, n_samples, distance_m, path=path)


def _read_export(path: Path, start: int, stop: int) -> np.ndarray:
    with h5py.File(path) as file:
        return file["data"][:, start:stop]


def _netcdf_strain(dataset: xr.Dataset) -> xr.DataArray:
    names = [name for name, held in dataset.items() if set(held.dims) == {"distance", "time"}]
    if len(names) != 1 and STRAIN not in names:
        raise InputError(
            "It needs one variable over distance and time, or one called strain. "
            f"It has: {listing(dataset) or 'none'}."
        )
    return dataset[STRAIN if STRAIN in names else names[0]]


def _read_netcdf(path: Path, start: int, stop: int) -> np.ndarray:
    with open_netcdf(path) as dataset:
        return _slice(_netcdf_strain(dataset), start, stop)


def _interrogator_pieces(path: Path, stated_start_m: str | None) -> list[Piece]:
    import dascore  # takes seconds, and the other formats do without it

    pieces = []
    for number, attrs in enumerate(dascore.scan(path, progress=None)):
        time, distance = attrs.coords["time"], attrs.coords["distance"]
        if pd.isna(time.step) or pd.isna(distance.step):
            raise InputError("Its times or channels are not evenly spaced.")
        metres = float(distance.units.to("m").magnitude) if distance.units else 1.0
        n_channels = round((distance.max - distance.min) / abs(distance.step)) + 1
        n_samples = round((time.max - time.min) / time.step) + 1
        _check_shape(path, n_channels, n_samples)
        first = distance.min if distance.step > 0 else distance.max
        first_m = metres * first if stated_start_m is None else float(stated_start_m)
        # dascore shifts the samples of a Febus file by one when it reads only a part.
        whole = number if attrs.file_format.lower() == "febus" else None
        pieces.append(
            Piece(
                partial(_read_interrogator, path, time.min, time.step, whole),
                pd.Timestamp(time.min),
                _tidy(SECOND / time.step),
                n_samples,
                first_m + metres * distance.step * np.arange(n_channels),
                _quantity(attrs.data_type, attrs.data_units),
                str(attrs.data_units or ""),
                path,
            )
        )
    if not pieces:
        raise InputError("It is damaged, still being written, or in no format that dascore knows.")
    return pieces


def _read_interrogator(
    path: Path, first: np.datetime64, step: np.timedelta64, whole: int | None, start: int, stop: int
) -> np.ndarray:
    import dascore

    span = first + start * step - step // 4, first + (stop - 1) * step + step // 4
    patch = dascore.read(path, time=span)[0] if whole is None else dascore.read(path)[whole]
    return patch.select(time=span).transpose("distance", "time").data
