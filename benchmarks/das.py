"""Time the DAS picker beside the kvp package, a score map, and the paper's job from files.

`python benchmarks/das.py MINUTES` sets the longest record; it needs 106 MB of disk a minute.
"""

import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from timing import compare, on_cores, timed

from cetalab import das
from cetalab.das.cable import positions

FILE_S = 50


def picker(cores: int) -> None:
    singer = das.Singer(x_m=1200, y_m=500)
    scene = das.Scene(cable=das.simulate_cable(length_m=2560), singers=[singer], seconds=300)
    traces = 1e10 * scene.strain().to_numpy().astype(float)
    for kvp in (replace(das.RICKER, octaves=2), das.RICKER):
        entrants = {"cetalab": timed(lambda k=kvp: das.pick_traces(traces, rate_hz=100, kvp=k))}
        if cores == 1:
            entrants["kvp"] = (
                timed(lambda k=kvp: reference(traces, k)) if find_spec("kvp") else None
            )
        title = f"{len(kvp.centres_hz)} Ricker bands, {traces.size:,} samples, {cores} core(s)"
        compare(title, entrants, rounds=3)


def reference(traces: np.ndarray, settings: das.Kvp) -> None:
    from kvp import KVP

    unknown = ("wavelet", "decimate", "keep_ghosts")
    peer = KVP(**{name: value for name, value in asdict(settings).items() if name not in unknown})
    for trace in traces:
        peer.run(trace, 100.0)


def score_map() -> None:
    cable, distance_m = das.simulate_cable(), np.linspace(10_000, 15_000, 100)
    ranges = np.linalg.norm(positions(cable, distance_m) - [12_500, -700, 30], axis=1)
    scatter = np.random.default_rng(0).normal(0, 0.1, 100)
    picks = pd.DataFrame({"time_s": ranges / 1500 + scatter, "distance_m": distance_m})
    entrants = {"cetalab": timed(lambda: das.score_map(picks, cable))}
    compare("One 241 x 241 score map for 100 picks, 1 core", entrants, rounds=10)


def write_files(folder: Path, minutes: float) -> None:
    singers = [das.Singer(x_m=x_m, y_m=700, speed_km_h=0.3) for x_m in (12_000, 27_000)]
    scene = das.Scene(
        cable=das.simulate_cable(length_m=44_000), singers=singers, seconds=60 * minutes
    )
    record = scene.record()
    for start in range(0, record.n_samples, 100 * FILE_S):
        with h5py.File(folder / f"{start:09d}.h5", "w") as file:
            file["data"] = record.read(start, min(start + 100 * FILE_S, record.n_samples))
            file.attrs.update(sampling_frequency=100, spatial_sampling=10, distance_start=0)
            file.attrs["unix_time_start"] = 1.7e9 + start / 100


def files_to_notes(folder: str) -> None:
    """Run in a process of its own, so that the peak of memory is this work's."""
    start = time.perf_counter()
    records, _ = das.find_records(folder)
    picks = das.associate(das.detect(records).picks, method="paper")
    n_notes, seconds = len(das.describe_notes(picks)), time.perf_counter() - start
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    print(
        f"  {records[0].seconds / 60:5.0f} min: {seconds:6.1f} s, {peak_gb:.2f} GB, "
        f"{len(picks):,} picks, {n_notes:,} notes"
    )


def streaming(minutes: float) -> None:
    print("\nFrom files to measured notes: 4,400 channels at 100 Hz, 2 cores", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), minutes)
        for _ in range(3):
            subprocess.run([sys.executable, __file__, "--folder", folder], check=True)
            files = sorted(Path(folder).iterdir())
            for path in files[len(files) // 3 :]:
                path.unlink()


if __name__ == "__main__":
    if "--folder" in sys.argv:
        files_to_notes(sys.argv[-1])
    else:
        with on_cores(1):
            picker(1)
            score_map()
        with on_cores(2):
            picker(2)
            streaming(float(sys.argv[1]) if len(sys.argv) > 1 else 45)
