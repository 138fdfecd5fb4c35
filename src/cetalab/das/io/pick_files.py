"""Picks that were made elsewhere: tables, and DAS4Whales' netCDF files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import pandas as pd

from cetalab.das.io.pick_tables import LINE, read_pick_table
from cetalab.das.io.stored_picks import StoredPicks, in_stretches, store
from cetalab.das.io.strain.arrays import as_text
from cetalab.errors import InputError, listing
from cetalab.io import copies
from cetalab.io.files import Problem, find_files, stop_if_machine_failed, survey

TEMPLATES = ["HF", "LF"]


class GivenPicks(NamedTuple):
    """Picks that were made elsewhere, with what their files say about them."""

    rows: StoredPicks  # those of a table with their ``line``
    start: pd.Timestamp  # in UTC, from which ``time_s`` counts; NaT if the file does not say
    problems: list[Problem]
    spans_s: Sequence[tuple[float, float]] = ()  # that were searched for picks, where known
    files: Sequence[Path] = ()
    has_notes: bool = False

    @property
    def stored(self) -> StoredPicks:
        """In order of time, and on disk."""
        return self.rows.pipe(lambda some: some.drop(columns=LINE, errors="ignore"))

    @property
    def picks(self) -> pd.DataFrame:
        """All in memory, and those of a table in its own order."""
        picks = self.rows.read()
        if LINE in picks:
            picks = picks.sort_values(LINE, kind="stable").drop(columns=LINE)
        return picks.reset_index(drop=True)

    def on_clock(self, start: pd.Timestamp) -> GivenPicks:
        """In seconds from that time. Where either is unknown, the two are taken for the same."""
        if pd.isna(late := self.start - start):
            return self
        return self._replace(rows=self.rows.later_by(late.total_seconds()), start=start)

    def times_covered_s(self) -> list[tuple[float, float]]:
        """``spans_s``, or else from the first pick to the last between any ``gaps_before``."""
        if self.spans_s:
            return list(self.spans_s)
        spans = pd.concat(
            piece["time_s"]
            .groupby(piece.get("gaps_before", np.zeros(len(piece))))
            .agg(["min", "max"])
            for piece in self.rows.pieces(["time_s", "gaps_before"])
        ).groupby(level=0)
        return list(zip(spans["min"].min(), spans["max"].max(), strict=True))


class _PickFile(NamedTuple):
    path: Path
    start: pd.Timestamp
    seconds: float
    cable: str


class _Share(NamedTuple):
    """What one file gives to a folder's picks, on their common clock."""

    path: Path
    offset_s: float
    gaps_before: int
    from_s: float = -np.inf
    to_s: float = np.inf

    def picks(self) -> pd.DataFrame:
        picks = _picks_in(self.path)
        picks = picks.assign(time_s=picks["time_s"] + self.offset_s, gaps_before=self.gaps_before)
        return picks[picks["time_s"].between(self.from_s, self.to_s, "left")]


def read_picks(path: str | Path, *, with_notes: bool = False) -> pd.DataFrame:
    """Read a table of ``time_s`` and ``distance_m``, or DAS4Whales' file or folder of picks.

    With ``with_notes`` the table needs a ``note`` too. Notes that are named and not numbered get
    numbers, and keep their ``note_name``. DAS4Whales' annotations and the tables of the paper's
    authors are read as they are. ``attrs["notes"]`` says what was left out.
    """
    given = load_picks(path, with_notes=with_notes)
    picks = given.picks
    picks.attrs["notes"] = [f"{Path(p.file).name}: {p.what}" for p in given.problems]
    return picks


def load_picks(path: str | Path, *, with_notes: bool = False) -> GivenPicks:
    path = Path(path).expanduser()
    if not with_notes and (path.is_dir() or is_das4whales_picks(path)):
        return _das4whales_picks(find_files(path, {".nc"}))
    if is_das4whales_picks(path):
        raise InputError(f"{path.name} holds picks, but no notes. Run detect_notes on it first.")
    return load_pick_table([path], with_notes=with_notes)


def load_pick_table(paths: Sequence[Path], *, with_notes: bool) -> GivenPicks:
    """From one file, or from several that are parts of one table."""
    table = read_pick_table(paths, with_notes=with_notes)
    problems = [Problem(str(paths[0]), what, "used", 0) for what in table.remarks]
    return GivenPicks(table.picks, table.start, problems, files=paths, has_notes=table.has_notes)


def is_das4whales_picks(path: Path) -> bool:
    if not (path.is_file() and h5py.is_hdf5(path)):
        return False
    try:
        with h5py.File(path) as file:
            return any(f"peaks_indexes_tp_{template}" in file for template in TEMPLATES)
    except OSError as error:  # damaged, which its reader goes on to say
        stop_if_machine_failed(path, error)
        return False


def _das4whales_picks(paths: Sequence[Path]) -> GivenPicks:
    """One clock for all files. Where two overlap, each gives the half further from its edge."""
    found, problems = survey(_das4whales_file, paths)
    if len(cables := {file.cable for file in found.values()}) > 1:
        raise InputError(
            f"These picks are from different cables or channels ({listing(sorted(cables))}). "
            "Give each a folder of its own."
        )
    if len(found) > 1 and (undated := [p.name for p, f in found.items() if pd.isna(f.start)]):
        raise InputError(f"These files of picks have no fileBeginTimeUTC: {listing(undated)}.")
    repeats = copies.find_copies(
        found.values(),
        key=lambda file: file.start,
        is_same=lambda one, other: _picks_in(one.path).equals(_picks_in(other.path)),
        worth=lambda file: file.seconds,
    )
    problems += [copies.as_problem(copy.path, original.path) for copy, original in repeats]
    repeated = {copy.path for copy, _ in repeats}
    originals = [file for path, file in found.items() if path not in repeated]
    first, *rest = sorted(originals, key=lambda file: (file.start, -file.seconds))
    last = first
    shares = [_Share(first.path, offset_s=0.0, gaps_before=0)]
    spans_s = [(0.0, first.seconds)]
    for file in rest:
        from_s = (file.start - first.start).total_seconds()
        heard_from_s, heard_to_s = spans_s[-1]
        if from_s + file.seconds <= heard_to_s:
            raise InputError(
                f"{last.path} and {file.path} hold different picks for the same time. Give each "
                "setting a folder of its own."
            )
        middle_s = -np.inf
        if from_s < heard_to_s:
            middle_s = (from_s + heard_to_s) / 2
            shares[-1] = shares[-1]._replace(to_s=middle_s)
            what = f"It overlaps {heard_to_s - from_s:.3g} s of {last.path}."
            problems.append(Problem(str(file.path), what, "used once", 0))
        if from_s > heard_to_s:
            spans_s.append((from_s, from_s + file.seconds))
        else:
            spans_s[-1] = heard_from_s, from_s + file.seconds
        shares.append(_Share(file.path, from_s, len(spans_s) - 1, from_s=middle_s))
        last = file
    rows = store(share.picks() for share in shares)
    stretches = (rows.between(*span_s) for span_s in in_stretches(rows))
    picks = store(some.sort_values(["time_s", "distance_m"]) for some in stretches)
    return GivenPicks(picks, first.start, problems, spans_s, list(found))


def _picks_in(path: Path) -> pd.DataFrame:
    parts = []
    with h5py.File(path) as file:
        templates = [name for name in TEMPLATES if f"peaks_indexes_tp_{name}" in file]
        if not templates:
            raise InputError("It is not one of DAS4Whales' files of picks.")
        header = dict(file.attrs)
        rate_hz = float(np.ravel(header["fs"])[0])
        spacing_m = float(np.ravel(header["dx"])[0])
        first, _, stride = header["selected_channels"]
        for template in templates:
            channel, sample = file[f"peaks_indexes_tp_{template}"][:]  # not as the file labels them
            columns = {
                "time_s": sample / rate_hz,
                "distance_m": (first + stride * channel) * spacing_m,
                "template": template,
                "template_snr_db": file[f"SNR_{template.lower()}"][:],
            }
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def _das4whales_file(path: Path) -> _PickFile:
    """Its picks are read to check them, but not kept."""
    last_s = _picks_in(path)["time_s"].max()
    with h5py.File(path) as file:
        header = dict(file.attrs)
    rate_hz = float(np.ravel(header["fs"])[0])
    first, stop, _ = header["selected_channels"]
    # "ns" is the length of one raw file, and not of the stretch that was picked.
    seconds = header["data_shape"][1] / rate_hz if "data_shape" in header else last_s
    start = pd.Timestamp(as_text(header.get("fileBeginTimeUTC", "NaT")).replace("_", " "))
    cable = f"{as_text(header.get('cablename', ''))} {first} to {stop}".strip()
    return _PickFile(path, start, float(np.nan_to_num(seconds)), cable)
