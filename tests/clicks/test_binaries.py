import struct

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cetalab import InputError, clicks
from cetalab.clicks import binaries

START_MS, RATE, N_CLICKS = 1_570_000_000_000, 144_000, 6


def binary(start_ms=START_MS):
    """A small file in PAMGuard's layout, and the bytes at which each click begins."""

    def text(*words):
        return b"".join(struct.pack(">H", len(word)) + word for word in words)

    def wrapped(kind, body):
        return struct.pack(">ii", 8 + len(body), kind) + body

    raw = struct.pack(">iii12s", 0, -1, 4, b"PAMGUARDDATA") + text(b"2.0", b"CORE")
    raw += struct.pack(">qqq", start_ms, 0, 0) + text(b"Click Detector", b"a", b"Clicks")
    raw += bytes(4) + wrapped(-3, struct.pack(">ii", 4, 0))
    t, edges = np.arange(100) - 50, []
    wave = (127 * np.exp(-((t / 8) ** 2)) * np.cos(2 * np.pi * t / 4)).astype(np.int8).tobytes()
    for i in range(N_CLICKS):
        edges.append(len(raw))
        head = struct.pack(">qHiqqi", start_ms + 1000 * i, 0x3C, 1, i, RATE * i, len(wave))
        raw += wrapped(1000, head + struct.pack(">iihihhf", 0, 1, 2, 0, 0, 0, 0.1) + wave)
    return raw + wrapped(-2, struct.pack(">iq", N_CLICKS, start_ms + 60_000)), [*edges, len(raw)]


@settings(max_examples=400)
@given(st.dictionaries(st.integers(0, 1100), st.integers(0, 255), max_size=3), st.integers(0, 2500))
def test_a_cut_or_corrupted_file_gives_its_intact_clicks_or_an_error(
    tmp_path_factory, changes, end
):
    raw, edges = binary()
    (path := tmp_path_factory.getbasetemp() / "fuzzed.pgdf").write_bytes(raw)
    whole = clicks.read_pgdf(path, sample_rate_hz=RATE)
    path.write_bytes(bytes(changes.get(at, byte) for at, byte in enumerate(raw))[:end])
    try:
        found = clicks.read_pgdf(path, sample_rate_hz=RATE)
    except InputError as error:
        assert "fuzzed.pgdf" in str(error)
        return
    touched = np.searchsorted(edges, list(changes), "right") - 1
    intact = whole.drop(touched, errors="ignore")
    assert len(found) <= N_CLICKS and len(found.merge(intact)) == len(intact)


def test_a_copy_and_a_cut_file_are_skipped_and_counted(write, tmp_path):
    raw, _ = binary()
    for name, content in {
        "north/a.pgdf": raw,
        "north/b.PGDF": binary(START_MS + 3_600_000)[0],
        "north/c.pgdf": raw[:500],
        "spare/a.pgdf": raw,
    }.items():
        write(content, name)
    inventory = binaries.take_inventory(tmp_path, sample_rate_hz=RATE)
    assert inventory.totals() == "Found 4 file(s): 2 used, 2 skipped (1 as duplicates)."
    summary = inventory.summary().loc["north"]
    assert (summary["first"], summary["gaps"]) == (pd.Timestamp(START_MS, unit="ms"), 1)
    assert len(binaries.read_all(inventory).clicks) == 2 * N_CLICKS
    with pytest.raises(InputError, match="Set sample_rate_hz"):
        binaries.take_inventory(tmp_path, sample_rate_hz=None)


def test_time_that_two_files_both_cover_counts_once(write, tmp_path):
    write(binary()[0], "a.pgdf"), write(binary(START_MS + 30_000)[0], "b.pgdf")
    write(b"", "clip.wav")
    study = clicks.load_recordings(tmp_path, sample_rate_hz=RATE)
    found = binaries.read_all(study.inventory)
    assert study.inventory.counts() == (2, 1)
    assert (found.effort["seconds"].sum(), len(found.clicks)) == (90, N_CLICKS)
