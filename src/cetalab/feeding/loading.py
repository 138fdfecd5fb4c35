"""One call for each notebook that gives its tags in one shape, whichever kind they are.

Tags are large, so they are held as functions that read one.
"""

import filecmp
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from cetalab import datasets
from cetalab.errors import InputError, listing
from cetalab.feeding import predictors, published, readers, simulate
from cetalab.feeding.metadata import Metadata, deployment_name, read_labels, read_metadata
from cetalab.feeding.preparing import prepare
from cetalab.files import Problem, find_files, survey
from cetalab.inventory import UNDATED, UTC, Inventory
from cetalab.parallel import map_with_progress

Result = TypeVar("Result")
Readers = Mapping[str, Callable[[], xr.Dataset]]
SIMULATED_AGES = [5, 8, 30, 2, 1, 3, 10, 16, 21, 28, 12]


@dataclass(frozen=True, kw_only=True)
class RawTags:
    origin: datasets.Origin
    readers: Readers
    paths: Mapping[str, Path] = field(default_factory=dict)
    metadata: Metadata = field(default_factory=Metadata)
    inventory: Inventory | None = None  # of the user's files
    toolbox_speed: np.ndarray | None = None  # for the tag with jiggle, from another program


@dataclass(frozen=True, kw_only=True)
class Study:
    """Prepared tags that all have the predictors ``held``."""

    origin: datasets.Origin
    kind: str  # of the tags, which are simulated even beside the published files
    readers: Readers
    labelled: dict[str, xr.Dataset]
    held: list[str]
    ages: pd.Series
    authors_whales: pd.DataFrame | None

    @property
    def unlabelled(self) -> list[str]:
        return [name for name in self.readers if name not in self.labelled]

    def each(
        self, function: Callable[[xr.Dataset], Result], names: Collection[str] | None = None
    ) -> dict[str, Result]:
        """``function`` of those tags, or of all, with only a few in memory at a time."""
        chosen = list(self.readers if names is None else names)
        return dict(
            zip(
                chosen,
                map_with_progress(
                    lambda name: function(self.readers[name]()), chosen, label="    tags"
                ),
                strict=True,
            )
        )


def load_tags(
    data: str | Path = "auto",
    *,
    labels: str | None = None,
    behaviour: str = "MouthOpen",
    unseen: Collection[str] = (),
    subject: str | None = None,
    close_open: bool = False,
    utc_offset_h: float | None = None,
    axes: str | None = None,
    time_format: str = "ISO8601",
    length: float = 1,
    seed: int = 0,
    **table_paths: str | None,
) -> RawTags:
    """Load ``data``: "auto", "published", "simulated", or a tag file or folder of them.

    ``table_paths`` are those of the ``ages``, ``slips``, ``videos`` and ``fixes``.
    """
    origin = datasets.locate(
        "feeding", data, labels=labels, utc_offset_h=utc_offset_h, axes=axes, **table_paths
    )
    if origin.path is None:
        return RawTags(origin=origin, readers=_simulated(length, seed))
    if origin.kind == "published":
        return RawTags(
            origin=origin,
            readers=published.real_tags(origin.path),
            toolbox_speed=published.toolbox_speed(origin.path),
        )
    others = [Path(path).expanduser().resolve() for path in [labels, *table_paths.values()] if path]
    paths, problems = _files(origin.path, readers.SUFFIXES, others)
    metadata = Metadata(
        known={
            kind: read_metadata(kind, path, paths, time_format=time_format)
            for kind, path in table_paths.items()
            if path
        },
        events=read_labels(
            labels,
            paths,
            behaviour=behaviour,
            unseen=unseen,
            subject=subject,
            close_open=close_open,
        )
        if labels
        else {},
        behaviour=behaviour,
        unseen=unseen,
        subject=subject,
    )

    def reader(name: str) -> partial[xr.Dataset]:
        offset = metadata.value(name, "utc_offset_h")
        offset = utc_offset_h if offset is None else offset
        return partial(
            readers.read_tag, paths[name], utc_offset_h=offset, axes=axes, time_format=time_format
        )

    every = {name: reader(name) for name in paths}
    inventory = _inventory(every, paths, problems)
    usable = {name: every[name] for name in inventory.table["deployment"]}
    return RawTags(
        origin=origin, readers=usable, paths=paths, metadata=metadata, inventory=inventory
    )


def load_study(
    data: str | Path = "auto", *, ages: str | None = None, length: float = 1, seed: int = 0
) -> Study:
    """Load ``data``: "auto", "published", "simulated", or tags from ``prepare_tags``."""
    origin = datasets.locate("feeding", data, ages=ages)
    is_made = origin.path is None or origin.kind == "published"
    if origin.path is None or is_made:
        raw = _simulated(length, seed)
    else:
        others = [Path(ages).expanduser().resolve()] if ages else []
        is_ours = origin.path.name == "tables" and any(origin.path.glob("*.nc"))
        paths, _ = _files(origin.path, {".nc"} if is_ours else readers.SUFFIXES, others)
        raw = {name: partial(readers.read_tag, path) for name, path in paths.items()}

    def read(name: str) -> xr.Dataset:
        tag = raw[name]().assign_attrs(name=name)
        return tag if "cetalab_format" in tag.attrs else prepare(tag)

    reader = cache(read) if is_made else read

    def look_at(name: str) -> tuple[list[str], float, xr.Dataset | None]:
        tag = reader(name)
        is_labelled = "mouth_open" in tag and bool(tag["mouth_open"].notnull().any())
        return predictors.held_by(tag), tag.attrs.get("age", np.nan), tag if is_labelled else None

    found = dict(zip(raw, map_with_progress(look_at, list(raw), label="    tags"), strict=True))
    labelled = {name: tag for name, (_, _, tag) in found.items() if tag is not None}
    if not labelled:
        raise InputError(
            "No tag has labels to learn from. Give prepare_tags a BORIS export as labels."
        )
    held = [p for p in predictors.PAPER if all(p in found[name][0] for name in labelled)]
    notes = (
        [f"Not every labelled tag has {listing(absent)}, so no model uses them."]
        if (absent := [p for p in predictors.PAPER if p not in held])
        else []
    )
    lacking = {name: [p for p in held if p not in has] for name, (has, _, _) in found.items()}
    notes += [
        f"{name} is left out: it has no {listing(absent)}."
        for name, absent in lacking.items()
        if absent
    ]
    usable = [name for name in raw if not lacking[name]]
    age = pd.Series({name: found[name][1] for name in usable}, dtype=float)
    if ages:
        age.update(read_metadata("ages", ages, usable)["age"])
    if age.isna().any():
        notes.append(f"No age, and so no volume, for {listing(age.index[age.isna()])}. Give ages.")
    return Study(
        origin=origin.noting(notes),
        kind="simulated" if is_made else origin.kind,
        readers={
            name: partial(labelled.__getitem__ if name in labelled else reader, name)
            for name in usable
        },
        labelled=labelled,
        held=held,
        ages=age,
        authors_whales=published.authors_whales(origin.path)
        if origin.path and origin.kind == "published"
        else None,
    )


def _inventory(
    every: Mapping[str, partial[xr.Dataset]], paths: Mapping[str, Path], problems: list[Problem]
) -> Inventory:
    names = {path: name for name, path in paths.items()}

    def describe(path: Path) -> dict[str, Any]:
        tag = every[names[path]](brief=True)
        start, seconds = tag.indexes["time"][0], tag.sizes["time"] / tag.rate_hz
        return {
            "deployment": names[path],
            "path": str(path),
            "start": start,
            "seconds": seconds,
            "clock": UTC if start.year > 1970 else UNDATED,
            "rate_hz": tag.rate_hz,
            "skip_s": seconds - int(tag["depth_m"][tag["on_whale"]].count()) / tag.rate_hz,
        }

    found, unread = survey(describe, list(names))
    return Inventory.of(found.values(), [*problems, *unread], "deployment")


def _files(
    path: Path, suffixes: Collection[str], others: Collection[Path]
) -> tuple[dict[str, Path], list[Problem]]:
    """A file for each deployment: CATS writes each as both .mat and .nc, and people make copies."""
    files = [
        f for f in find_files(path, suffixes) if not any(map(f.resolve().is_relative_to, others))
    ]
    paths: dict[str, Path] = {}
    problems, by_size = [], defaultdict[int, list[Path]](list)
    for file in sorted(files, key=lambda file: (len(file.parts), len(file.stem), file)):
        alike = by_size[file.stat().st_size]
        if twin := next((other for other in alike if filecmp.cmp(other, file, False)), None):
            problems.append(Problem(str(file), f"It is a copy of {twin}.", "skipped", 0))
        elif (first := paths.setdefault(name := deployment_name(file), file)) == file:
            alike += [file] * bool(file.stat().st_size)
        elif first.suffix == file.suffix:
            raise InputError(f"{first} and {file} have one name. Rename or remove one.")
        else:
            paths[name], spare = (first, file) if _is_readable(first) else (file, first)
            what = f"It is the deployment of {paths[name].name}."
            problems.append(Problem(str(spare), what, "skipped", 0))
    paths = dict(sorted(paths.items(), key=lambda pair: pair[1]))
    if not paths:
        raise InputError(f"{path} holds no tag files besides the tables that describe them.")
    return paths, problems


def _is_readable(path: Path) -> bool:
    try:
        readers.read_tag(path, utc_offset_h=0, brief=True)
    except Exception:  # each format's library has its own errors for a damaged file
        return False
    return True


def _simulated(length: float, seed: int) -> Readers:
    if not 0 < length <= 10:
        raise InputError(f"length must be above 0 and at most 10, not {length}.")

    def make(age: float, arguments: dict[str, Any], is_raw: bool) -> xr.Dataset:
        tag = simulate.simulate_tag(**arguments).assign_attrs(age=age)
        return simulate.as_recorded(tag, seed=seed) if is_raw else tag

    plan = simulate.study_plan(share=length, seed=seed)
    plan["raw whale"] = {
        "start_hour": 10,
        "hours": 1.5,
        "n_slips": 1,
        "filmed": False,
        "seed": 100 * seed + 99,
    }
    return {
        name: partial(make, age, arguments, name == "raw whale")
        for (name, arguments), age in zip(plan.items(), SIMULATED_AGES, strict=True)
    }
