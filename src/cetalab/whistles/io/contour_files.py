"""ROCCA's contour files, which an analyst can correct and hand back."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from cetalab.io import tables
from cetalab.whistles.measurement.contours import Contours, in_pieces
from cetalab.whistles.measurement.rocca import in_whole_ms

HEADER = "Time [ms], Peak Frequency [Hz], Duty Cycle, Energy, WindowRMS\n"
COLUMNS = {"Time [ms]": "time_ms", "Peak Frequency [Hz]": "frequency_hz"}
SUFFIX = "_ROCCA"
MOST_IN_A_ZIP = 50_000  # older programs stop at 65,535


def read_contour(path: str | Path) -> pd.DataFrame:
    """A ROCCA contour's ``time_ms`` and ``frequency_hz``, as `measure` takes them."""
    cells = tables.read_cells(path, expected=COLUMNS)
    return tables.typed(cells, numbers=list(COLUMNS.values())).reset_index(drop=True)


def write_contours(contours: Contours, path: str | Path) -> None:
    """Write a zip with a ROCCA file for each ``whistle``. Times count from its sound file's start.

    ROCCA's last three columns, which none of the 50 variables uses, are 0.
    """
    _write_zip(_rocca_files(contours), path)


def write_contour_zips(contours: Contours, place: Callable[[str], Path]) -> None:
    """`write_contours` to ``contours.zip`` and, beyond 50,000, ``contours_002.zip`` and so on.

    Parameters
    ----------
    contours
        From `trace_all`.
    place
        Gives the path for a file's name, as ``run.place`` does.
    """
    files = _rocca_files(contours)
    _write_zip(islice(files, MOST_IN_A_ZIP), place("contours.zip"))
    for number, first in enumerate(files, 2):
        some = chain([first], islice(files, MOST_IN_A_ZIP - 1))
        _write_zip(some, place(f"contours_{number:03}.zip"))


def _rocca_files(contours: Contours) -> Iterator[tuple[str, str]]:
    for piece in in_pieces(contours):
        time_ms = in_whole_ms(piece["time_s"])
        frequency_hz = piece["frequency_hz"].to_numpy()
        for name, rows in piece.groupby("whistle", sort=False).indices.items():
            points = zip(time_ms[rows].tolist(), frequency_hz[rows].tolist(), strict=True)
            lines = [f"{ms},{hz},0,0,0\n" for ms, hz in points]
            yield f"{name}{SUFFIX}.csv", HEADER + "".join(lines)


def _write_zip(files: Iterable[tuple[str, str]], path: str | Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files:
            archive.writestr(name, text)
