"""PAMGuard's binaries: one file, and a folder of them."""

import struct

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cetalab import InputError, clicks
from cetalab.clicks.io import pgdf
from cetalab.clicks.io.pgdf_inventory import take_inventory
from cetalab.io import tables

START_MS = 1_570_000_000_000
RATE = 144_000
N_CLICKS = 6


def binary(start_ms=START_MS, module=b"Click Detector", name=b"a", stream=b"Clicks"):
    """A small file in PAMGuard's layout, and the bytes at which each click begins."""

    def text(*words):
        return b"".join(struct.pack(">H", len(word)) + word for word in words)

    def wrapped(kind, body):
        return struct.pack(">ii", 8 + len(body), kind) + body

    raw = struct.pack(">iii12s", 0, -1, 4, b"PAMGUARDDATA") + text(b"2.0", b"CORE")
    raw += struct.pack(">qqq", start_ms, 0, 0) + text(module, name, stream)
    raw += bytes(4) + wrapped(-3, struct.pack(">ii", 4, 0))
    t = np.arange(100) - 50
    edges = []
    wave = (127 * np.exp(-((t / 8) ** 2)) * np.cos(2 * np.pi * t / 4)).astype(np.int8).tobytes()
    for i in range(N_CLICKS):
        edges.append(len(raw))
        head = struct.pack(">qHiqqi", start_ms + 1000 * i, 0x3C, 1, i, RATE * i, len(wave))
        raw += wrapped(1000, head + struct.pack(">iihihhf", 0, 1, 2, 0, 0, 0, 0.1) + wave)
    return raw + wrapped(-2, struct.pack(">iq", N_CLICKS, start_ms + 60_000)), [*edges, len(raw)]


def test_binaries_equal_pambinaries(reference):
    for name, theirs in pd.read_csv(reference / "clicks/oracle/pgdf_clicks.csv").groupby("file"):
        rate_hz = {"Click.pgdf": 288_000, "click_v4_test2.pgdf": 150_000}.get(name, 48_000)
        ours = clicks.read_pgdf(path := reference / "clicks/pgdf" / name, sample_rate_hz=rate_hz)
        names = ["uid", "start_sample", "n_samples", "n_channels", "click_type"]
        np.testing.assert_array_equal(ours[names], theirs[names])
        np.testing.assert_array_equal(ours["time"], pd.to_datetime(theirs["millis"], unit="ms"))
        first = pgdf.read_click_file(path, rate_hz=rate_hz).channels[0]
        rms = np.sqrt(
            np.add.reduceat(first.samples.astype(float) ** 2, first.starts) / first.lengths
        )
        np.testing.assert_allclose(rms, theirs["first_channel_rms"], rtol=1e-6)


def test_other_binaries_are_refused_with_the_cause(reference, write):
    raw = (reference / "clicks/pgdf/click_v4_test2.pgdf").read_bytes()
    version_at = raw.index(b"\xff\xff\xff\xfd") + 7
    for content, rate_hz, message in [
        (
            (reference / "whistles/other_formats/whistleandmoan_v2_test1.pgdf").read_bytes(),
            96e3,
            "not a Click",
        ),
        (raw[:version_at] + b"\3" + raw[version_at + 1 :], 150e3, "version 3"),
        (raw[:60], 150e3, "cut short"),
        (raw, 96e3, "imply about 1"),
    ]:
        with pytest.raises(InputError, match=message):
            clicks.read_pgdf(write(content, "a.pgdf"), sample_rate_hz=rate_hz)


def test_binaries_become_events(reference):
    found = clicks.detect_all(
        take_inventory(reference / "clicks/pgdf/Click.pgdf", sample_rate_hz=288_000)
    )
    assert clicks.hourly_effort(found).item() == pytest.approx(597.8)
    assert clicks.hourly_events(found, min_clicks=1)["n_clicks"].item() == len(found.clicks) > 0


def test_a_period_cuts_a_binarys_clicks_and_effort(write):
    inventory = take_inventory(write(binary()[0], "a.pgdf"), sample_rate_hz=RATE)
    start, end = pd.to_datetime([START_MS + 1000, START_MS + 4000], unit="ms")
    found = clicks.detect_all(inventory, start=start, end=end)
    assert found.clicks["start_sample"].tolist() == [RATE, 2 * RATE, 3 * RATE]
    assert found.effort[["start", "seconds"]].to_numpy().tolist() == [[start, 3]]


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
    is_cut_off = np.array(edges[1:]) > end
    intact = whole[~is_cut_off].drop(touched, errors="ignore")
    assert len(found) <= N_CLICKS and len(found.merge(intact)) == len(intact)
    assert len(found) == N_CLICKS or found.attrs["notes"]


def test_a_file_cut_anywhere_gives_every_whole_click_and_says_so(write):
    raw, edges = binary()
    for end in range(edges[0], len(raw), 7):
        found = clicks.read_pgdf(write(raw[:end], "cut.pgdf"), sample_rate_hz=RATE)
        assert found["uid"].tolist() == [i for i in range(N_CLICKS) if edges[i + 1] <= end]
        assert "cut short" in found.attrs["notes"][0]


def test_a_real_file_with_a_blank_tail_keeps_its_clicks(reference, write):
    path = reference / "clicks/pgdf/click_v4_test3.pgdf"
    whole = clicks.read_pgdf(path, sample_rate_hz=48_000)
    raw = path.read_bytes()
    end = 0
    for _ in range(301):
        end = raw.index(struct.pack(">ih", 1000, 0), end + 1)
    blanked = write(raw[: end - 4] + bytes(50_000), "a.pgdf")
    found = clicks.read_pgdf(blanked, sample_rate_hz=48_000)
    assert not whole.attrs["notes"] and "300 whole" in found.attrs["notes"][0]
    pd.testing.assert_frame_equal(found, whole[:300])


def test_time_that_is_lost_to_a_cut_or_to_damage_is_no_effort(write):
    raw, edges = binary()
    holed = raw[: edges[2]] + bytes(edges[4] - edges[2]) + raw[edges[4] :]
    for content, n_clicks, seconds in [(raw[: edges[4] + 9], 4, [3]), (holed, 4, [1, 56])]:
        inventory = take_inventory(write(content, "a.pgdf"), sample_rate_hz=RATE)
        found = clicks.detect_all(inventory)
        assert (len(found.clicks), found.effort["seconds"].tolist()) == (n_clicks, seconds)
        assert [problem.action for problem in found.problems] == ["used"]


def test_one_damaged_click_costs_only_itself(write):
    raw, edges = binary()
    channel_map = edges[2] + 18
    path = write(raw[:channel_map] + bytes(4) + raw[channel_map + 4 :], "a.pgdf")
    found = clicks.detect_all(take_inventory(path, sample_rate_hz=RATE))
    assert len(found.clicks) == N_CLICKS - 1 and "1 of its 6" in found.problems[0].what


def test_each_detector_of_a_store_is_used_and_other_modules_are_listed(write, tmp_path):
    soundtrap = b"SoundTrap Click Detector"
    write(binary(name=b"high")[0], "bay/20191002/a.pgdf")
    write(binary(name=b"low")[0], "bay/20191002/b.pgdf")
    write(binary(module=soundtrap, name=soundtrap)[0], "fjord/c.pgdf")
    write(binary(stream=b"Trigger Background")[0], "bay/20191002/d.pgdf")
    write(binary(module=b"WhistlesMoans", stream=b"Contours")[0], "bay/20191002/e.pgdf")
    found = clicks.detect_all(take_inventory(tmp_path, sample_rate_hz=RATE))
    sites = ["bay Click Detector high", "bay Click Detector low", "fjord"]
    assert found.clicks["site"].value_counts().to_dict() == dict.fromkeys(sites, N_CLICKS)
    assert ["not a Click Detector's" in problem.what for problem in found.problems] == [True, True]


def test_a_cut_copy_adds_no_click_to_the_whole_file(write, tmp_path):
    raw, edges = binary()
    write(raw[: edges[4]], "a.pgdf")
    write(raw, "b.pgdf")
    found = clicks.detect_all(take_inventory(tmp_path, sample_rate_hz=RATE))
    assert (len(found.clicks), found.effort["seconds"].sum()) == (N_CLICKS, 60)


def test_a_copy_and_a_file_cut_before_any_click_are_skipped_and_counted(write, tmp_path):
    raw, _ = binary()
    for name, content in {
        "north/a.pgdf": raw,
        "north/b.PGDF": binary(START_MS + 3_600_000)[0],
        "north/c.pgdf": raw[:120],
        "spare/a.pgdf": raw,
    }.items():
        write(content, name)
    inventory = take_inventory(tmp_path, sample_rate_hz=RATE)
    assert inventory.totals() == "Found 4 file(s): 2 used, 2 skipped (1 as duplicates)."
    summary = inventory.summary().loc["north"]
    assert (summary["first"], summary["gaps"]) == (pd.Timestamp(START_MS, unit="ms"), 1)
    assert len(clicks.detect_all(inventory).clicks) == 2 * N_CLICKS
    with pytest.raises(InputError, match="Set sample_rate_hz"):
        take_inventory(tmp_path, sample_rate_hz=None)


def test_time_that_two_files_both_cover_counts_once(write, tmp_path):
    write(binary()[0], "a.pgdf")
    write(binary(START_MS + 30_000)[0], "b.pgdf")
    write(b"", "clip.wav")
    source = clicks.load_recordings(tmp_path, sample_rate_hz=RATE)
    found = clicks.detect_all(source.inventory)
    assert source.inventory.counts() == (2, 1)
    assert (found.effort["seconds"].sum(), len(found.clicks)) == (90, N_CLICKS)


@pytest.mark.parametrize(("later_ms", "n_clicks"), [(3000, 3), (3500, 6)])
def test_an_overlap_is_called_a_repeat_only_if_its_clicks_are(write, tmp_path, later_ms, n_clicks):
    write(binary()[0], "a.pgdf")
    raw, edges = binary(START_MS + later_ms)
    write(raw[: edges[n_clicks]] + raw[edges[-1] :], "b.pgdf")
    (problem,) = take_inventory(tmp_path, sample_rate_hz=RATE).problems
    assert problem.action == ("used once" if later_ms == 3000 else "used in part")


@pytest.mark.parametrize(
    "read",
    [
        lambda path: tables.read_cells(path, expected=["a"]),
        lambda path: clicks.read_pgdf(path, sample_rate_hz=144_000),
    ],
)
def test_a_huge_table_or_binary(tmp_path, read):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(2_000_000_001)
    with pytest.raises(InputError, match="limit of 2 GB"):
        read(path)
    path.unlink()


def test_binaries_skip_the_trigger_and_refuse_its_settings(write):
    inventory = take_inventory(write(binary()[0], "a.pgdf"), sample_rate_hz=RATE)
    stored = clicks.example_recording(inventory)
    assert clicks.running_means(stored) is None
    assert len(clicks.find_clips(stored)) == N_CLICKS
    with pytest.raises(InputError, match="cannot be set"):
        clicks.detect_all(inventory, settings=clicks.Trigger(threshold_db=10))
