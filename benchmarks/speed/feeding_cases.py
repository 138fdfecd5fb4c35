"""Tags, and the SVM beside scikit-learn's and Intel's."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow.csv
import xarray as xr
from scipy.io import loadmat, savemat
from scipy.signal import filtfilt, firwin
from sklearn.svm import SVC
from timing import Case

from cetalab import feeding
from cetalab.feeding.classification import predictors
from cetalab.feeding.io.formats.plain_table import SENSORS
from cetalab.feeding.motion import filters
from cetalab.feeding.tags import table_of

GAMMA = 1 / 18


def plain_kinematics(path: Path) -> list[np.ndarray]:
    """Only pitch, its two parts, and ODBA."""
    acc = loadmat(path)["Aw"]
    pitch = np.arcsin(acc[:, 0] / np.linalg.norm(acc, axis=1))
    low = firwin(801, 0.05, fs=10)
    band = firwin(801, [0.05, 0.5], fs=10, pass_zero=False)
    odba = np.abs(acc - filtfilt(firwin(201, 0.2, fs=10), 1, acc, axis=0)).sum(axis=1)
    return [filtfilt(low, 1, pitch), filtfilt(band, 1, pitch), odba]


def cases(folder: Path, rng: np.random.Generator) -> Iterator[Case]:
    for hours in (rng.uniform(0.8, 1.5), rng.uniform(15, 25)):
        tag = feeding.simulate_tag(hours=hours, filmed=False, seed=int(rng.integers(2**20)))
        save_as_cats(tag, path := folder / "tag.mat")
        yield Case(
            "Reading and preparing a tag",
            f"{hours:.1f} h",
            lambda _, path=path: feeding.prepare(feeding.read_tag(path)),
            {"plain scipy": lambda _, path=path: plain_kinematics(path)},
            lambda _, path=path: loadmat(path),
            is_parallel=False,
        )

    for decimals in (4, 15):
        save_as_table(tag, path := folder / "tag.csv", decimals)
        yield Case(
            "Reading a tag's CSV",
            f"{path.stat().st_size / 1e6:.0f} MB, {decimals} decimals",
            lambda _, path=path: feeding.read_tag(path),
            {"pandas": lambda _, path=path: pd.read_csv(path, parse_dates=["time_utc"])},
        )

    x = predictors.paper_inputs(feeding.prepare(tag), predictors.PAPER).astype(float)
    x[:, [0, 16]] = (x[:, [0, 16]] - [20, 14]) / [22, 7]  # depth and hour, scaled like the rest
    rows = rng.permutation(np.flatnonzero(np.isfinite(x).all(axis=1)))
    x = x[rows]
    y = tag["true_mouth_open"].to_numpy()[rows].astype(int)
    yield Case(
        "SVM, training",
        "60,000 rows",
        lambda cores: feeding.GaussianSvm(GAMMA, n_jobs=cores).fit(x[:60_000], y[:60_000]),
        {"scikit-learn": lambda _: SVC(gamma=GAMMA, cache_size=2000).fit(x[:60_000], y[:60_000])},
        is_parallel=False,
    )
    train = x[:15_000], y[:15_000]
    ours = feeding.GaussianSvm(GAMMA).fit(*train)
    exact = SVC(gamma=GAMMA).fit(*train)
    intel = None
    if find_spec("sklearnex"):
        from sklearnex import svm

        intel = svm.SVC(gamma=GAMMA).fit(*train)
    for new in (x[-2000:], x[-150_000:]):
        yield Case(
            "SVM, predicting",
            f"{len(new):,} rows, {len(exact.support_):,} vectors",
            lambda cores, new=new: ours.set_params(n_jobs=cores).predict(new),
            {
                "intelex": intel
                and (lambda cores, new=new: intel.set_params(n_jobs=cores).predict(new)),
                "scikit-learn": lambda _, new=new: exact.predict(new),
            },
        )


def write_archive(folder: Path, scale: int, rng: np.random.Generator) -> tuple[Path, dict, str]:
    (data := folder / "data").mkdir(parents=True)
    events = []
    hours = rng.uniform(5, 8)
    for number in range(4):
        tag = feeding.simulate_tag(
            start_hour=6 * number, hours=hours, filmed=False, seed=int(rng.integers(2**20))
        )
        save_as_cats(tag, first := data / f"w{number}a.mat")
        bouts = filters.runs(tag["true_mouth_open"].to_numpy()[:122_400] == 1) / 10
        events += [(first.stem, "MouthOpen", *bout) for bout in bouts]
        for copy in range(1, scale):
            save_as_cats(
                tag.assign(depth_m=tag["depth_m"] + copy / 100), data / f"u{number}{copy}.mat"
            )
    columns = ["Observation id", "Behavior", "Start (s)", "Stop (s)"]
    pd.DataFrame(events, columns=columns).to_csv(folder / "audit.csv", index=False)
    return data, {"labels": folder / "audit.csv"}, f"{4 * scale} tags of {hours:.1f} h"


def first_stage(data: str, labels: str) -> None:
    with TemporaryDirectory() as scratch:
        feeding.prepare_all(
            feeding.load_recordings(data, labels=labels), place=Path(scratch).joinpath
        )


def save_as_table(tag: xr.Dataset, path: Path, decimals: int) -> None:
    columns = {name: tag[name].to_numpy() for name in ("depth_m", "speed_m_s")}
    for sensor, name in SENSORS.items():
        columns |= {f"{sensor}_{axis}": tag[name].to_numpy()[:, i] for i, axis in enumerate("xyz")}
    table = pd.DataFrame(columns, dtype=float).round(decimals)
    table.insert(0, "time_utc", tag.indexes["time"].as_unit("ms"))
    pyarrow.csv.write_csv(pyarrow.table(table), path)


def save_as_cats(tag: xr.Dataset, path: Path) -> None:
    local = tag.indexes["time"] + pd.Timedelta(hours=tag.utc_offset_h)
    days = 719_529 + (local - pd.Timestamp(0)) / pd.Timedelta(days=1)
    slips = np.vstack(
        [[1, 1], np.round(table_of(tag, "slip").to_numpy() * 10) + 1, [len(days)] * 2]
    )
    names = {
        "p": "depth_m",
        "Aw": "acc_g",
        "Gw": "gyro_rad_s",
        "Mw": "mag_ut",
        "speed": "speed_m_s",
    }
    held = {name: tag[ours].to_numpy() for name, ours in names.items()}
    held |= {
        "fs": 10.0,
        "DN": days.to_numpy(),
        "vidDN": days[0],
        "vidDurs": 12_240.0,
        "GPS": [tag.latitude, tag.longitude],
    }
    savemat(path, held | {"INFO": {"UTC": tag.utc_offset_h, "tagslip": slips}}, oned_as="column")
