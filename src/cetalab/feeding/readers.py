"""Tag files of each maker, brought to the convention of `tags`."""

from pathlib import Path

import xarray as xr

from cetalab.errors import InputError
from cetalab.feeding.matlab_tags import read_matlab
from cetalab.feeding.netcdf_tags import read_netcdf
from cetalab.feeding.table_tags import read_table
from cetalab.feeding.tags import GRAVITY, check_tag
from cetalab.resources import TABLE_SUFFIXES

SUFFIXES = {".mat", ".nc", *TABLE_SUFFIXES}
BRIEF = ["p", "fs", "DN", "INFO", "tagon", "whale_data"]


def read_tag(
    path: str | Path,
    *,
    utc_offset_h: float | None = None,
    axes: str | None = None,
    time_format: str = "ISO8601",
    brief: bool = False,
) -> xr.Dataset:
    """Read a CATS PRH file, tagtools netCDF, the authors' ``whale_data`` or a plain table.

    The result has ``depth_m`` and whatever else the file holds, along ``time`` in UTC, on axes
    forward, right and down; `cetalab.feeding.tags` has the whole convention.

    Parameters
    ----------
    utc_offset_h
        Local time less UTC, where the file does not say.
    axes
        For a plain table: "FRD" or "FRU" for the whale's frame, with "tag " before it for the
        tag's. Without it, vectors that do not look like the whale's FRD get no orientation.
    brief
        Read only depth and time, where the format makes that quicker.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    if path.suffix.lower() == ".mat":
        tag = read_matlab(path, utc_offset_h, BRIEF if brief else None)
    elif path.suffix.lower() == ".nc":
        tag = read_netcdf(path, utc_offset_h)
    else:
        tag = read_table(path, utc_offset_h, axes, time_format)
    # Gravity gives the unit away, and real files state it wrongly.
    if (
        "acc_g" in tag
        and xr.ufuncs.sqrt((tag["acc_g"] ** 2).sum("axis", skipna=False)).median() > GRAVITY / 2
    ):
        tag["acc_g"] = tag["acc_g"] / GRAVITY
    return check_tag(tag, path.name)
