"""Time the SVM beside scikit-learn's and Intel's, and the whole study from files.

Name the parts to run: predicting, study, training. The exact SVC of the last takes a long while.
"""

import resource
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.io import savemat
from sklearn.svm import SVC
from timing import compare, on_cores, timed

from cetalab import feeding
from cetalab.feeding import predictors, simulate
from cetalab.feeding.tags import table_of

GAMMA, PAPERS_ROWS = 1 / 18, 246_600


def labelled_rows(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Four audited whales' rows in random order, with depth and hour scaled like the rest."""
    plan = [a for a in simulate.study_plan(seed=seed).values() if a["filmed"]]
    tags = [feeding.prepare(feeding.simulate_tag(**arguments)) for arguments in plan]
    x = np.vstack([predictors.paper_inputs(tag, predictors.PAPER) for tag in tags]).astype(float)
    y = np.concatenate([tag["mouth_open"] for tag in tags])
    x[:, [0, 16]] = (x[:, [0, 16]] - [20, 14]) / [22, 7]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(x.sum(axis=1) + y)))
    return x[rows], y[rows].astype(int)


def predicting() -> None:
    x, y = labelled_rows(7)
    train, new = (x[:12_000], y[:12_000]), x[-50_000:]
    exact = SVC(gamma=GAMMA).fit(*train)
    for cores in (1, 2):
        with on_cores(cores):
            ours = feeding.GaussianSvm(GAMMA, n_jobs=cores).fit(*train)
            entrants = {
                "GaussianSvm": timed(lambda m=ours: m.predict(new)),
                "SVC": timed(lambda: exact.predict(new)),
                "scikit-learn-intelex": None,
            }
            if find_spec("sklearnex"):
                from sklearnex.svm import SVC as Accelerated

                intel = Accelerated(gamma=GAMMA, n_jobs=cores).fit(*train)
                entrants["scikit-learn-intelex"] = timed(lambda m=intel: m.predict(new))
            compare(
                f"50,000 rows, {len(exact.support_):,} support vectors, {cores} core(s)",
                entrants,
                rounds=2,
            )
    gap = np.abs(ours.decision_function(new[:5000]) - exact.decision_function(new[:5000])).max()
    print(f"  Largest difference in decision values: {gap:.1e}")


def training() -> None:
    (x, y), (other_x, other_y) = labelled_rows(7), labelled_rows(8)
    tests = {
        "other rows": (x[-30_000:], y[-30_000:]),
        "other whales": (other_x[:30_000], other_y[:30_000]),
    }
    print(f"\nTraining on {PAPERS_ROWS:,} rows, 1 core")
    with on_cores(1):
        for model in (feeding.GaussianSvm(GAMMA, n_jobs=1), SVC(gamma=GAMMA, cache_size=2000)):
            start = time.process_time()
            model.fit(x[:PAPERS_ROWS], y[:PAPERS_ROWS])
            seconds = time.process_time() - start
            accuracy = {name: f"{model.score(*test):.2%}" for name, test in tests.items()}
            print(f"  {type(model).__name__:<12}{seconds:8.1f} s  {accuracy}", flush=True)


def study() -> None:
    print("\n23 CATS files of 10.8 h to filtration rates, without the LSTM, 2 cores")
    with tempfile.TemporaryDirectory() as scratch:
        folder, events = Path(scratch, "tags"), []
        folder.mkdir()
        for number in range(23):
            tag = feeding.simulate_tag(start_hour=number, hours=10.8, filmed=False, seed=number)
            save_as_cats(tag, folder / f"w{number:02d} 10Hzprh.mat")
            if number % 6 == 0:  # four audits of 3.4 h, as in the paper
                edges = np.flatnonzero(
                    np.diff(tag["true_mouth_open"][:122_400], prepend=0, append=0)
                )
                events += [
                    (f"w{number:02d}", "MouthOpen", *bout) for bout in edges.reshape(-1, 2) / 10
                ]
        columns = ["Observation id", "Behavior", "Start (s)", "Stop (s)"]
        pd.DataFrame(events, columns=columns).to_csv(Path(scratch, "audit.csv"), index=False)
        ages = pd.DataFrame({"deployment": [f"w{n:02d}" for n in range(23)], "age": range(1, 24)})
        ages.to_csv(Path(scratch, "ages.csv"), index=False)
        models = str([name for name in feeding.make_models() if name != feeding.LSTM])
        command = [Path(sys.executable).with_name("cetalab"), "run", "feeding", "--data", "tags"]
        command += ["-p", "labels", "audit.csv", "-p", "ages", "ages.csv", "-p", "models", models]
        with on_cores(2):
            seconds = timed(
                lambda: subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
            )()
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    print(f"  {seconds:.0f} s, {peak:.2f} GB")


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


if __name__ == "__main__":
    for part in sys.argv[1:] or ["predicting", "study"]:
        {"predicting": predicting, "training": training, "study": study}[part]()
