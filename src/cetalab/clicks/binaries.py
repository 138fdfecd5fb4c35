"""A folder of PAMGuard's binaries in place of sound, typed afresh by the paper's tests."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cetalab import batch
from cetalab.audio.inventory import site_folder, with_sites
from cetalab.clicks import pgdf
from cetalab.clicks.detecting import check_rate
from cetalab.clicks.summing import Detection, joined, merged, summarise
from cetalab.errors import InputError
from cetalab.files import Problem, absolute, find_files, identity, survey
from cetalab.inventory import UTC, Inventory, overlaps_s

CLICKS_AT_ONCE = 1000
BEFORE = 32  # samples of background; PAMGuard keeps 40 ahead of each click


def take_inventory(path: str | Path, *, sample_rate_hz: float | None) -> Inventory:
    """Copies, and time that two files of a site both cover, are used once."""
    if sample_rate_hz is None:
        raise InputError("PAMGuard's binaries do not hold their sampling rate. Set sample_rate_hz.")
    check_rate(sample_rate_hz, "The sound behind these binaries")
    root = absolute(path)
    found, problems = survey(pgdf.read_times, find_files(root, {".pgdf"}))
    rows: list[dict[str, Any]] = []
    first_with: dict[tuple[Any, ...], Path] = {}
    for file, (start, end, checksum) in found.items():
        if (first := first_with.setdefault((start, end, checksum), file)) != file:
            problems.append(Problem(str(file), f"It is a copy of {first}.", "skipped", 0))
            continue
        where = {"folder": site_folder(file, root), "recorder": "", "path": str(file)}
        when = {"start": start, "seconds": (end - start).total_seconds(), "clock": UTC}
        rows.append(where | when | {"rate_hz": sample_rate_hz})
    table = with_sites(pd.DataFrame(rows), root).sort_values(["site", "start"], ignore_index=True)
    return Inventory(table.assign(skip_s=overlaps_s(table, problems)), problems)


def read_all(
    inventory: Inventory, *, cache: str | Path | None = None, scheduler: str | None = None
) -> Detection:
    """As `detect_all`."""
    table = inventory.table
    rate_hz = float(table["rate_hz"].iloc[0])
    results = batch.run(
        partial(_read_one, rate_hz=rate_hz),
        list(zip(map(Path, table["path"]), table["skip_s"], strict=True)),
        key=lambda task: (identity(task[0]), task[1], rate_hz),
        cache=cache,
        label="    files",
        scheduler=scheduler,
    )
    return joined(table["site"].tolist(), results, inventory.problems)


def _read_one(task: tuple[Path, float], rate_hz: float) -> batch.Tables:
    file, skip_s = task
    try:
        clicks, channels, start, end = pgdf.read_click_file(file)
        pgdf.check_rate(clicks, rate_hz, file.name)
    except (InputError, OSError) as error:
        return batch.failed(file, error)
    clicks, parts = clicks[["time", "start_sample"]].assign(file=str(file)), []
    start += pd.Timedelta(seconds=skip_s)
    ours = clicks.index[clicks["time"] >= start] if skip_s else clicks.index
    for rows in np.array_split(ours, 1 + len(ours) // CLICKS_AT_ONCE):
        some = [clips.take(rows) for clips in channels]
        before = some[0]._replace(lengths=some[0].lengths.clip(max=BEFORE))
        parts.append(summarise(clicks.loc[rows], some, before, rate_hz, noise_from_clip=True))
    effort = pd.DataFrame({"start": [start], "seconds": (end - start).total_seconds()})
    return merged(parts) | {"effort": effort[effort["seconds"] > 0]}
