"""DAS beside the kvp package and DAS4Whales."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from scipy.signal import find_peaks
from sklearn.cluster import DBSCAN
from timing import Case

from cetalab import das
from cetalab.das.io.cable import route_at

FK = {"c_min": 1400.0, "c_max": 3300.0, "fmin": 14.0, "fmax": 30.0}
FILE_S = 50


def scene_of(rng: np.random.Generator, channels: int, seconds: float) -> das.Scene:
    spacing_m = float(rng.choice([6, 8, 12]))
    length_m = channels * spacing_m
    singers = [das.Singer(x_m=length_m * rng.uniform(0.3, 0.6), y_m=rng.uniform(400, 1000))]
    return das.Scene(
        cable=das.simulate_cable(length_m=length_m),
        singers=singers,
        seconds=seconds,
        spacing_m=spacing_m,
        seed=int(rng.integers(2**20)),
    )


def with_kvp(traces: np.ndarray) -> None:
    from kvp import KVP

    unknown = ("wavelet", "decimate", "keep_ghosts", "per_cycle")
    peer = KVP(**{name: value for name, value in asdict(das.RICKER).items() if name not in unknown})
    for trace in traces:
        peer.run(trace, 100.0)


def with_das4whales(values: np.ndarray, spacing_m: float) -> list[np.ndarray]:
    """Its f-k filter, two matched filters and peaks. The design of the filter is left out."""
    from das4whales import detect, dsp

    if (key := (values.shape, spacing_m)) not in _designs:
        _designs[key] = dsp.hybrid_ninf_gs_filter_design(
            values.shape, [0, len(values), 1], spacing_m, 100, FK
        )
    filtered = dsp.fk_filter_sparsefilt(values, _designs[key])
    peaks = []
    for high_hz, low_hz, seconds in das.Trial().templates:
        template = detect.gen_hyperbolic_chirp(low_hz, high_hz, seconds, 100)
        snr = dsp.snr_tr_array(detect.calc_nmf_correlogram(filtered, template))
        peaks += [find_peaks(row, height=4, distance=200)[0] for row in snr]
    return peaks


_designs: dict[tuple, object] = {}


def located_by_das4whales(picks: pd.DataFrame, cable: pd.DataFrame) -> None:
    from das4whales import loc

    for _, note in picks[picks["note"] >= 0].groupby("note"):
        times = note["time_s"].to_numpy()
        xyz = route_at(cable, note["distance_m"]) * [1, 1, -1]
        for side in (-1000, 1000):
            start = np.array([*xyz[times.argmin(), :2] + [0, side], -30, times.min()])
            loc.solve_lq(times, xyz, 1500.0, Nbiter=20, fix_z=True, ninit=start)


def cases(folder: Path, rng: np.random.Generator) -> Iterator[Case]:
    has_peer = find_spec("das4whales")
    for channels, seconds in [(rng.integers(60, 130), 60), (rng.integers(400, 600), 300)]:
        traces = 1e10 * scene_of(rng, channels, seconds).strain().to_numpy().astype(float)
        yield Case(
            "KVP picker",
            f"{len(traces)} channels, {seconds} s",
            lambda _, x=traces: das.pick_traces(x, rate_hz=100, kvp=das.RICKER),
            {"kvp": find_spec("kvp") and (lambda _, x=traces: with_kvp(x))},
        )

    for channels, seconds in [
        (2 * rng.integers(300, 500), 60),
        (2 * rng.integers(1200, 1800), 300),
    ]:
        scene = scene_of(rng, channels, seconds)
        strain = scene.strain()
        yield Case(
            "Strain to notes",
            f"{len(strain):,} channels, {seconds} s",
            lambda _, x=strain, s=scene: das.associate(das.pick(x), s.cable),
            {
                "DAS4Whales": has_peer
                and (lambda _, x=strain, s=scene: with_das4whales(x.to_numpy(), s.spacing_m))
            },
            weighed=["DAS4Whales"],
        )

    picks = das.pick(strain)
    cable = scene.cable
    long = pd.concat([picks.assign(time_s=picks["time_s"] + 300 * k) for k in range(10)])
    yield Case(
        "Picks to notes",
        f"{len(long):,} picks, 50 min",
        lambda _: das.associate(long, cable),
        {
            "plain DBSCAN": lambda cores: DBSCAN(0.2, n_jobs=cores).fit(
                long[["time_s", "distance_m"]] / [1, 1500]
            )
        },
    )
    notes = das.associate(picks, cable)
    yield Case(
        "Locating",
        f"{notes['note'].max() + 1} notes",
        lambda _: das.locate(notes, cable),
        {"DAS4Whales": has_peer and (lambda _: located_by_das4whales(notes, cable))},
        is_parallel=False,
    )


def write_header(file: h5py.File, scene: das.Scene, *, from_s: float) -> None:
    """That of the authors' export."""
    file.attrs["sampling_frequency"] = scene.rate_hz
    file.attrs["spatial_sampling"] = scene.spacing_m
    file.attrs["distance_start"] = 0
    file.attrs["unix_time_start"] = 1.7e9 + from_s


def write_archive(folder: Path, scale: int, rng: np.random.Generator) -> tuple[Path, dict, str]:
    (data := folder / "data").mkdir(parents=True)
    scene = scene_of(rng, rng.integers(1300, 1700), 6 * FILE_S)
    blocks = np.split(scene.strain().to_numpy(), 6, axis=1)
    for number in range(24 * scale):
        with h5py.File(data / f"{number:05d}.h5", "w") as file:
            file["data"] = blocks[number % 6]
            write_header(file, scene, from_s=FILE_S * number)
    scene.cable.to_csv(folder / "route.csv")
    return data, {"cable": folder / "route.csv"}, f"{20 * scale} min, {len(blocks[0]):,} channels"


def first_stage(data: str, cable: str) -> None:
    picks = das.detect(das.find_records(data)).stored
    das.describe_notes(das.associate(picks, das.read_cable(cable)))
