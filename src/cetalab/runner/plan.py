"""Turn a command line into checked jobs, before any notebook starts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cetalab.errors import InputError, nearest
from cetalab.io.tables import TABLE_SUFFIXES
from cetalab.notebook import origins, parameters
from cetalab.runner.studies import AUDIO_NOTEBOOKS, GENERAL, NOTEBOOKS, STUDIES, STUDY_OF

OPTIONS = ["--data", "--quick", "--paper", "--out", "--dry-run"]
ALWAYS_FOLLOWS = "locate_singers"  # even beside the published files, it needs the first's notes
CHOOSES_BY_NAME = "classify_feeding"  # its model is a classifier's name; the others' is a file


@dataclass(frozen=True)
class Job:
    notebook: str
    parameters: dict[str, Any]  # only those that were given
    origin: origins.Origin
    out: Path
    after: str | None = None  # the notebook whose results are this one's data
    is_dry: bool = False
    skips_lessons: bool = False  # as every run on the user's own data does
    caches: Path | None = None  # the results folder whose caches it uses, if not its own

    @property
    def study(self) -> str | None:
        return STUDY_OF.get(self.notebook)

    @property
    def folder(self) -> Path:
        return self.out / self.notebook


def split_arguments(
    arguments: Sequence[str], options: Sequence[tuple[str, Any]] = ()
) -> tuple[list[str], dict[str, Any]]:
    """Separate names from ``-p KEY VALUE``, and add the parameters that came as ``options``.

    Values stay text, so that 007 keeps its zeros.
    """
    names = []
    pairs = list(options)
    rest = list(arguments)
    while rest:
        word = rest.pop(0)
        if word in ("-p", "--parameter"):
            if len(rest) < 2 or "=" in rest[0] or rest[1] == "-p":
                raise InputError("-p needs a name and then a value, such as: -p seed 1")
            pairs.append((rest[0], rest[1]))
            del rest[:2]
        elif word.startswith("-") and not re.match(r"-\.?\d", word):
            raise InputError(
                f"There is no option {word}. The nearest is {nearest(word, OPTIONS)}; "
                "parameters are set with -p KEY VALUE."
            )
        else:
            names.append(word)
    given: dict[str, Any] = {}
    for name, value in pairs:
        if given.setdefault(name, value) != value:
            raise InputError(f"{name} is given twice, as {given[name]} and {value}. Choose one.")
    return names, given


def select(names: Sequence[str]) -> list[str]:
    """The notebooks that these studies or notebooks stand for, in the order of the manual."""
    known = STUDIES | {notebook: [notebook] for notebook in NOTEBOOKS}
    for name in names:
        if name not in known:
            raise InputError(
                f"There is no study or notebook {name!r}. The nearest is {nearest(name, known)!r}."
            )
    return [n for n in NOTEBOOKS if not names or any(n in known[name] for name in names)]


def studies_to_fetch(names: Sequence[str], given: Mapping[str, Any]) -> list[str]:
    """Those whose published files this run would use if they were here."""
    if given.get("data", "auto") not in ("auto", "published"):
        return []
    chosen = select(names)
    wanted = {study for name in chosen for study in GENERAL.get(name) or [STUDY_OF[name]]}
    return [study for study in STUDIES if study in wanted]


def plan(names: Sequence[str], given: Mapping[str, Any]) -> list[Job]:
    """Give each selected notebook the parameters that it knows; refuse those that none knows."""
    chosen = select(names)
    data = given.get("data", "auto")
    if Path(data).suffix.lower() in TABLE_SUFFIXES:
        chosen = [n for n in chosen if n not in AUDIO_NOTEBOOKS or n in names]
    if data not in origins.KEYWORDS:
        chosen = [n for n in chosen if n not in GENERAL or n in names]
    declared = {notebook: parameters.declared(notebook) for notebook in chosen}
    everyone = {name: p for known in declared.values() for name, p in known.items()}
    parameters.checked(given, everyone)
    names_a_classifier = CHOOSES_BY_NAME in chosen and not Path(given.get("model", "")).suffix
    jobs: list[Job] = []
    for notebook, known in declared.items():
        values = parameters.checked({name: given[name] for name in given if name in known}, known)
        parameters.check_fit_the_data(values, known)
        if names_a_classifier and notebook != CHOOSES_BY_NAME:
            values.pop("model", None)
        study = STUDY_OF.get(notebook)
        origin = (
            origins.locate(study, data)
            if study
            else origins.locate_several(GENERAL[notebook], data)
        )
        out = Path(values.get("out", known["out"].default)).expanduser()
        earlier = [job.notebook for job in jobs if study and job.study == study]
        has_its_own_files = origin.kind == "published" and notebook != ALWAYS_FOLLOWS
        after = earlier[-1] if earlier and not has_its_own_files else None
        jobs.append(Job(notebook, values, origin, out, after))
    studies = dict.fromkeys(str(job.study) for job in jobs)
    if jobs[0].origin.kind == "own" and len(studies) > 1:
        raise InputError(f"Say which study your data is for: {' or '.join(studies)}.")
    origins.check_output(jobs[0].origin, jobs[0].out)
    return jobs


def as_dry_run(jobs: Sequence[Job]) -> list[Job]:
    """Their inventories alone, in a folder of their own so that no result is replaced."""
    out = jobs[0].out / "dry-run"
    if not any(job.study for job in jobs):
        raise InputError(f"{jobs[0].notebook} has no inventory. Name a study.")
    return [
        replace(job, parameters=job.parameters | {"out": str(out)}, out=out, is_dry=True)
        for job in jobs
        if job.after is None and job.study
    ]
