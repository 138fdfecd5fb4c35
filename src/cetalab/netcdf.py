"""Open users' netCDF files, and make our own."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import xarray as xr

from cetalab.errors import InputError
from cetalab.files import check_claim


def open_netcdf(path: Path, **options: Any) -> xr.Dataset:
    """Lazily, having checked the header's sizes before any coordinate is read."""
    # Left to choose, xarray takes the netCDF4 library if that is there, which crashes in threads.
    options["engine"] = engine = "h5netcdf" if h5py.is_hdf5(path) else "scipy"
    try:
        header = xr.open_dataset(path, engine=engine, create_default_indexes=False, decode_cf=False)
    except TypeError as error:  # scipy's way of saying so
        raise InputError("It is not a netCDF file.") from error
    with header:
        check_claim(path, sum(variable.size for variable in header.variables.values()))
    return xr.open_dataset(path, **options)


def as_bytes(dataset: xr.Dataset) -> bytes:
    # Through a file, since xarray cannot write to memory on a Dask worker.
    with TemporaryDirectory() as scratch:
        dataset.to_netcdf(path := Path(scratch, "dataset.nc"), engine="h5netcdf")
        return path.read_bytes()
