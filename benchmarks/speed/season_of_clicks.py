"""Does memory grow with a season? Run the click study on many clicks, and on a tenth of them.

The recorders are on for some seconds of each hour, and hear nothing but buzzes. An analyst has
labelled a tenth of the hours, so both notebooks run. Ten million clicks need 6 GB of disk.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from click_cases import write_sound
from interfaces import CETALAB
from timing import run_command

from cetalab import clicks

RATE_HZ = 100_000
INTERVAL = 250  # samples from click to click, which is 400 a second
CLICKS_PER_EVENT = 10_000  # as in a season of 50 million clicks in 5,000 hours
SITES = {"North bay": "2019-08-01 00:00", "South bay": "2019-08-01 00:30"}  # and when they begin
SPECIES = ["beluga", "narwhal"]
LABELLED = 10  # one hour in so many


def buzz(species: str, rng: np.random.Generator) -> np.ndarray:
    """The louder half of a simulated train, without the time between its clicks."""
    sound, truth = clicks.simulate_audio(
        [species], rate_hz=RATE_HZ, buzz=False, seed=int(rng.integers(2**31))
    )
    middles = np.round(truth["time_s"].to_numpy() * RATE_HZ).astype(int)
    waves = sound[middles[:, None] + np.arange(INTERVAL) - INTERVAL // 2]
    louder = np.argsort(np.ptp(waves, axis=1))[len(waves) // 2 :]
    return waves[rng.choice(louder, CLICKS_PER_EVENT)].ravel()


def write_season(folder: Path, n_events: int, rng: np.random.Generator) -> None:
    """Each labelled hour has its own whale. The next hours are links to its sound, to save disk."""
    labels = []
    for site, first in SITES.items():
        for hour, start in enumerate(
            pd.date_range(first, periods=n_events // len(SITES), freq="h")
        ):
            path = folder / "data" / site / f"{start:%Y%m%d_%H%M%S}.wav"
            if hour % LABELLED == 0:
                species = SPECIES[len(labels) % 2]
                labels.append({"site": site, "start": start, "species": species})
                whale = write_sound(path, buzz(species, rng), RATE_HZ, 0)
            else:
                path.hardlink_to(whale)  # at another time, it is not taken for a copy
    pd.DataFrame(labels).to_csv(folder / "labels.csv", index=False)


def measure(n_clicks: float, folder: Path, seed: int) -> dict[str, float]:
    write_season(folder, round(n_clicks / CLICKS_PER_EVENT), np.random.default_rng(seed))
    options = ["-p", "labels", "labels.csv", "-p", "utc_offset_h", 0, "-p", "sensitivity_db", 173]
    cost = run_command([*CETALAB, "run", "clicks", "--data", "data", *options], folder)
    first, second = (
        json.loads((folder / "results" / name / "run.json").read_bytes())["headlines"]
        for name in ("detect_clicks", "classify_clicks")
    )
    return {
        "clicks": first["clicks"],
        "events": first["events"],
        "labelled": second["events"],
    } | cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clicks", type=float, default=12.5e6, help="planted; most are kept")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    rows = []
    # The larger goes first, so that any compiling counts against it.
    for n_clicks in (asked.clicks, asked.clicks / 10):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(n_clicks, Path(folder), asked.seed))
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="{:,.0f}".format))
    large, small = table.itertuples()
    mb_per_click = max(large.peak_mb - small.peak_mb, 0) / (large.clicks - small.clicks)
    print(f"Ten times the input takes {large.peak_mb / small.peak_mb:.2f} times the memory.")
    at_50_million = large.peak_mb + mb_per_click * (50e6 - large.clicks)
    print(f"On that slope, 50 million clicks take {at_50_million:,.0f} MB.")


if __name__ == "__main__":
    main()
