"""Resampling a file as it is read, against scipy on the whole of it."""

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from cetalab import audio
from cetalab.clicks.extras.resampling import Resampled


@pytest.mark.parametrize("rate_hz", [100_001, 128_000, 144_000, 250_000, 288_000, 312_500, 576_000])
def test_any_frames_in_any_blocks_are_scipys(tmp_path, rate_hz):
    rng = np.random.default_rng(rate_hz)
    samples = rng.integers(-(2**15), 2**15, (9000, 2)).astype(np.int16)
    soundfile.write(tmp_path / "a.wav", samples, rate_hz)
    expected = resample_poly(samples[:, 1] / 2**15, 96_000, rate_hz, window=("kaiser", 4))
    resampled = Resampled(audio.scan(tmp_path / "a.wav"), 96_000)
    start, stop = np.sort(rng.choice(len(expected), 2, replace=False)).tolist()
    size = 9000 if rate_hz == 100_001 else int(rng.integers(100, 500))  # whose filter is long
    for frames in (slice(0, len(expected)), slice(start, stop)):
        blocks = resampled.blocks(frames.start, frames.stop, channel=2, size=size)
        # Single precision.
        np.testing.assert_allclose(np.concatenate(list(blocks)), expected[frames], atol=2e-6)
