"""The memory that `cetalab run das` takes for hours of 3,000 channels, and for a tenth of them.

Two whales sing throughout. The strain is a few simulated minutes, to which each file points under a
later start time, so it takes little disk. Most of the time goes on picking it, which --from-picks
leaves out, and on the paper's grid search, which --step-m can coarsen.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
from das_cases import write_header
from interfaces import CETALAB
from timing import run_command

from cetalab import das
from cetalab.io.pieces.disk_table import DiskTable

CHANNELS = 3000
SPACING_M = 10
LEVEL_DB = 23  # so that picks are about as dense as the authors' own, under a singer at Estepona
FILE_S = 288  # a three-hundredth of a day


def scene_of(rng: np.random.Generator) -> das.Scene:
    length_m = CHANNELS * SPACING_M
    singers = [
        das.Singer(
            x_m=length_m * rng.uniform(*shares),
            y_m=rng.uniform(400, 1000),
            interval_s=interval_s,
            level_db=LEVEL_DB,
            speed_km_h=0,  # so that the song goes on where the next file begins
        )
        for shares, interval_s in [((0.2, 0.35), 12.6), ((0.5, 0.65), 25)]
    ]
    cable = das.simulate_cable(length_m=length_m)
    seed = int(rng.integers(2**20))
    return das.Scene(cable=cable, singers=singers, seconds=FILE_S, spacing_m=SPACING_M, seed=seed)


def write_strain(here: Path, scene: das.Scene, n_files: int) -> Path:
    """Files that follow one another, each with the scene's strain."""
    folder = here / "strain"
    folder.mkdir()
    with h5py.File(here / "samples.h5", "w") as file:
        file["data"] = scene.strain().to_numpy()
        layout = h5py.VirtualLayout(file["data"].shape, file["data"].dtype)
        layout[:] = h5py.VirtualSource(file["data"])
    for number in range(n_files):
        with h5py.File(folder / f"{number:05d}.h5", "w") as file:
            file.create_virtual_dataset("data", layout)
            write_header(file, scene, from_s=FILE_S * number)
    return folder


def write_picks(here: Path, scene: das.Scene, n_files: int) -> Path:
    """One table of the picks that those files would give, with all their features."""
    record = scene.record()
    picks = das.detect([record]).picks
    later = (picks.assign(time_s=picks["time_s"] + FILE_S * n) for n in range(n_files))
    path = here / "picks.parquet"
    DiskTable.write((das.with_time_utc(each, record.start) for each in later), path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=4.8, help="of the longer run")
    parser.add_argument("--from-picks", action="store_true", help="give a table of picks as data")
    parser.add_argument("--step-m", type=float, default=das.Grid.step_m, help="of the grid search")
    parser.add_argument("--seed", type=int, default=np.random.default_rng().integers(10**6))
    options = parser.parse_args()
    scene = scene_of(np.random.default_rng(options.seed))
    print(f"{len(scene.distance_m):,} channels, seed {options.seed}")
    print("| Hours | Picks | Notes | Located | Seconds | Peak GB |\n|---|---|---|---|---|---|")
    write = write_picks if options.from_picks else write_strain
    for hours in (options.hours / 10, options.hours):
        with TemporaryDirectory() as scratch:
            here = Path(scratch)
            n_files = max(1, round(3600 * hours / FILE_S))
            data = write(here, scene, n_files)
            scene.cable.to_csv(here / "route.csv", index=False)
            settings = ["-p", "cable", "route.csv", "-p", "step_m", options.step_m]
            taken = run_command([*CETALAB, "run", "das", "--data", data, *settings], here)
            found = {}
            for record in here.glob("results/*/run.json"):
                found |= json.loads(record.read_bytes())["headlines"]
            counts = " | ".join(f"{found[name]:,}" for name in ("picks", "notes", "located"))
            cost = f"{taken['seconds']:.0f} | {taken['peak_mb'] / 1000:.2f}"
            print(f"| {n_files * FILE_S / 3600:.2f} | {counts} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
