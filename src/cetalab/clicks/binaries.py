"""A folder of PAMGuard's binaries in place of sound, typed afresh by the paper's tests."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cetalab import batch
from cetalab.audio.inventory import site_folder
from cetalab.clicks import pgdf
from cetalab.clicks.detecting import check_rate
from cetalab.clicks.summing import Detection, joined, merged, summarise
from cetalab.errors import InputError
from cetalab.files import Problem, absolute, find_files, identity, survey
from cetalab.inventory import UTC, Inventory

CLICKS_AT_ONCE = 1000
BEFORE = 32  # samples of background; PAMGuard keeps 40 ahead of each click


def take_inventory(path: str | Path, *, sample_rate_hz: float | None) -> Inventory:
    """Of two copies, or two files of one site and one time, the first is used."""
    if sample_rate_hz is None:
        raise InputError("PAMGuard's binaries do not hold their sampling rate. Set sample_rate_hz.")
    check_rate(sample_rate_hz, "The sound behind these binaries")
    root = absolute(path)
    found, problems = survey(pgdf.read_times, find_files(root, {".pgdf"}))
    rows: list[dict[str, Any]] = []
    first_with: dict[tuple[Any, ...], Path] = {}
    for file, (start, end, checksum) in found.items():
        site = site_folder(file, root) or root.resolve().stem
        keys = [(site, start, end), (start, end, checksum)]
        if first := next((first_with[key] for key in keys if key in first_with), None):
            problems.append(Problem(str(file), f"It covers the time of {first}.", "skipped", 0))
            continue
        first_with |= dict.fromkeys(keys, file)
        where = {"site": site, "path": str(file), "start": start, "clock": UTC}
        rows.append(where | {"seconds": (end - start).total_seconds(), "rate_hz": sample_rate_hz})
    return Inventory.of(rows, problems, "site")


def read_all(
    inventory: Inventory, *, cache: str | Path | None = None, scheduler: str | None = None
) -> Detection:
    """As `detect_all`."""
    table = inventory.table
    rate_hz = float(table["rate_hz"].iloc[0])
    results = batch.run(
        partial(_read_one, rate_hz=rate_hz),
        list(map(Path, table["path"])),
        key=lambda file: (identity(file), rate_hz),
        cache=cache,
        label="    files",
        scheduler=scheduler,
    )
    return joined(table["site"].tolist(), results, inventory.problems)


def _read_one(file: Path, rate_hz: float) -> batch.Tables:
    try:
        clicks, channels, start, end = pgdf.read_click_file(file)
        pgdf.check_rate(clicks, rate_hz, file.name)
    except (InputError, OSError) as error:
        return batch.failed(file, error)
    clicks, parts = clicks[["time", "start_sample"]].assign(file=str(file)), []
    for rows in np.array_split(clicks.index, 1 + len(clicks) // CLICKS_AT_ONCE):
        some = [clips.take(rows) for clips in channels]
        before = some[0]._replace(lengths=some[0].lengths.clip(max=BEFORE))
        parts.append(summarise(clicks.loc[rows], some, before, rate_hz, noise_from_clip=True))
    effort = pd.DataFrame({"start": [start], "seconds": (end - start).total_seconds()})
    return merged(parts) | {"effort": effort}
