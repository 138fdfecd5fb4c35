"""Time click detection, from a file to typed clicks, beside a scipy chain that only triggers."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import lfilter, sosfilt
from timing import compare, on_cores, timed

from cetalab import audio, clicks
from cetalab.clicks.trigger import PAPER

RATE_HZ, MINUTES = 144_000, 10


def scipy_trigger(path: Path) -> int:
    sos, n_over = PAPER.sections(RATE_HZ), 0
    states = [np.zeros((2, 2)), np.zeros((2, 2)), np.zeros(1), np.zeros(1)]
    for x in soundfile.blocks(path, 2**16):
        y, states[0] = sosfilt(sos[:2], x, zi=states[0])
        z, states[1] = sosfilt(sos[2:], y, zi=states[1])
        short, states[2] = lfilter([0.1], [1, -0.9], z := np.abs(z), zi=states[2])
        long, states[3] = lfilter([1e-5], [1, 1e-5 - 1], z, zi=states[3])
        n_over += np.count_nonzero(short > 10**0.7 * long)
    return n_over


def write(path: Path, sound: np.ndarray, seconds: float) -> Path:
    path.parent.mkdir()
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16") as file:
        for _ in range(round(seconds * RATE_HZ / len(sound))):
            file.write(sound)
    return path


def everything(path: Path, cores: int = 1) -> None:
    clicks.detect_all(audio.take_inventory(path), n_jobs=cores)


quiet, trains = (
    clicks.simulate_audio(sources, seconds=20, seed=5)[0] for sources in ([], ["narwhal"])
)
buzzing = np.concatenate(
    [clicks.simulate_audio(["narwhal"], seconds=0.5, seed=s)[0] for s in range(40)]
)
cases = {
    "quiet WAV": (quiet, "wav"),
    "click trains, WAV": (trains, "wav"),
    "buzzes, WAV": (buzzing, "wav"),
    "quiet FLAC": (quiet, "flac"),
}
with tempfile.TemporaryDirectory() as folder:
    for name, (sound, suffix) in cases.items():
        path = write(Path(folder, name, f"20191001_000000.{suffix}"), sound, 60 * MINUTES)
        entrants = {
            "clicks.detect": timed(lambda p=path: clicks.detect(p)),
            "with measures, spectra": timed(lambda p=path: everything(p)),
            "scipy, trigger alone": timed(lambda p=path: scipy_trigger(p)),
            "reading alone": timed(
                lambda p=path: sum(1 for _ in soundfile.blocks(p, 2**16, dtype="int16"))
            ),
        }
        with on_cores(1):
            compare(
                f"{MINUTES} min, {name}, {len(clicks.detect(path)):,} triggers", entrants, rounds=2
            )

    path = write(Path(folder, "long", "20191001_000000.wav"), buzzing, 4800)
    with on_cores(2):
        compare(
            "80 min of buzzes, 2 cores",
            {"with measures, spectra": timed(lambda: everything(path, 2))},
            rounds=1,
        )
    tracemalloc.start()
    everything(path)
    print(f"  Peak allocation with one worker: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
