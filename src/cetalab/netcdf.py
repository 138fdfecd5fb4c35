"""Open users' netCDF files, and make our own."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xarray as xr

from cetalab.files import check_claim


def open_netcdf(path: Path, **options: Any) -> xr.Dataset:
    """Lazily, having checked the header's sizes before any coordinate is read."""
    with xr.open_dataset(path, create_default_indexes=False, decode_cf=False) as header:
        check_claim(path, sum(variable.size for variable in header.variables.values()))
    return xr.open_dataset(path, **options)


def as_bytes(dataset: xr.Dataset) -> bytes:
    # Through a file, since xarray cannot write to memory on a Dask worker.
    with TemporaryDirectory() as scratch:
        dataset.to_netcdf(path := Path(scratch, "dataset.nc"), engine="h5netcdf")
        return path.read_bytes()
