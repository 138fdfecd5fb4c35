"""Score the whistle finder and tracer on simulated whistles, and time both on two cores.

The seeds here are not those on which they were tuned.
"""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import resample_poly
from timing import compare, on_cores, timed

from cetalab import audio, datasets, raven, whistles
from cetalab.whistles.finding import BAND_HZ, THRESHOLD

# Stretches of real recordings, in seconds, in which we see no whistle.
BACKGROUNDS = {
    "20170728_031259_ch05_sel02.wav": (0, 0.5),
    "Rec-reher-test-test-20020814T115547.wav": (0.96, 1.37),
    "FB272_3_04.wav": (1.9, 2.9),
}
RATE_HZ = 192_000


def real_backgrounds() -> dict[str, np.ndarray]:
    """Each stretch at 48 kHz, forwards and backwards so that it can repeat without a step."""
    origin, found = datasets.locate("whistles", "auto"), {}
    for name, (begin_s, end_s) in BACKGROUNDS.items() if origin.path else []:
        file = audio.scan(origin.path / "audio" / name)
        sound = resample_poly(
            file.read(int(begin_s * file.rate_hz), int(end_s * file.rate_hz)), 48_000, file.rate_hz
        )[50:-50]
        found[name[:9]] = np.concatenate([sound, sound[::-1]])
    return found


def accuracy(folder: Path) -> None:
    rows, path = {}, folder / "a.wav"
    for title, background in {"simulated": None, **real_backgrounds()}.items():
        for snr_db in (3, 6, 10, 20):
            counts = []
            for seed in range(100, 104):
                sound, truth = whistles.simulate_audio(
                    n_whistles=40, snr_db=snr_db, rate_hz=48_000, background=background, seed=seed
                )
                soundfile.write(path, sound, 48_000, "FLOAT")
                counts.append(whistles.match_contours(whistles.find_whistles(path), truth))
            rows[title, snr_db] = whistles.detection_scores(pd.DataFrame(counts))
    print(pd.DataFrame(rows).T.rename_axis(["background", "SNR (dB)"]).round(2))


def write(path: Path, every_s: float, repeats: int) -> tuple[float, pd.DataFrame]:
    sound, truth = whistles.simulate_audio(
        n_whistles=round(120 / every_s), every_s=every_s, rate_hz=RATE_HZ, seed=200
    )
    path.parent.mkdir(exist_ok=True)
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16") as file:
        for _ in range(repeats):
            file.write(sound)
    return repeats * len(sound) / RATE_HZ, truth


def trace_and_measure(folder: Path) -> int:
    study = whistles.load_encounters(folder, selections=str(folder))
    points, _ = study.contours(band_hz=BAND_HZ, threshold=THRESHOLD, channel=1, cache=None)
    return len(whistles.measure_all(points, study.files, study.populations))


def speed(folder: Path) -> None:
    for every_s in (35, 5, 0.8):
        seconds, truth = write(path := folder / "find" / "a.wav", every_s, 4)
        taken = min(timed(lambda p=path: whistles.find_whistles(p))() for _ in range(2))
        print(f"Finding, a whistle every {every_s:g} s: {seconds / taken:.0f} x real time")
    for repeats in (1, 10):
        write(path, 5, repeats)
        tracemalloc.start()
        whistles.find_whistles(path, n_jobs=1)
        print(
            f"Peak allocation, {2 * repeats} min: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
        )
        tracemalloc.stop()

    seconds, truth = write(first := folder / "trace" / "0.wav", 0.8, 1)
    boxes = whistles.boxes_of(truth.assign(path="", snr_db=0)).iloc[:, :5]
    for number in range(16):
        path = first.with_name(f"{number}.wav")
        path.write_bytes(first.read_bytes())
        text = raven.selection_table(boxes.assign(path=str(path)), pd.Series({str(path): seconds}))
        path.with_suffix(".Table.1.selections.txt").write_text(text, encoding="utf-8")
    title = f"Tracing and measuring {trace_and_measure(first.parent):,} selections at 192 kHz"
    compare(title, {"cetalab": timed(lambda: trace_and_measure(first.parent))}, rounds=2)


with tempfile.TemporaryDirectory() as scratch, on_cores(2):
    accuracy(Path(scratch))
    speed(Path(scratch))
