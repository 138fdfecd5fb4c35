"""The three kinds of data: the authors' published files, a simulation, or the user's own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from cetalab.errors import InputError, listing, nearest
from cetalab.io.files import find_files
from cetalab.io.tables import TABLE_SUFFIXES
from cetalab.notebook import published_files, results_folder

__all__ = ["Origin", "locate", "locate_several"]

SIDE_FILES = {*TABLE_SUFFIXES, ".boris", ".gz", ".zip"}  # what a folder of labels may hold
# Copies for other programs, which can take minutes to checksum. A loader that reads one adds it.
EXPORT = re.compile(r"(_\d{3}\.(csv|zip)|\.Table\.\d+\.selections\.txt)$")
KEYWORDS = ("auto", "published", "simulated")
NOTICE = "cetalab_notice"  # marks the output that says which data a notebook has
Kind = Literal["published", "simulated", "own"]


@dataclass(frozen=True)
class Origin:
    """Where a notebook's data came from, and what the reader had to say about it.

    Attributes
    ----------
    kind
        "published", "simulated" or "own".
    notice
        A sentence on that, for the top of the notebook and the report.
    path
        The study's published files, the user's path or an earlier run's tables; None to simulate.
    settings
        The parameters of the earlier run that made these measurements, if one did.
    is_simulated
        Whether the main data is simulated, because the published files lack it.
    is_from_elsewhere
        Whether the published files are real, but from other studies than the paper's.
    """

    kind: Kind
    notice: str
    path: Path | None = None
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    study: str | None = None
    is_simulated: bool = False
    is_from_elsewhere: bool = False

    def noting(self, notes: Sequence[str]) -> Origin:
        return replace(self, notes=(*self.notes, *notes))

    def if_published(self, notice: str, **differences: bool) -> Origin:
        """Say what a notebook makes of the published files, if that is not the paper's own data."""
        changes: dict[str, Any] = {"notice": notice, **differences}
        return replace(self, **changes) if self.kind == "published" else self

    @property
    def published_folder(self) -> Path | None:
        """The study's published files, if this run uses them."""
        return self.path if self.kind == "published" else None


def locate(
    study: str, data: str | Path, *, measured_by: str | None = None, **own_only: object
) -> Origin:
    """Decide what ``data`` ("auto", "published", "simulated" or a path) means on this machine.

    Parameters
    ----------
    measured_by
        The notebook whose results folder can be the path. By default, any of the study's can.
    own_only
        Parameters that describe the user's files, and are refused without them.
    """
    given = [name for name, value in own_only.items() if value is not None]
    if data in KEYWORDS and given:
        raise InputError(f"{listing(given)} can only go with your own data. Give its path as data.")
    if data == "simulated":
        origin = SIMULATED
    elif data in KEYWORDS:
        origin = _published(study, is_required=data == "published")
    else:
        origin = of_path(data, study=study, measured_by=measured_by)
    return replace(origin, study=study)


SIMULATED = Origin("simulated", "Simulated data: nothing here reproduces the paper.")


def locate_several(studies: Sequence[str], data: str) -> Origin:
    """For a notebook that shows the published files of several studies, and simulates the rest."""
    if data not in KEYWORDS:
        raise InputError(f"This notebook takes no data of yours. data can be {listing(KEYWORDS)}.")
    origins = [locate(study, data) for study in studies]
    files = tuple(file for origin in origins for file in origin.files)
    if all(origin.kind == "published" for origin in origins):
        notice = f"The authors' {' and '.join(studies)}; the rest is simulated."
        return Origin("published", notice, files=files)
    if files:
        return Origin("simulated", "Mostly simulated data; each figure says which.", files=files)
    notice = "Simulated data: nothing here reproduces a paper."
    if data == "auto":
        notice += " `cetalab fetch` downloads the authors' files."
    return Origin("simulated", notice)


def of_path(
    data: str | Path, *, study: str | None = None, measured_by: str | None = None
) -> Origin:
    path = Path(data).expanduser()
    if not str(data).strip() or not path.exists():
        word = nearest(str(data), KEYWORDS, cutoff=0.7)
        hint = f" Did you mean {word!r}?" if word else ""
        raise InputError(f"data is {str(data)!r}, but there is no file or folder there.{hint}")
    if run := results_folder.read_run(path):
        if study not in (None, run["study"]) or measured_by not in (None, run["notebook"]):
            raise InputError(
                f"{path} holds the results of {run['notebook']}. Give those of "
                f"{measured_by or study}, or your data."
            )
        return _earlier_run(path, run)
    if (path / "scorecard.csv").is_file() and (path / "tables").is_dir():
        raise InputError(
            f"{path / results_folder.RUN} is missing or damaged. Run the first notebook again."
        )
    files = (path,) if path.is_file() else ()
    return Origin("own", f"Your own data: {path.resolve().name}.", path, files)


def side_files(given: Iterable[str | Path | None]) -> list[Path]:
    """Each file that is named, and the tables in each folder."""
    found = []
    for path in (Path(name).expanduser() for name in given if name):
        if not path.exists():
            raise InputError(f"There is no file {str(path)!r}.")
        if run := results_folder.read_run(path):
            found += [path / name for name in run["tables"] if (path / name).is_file()]
        elif path.is_dir():
            found += find_files(path, SIDE_FILES, may_be_none=True)
        else:
            found.append(path)
    return found


def check_output(origin: Origin, out: Path) -> None:
    """A folder of recordings is never written to."""
    if origin.kind == "own" and origin.path and out.resolve().is_relative_to(origin.path.resolve()):
        raise InputError(
            f"The results would go into your data, {origin.path.resolve()}. Give another folder "
            "as --out, or run from outside it."
        )


def _published(study: str, *, is_required: bool) -> Origin:
    entries = published_files.registry(study)
    folder = published_files.data_folder() / study
    command = f"`cetalab fetch {study}`"
    if missing := [entry.file for entry in entries if not entry.local.is_file()]:
        if is_required:
            raise InputError(
                f"Published files are missing from {folder}: {listing(missing)}. "
                f"Download them with {command}."
            )
        return Origin(
            "simulated",
            "Simulated data, because the published files are not on this machine: nothing here "
            f"reproduces the paper. Download them with {command}.",
        )
    if changed := [entry.file for entry in entries if not entry.is_intact()]:
        raise InputError(
            f"These files in {folder} are not as published: {listing(changed)}. "
            f"Download them again with {command}, or give an edited table as your own data."
        )
    files = tuple(entry.local for entry in entries)
    return Origin("published", "The authors' published data.", folder, files)


def _earlier_run(folder: Path, run: Mapping[str, Any]) -> Origin:
    """Measurements stay the kind of data that they were made from."""
    source = f"as measured by {run['notebook']}"
    if run["data"]["kind"] == "own":
        origin = Origin("own", f"Your own data, {source}.")
    else:
        notice = f"Simulated data, {source}: nothing here reproduces the paper."
        origin = Origin("simulated", notice)
    listed = [folder / name for name in (results_folder.RUN, *run["tables"])]
    present = tuple(path for path in listed if path.is_file() and not EXPORT.search(path.name))
    return replace(origin, path=folder / "tables", files=present, settings=run["parameters"])
