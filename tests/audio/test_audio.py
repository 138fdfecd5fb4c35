import shutil
import struct
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from cetalab import InputError, audio
from cetalab.audio import times

RATE = 8000
SOUND = np.round(np.random.default_rng(0).uniform(-0.5, 0.5, (RATE, 2)) * 128) / 128


@pytest.fixture
def record(tmp_path):
    def save(name, sound=SOUND, subtype="PCM_16"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, sound, RATE, subtype)
        return path

    return save


@pytest.mark.parametrize(
    ("name", "subtype"),
    [("a.wav", "PCM_U8"), ("a.WAV", "PCM_16"), ("a.wav", "FLOAT"), ("a.flac", "PCM_24")],
)
def test_every_encoding_gives_the_same_channel_and_silence_outside(record, name, subtype):
    samples = audio.scan(record(name, subtype=subtype)).read(-2, RATE + 1, channel=2)
    np.testing.assert_array_equal(samples, [0, 0, *SOUND[:, 1], 0])


@pytest.mark.parametrize("stated_bytes", [0, 600])
def test_sound_that_an_unfinished_header_hides_is_recovered(record, stated_bytes):
    path = record("a.wav", subtype="PCM_24")
    raw = path.read_bytes()
    at = raw.index(b"data") + 4
    path.write_bytes(raw[:at] + struct.pack("<I", stated_bytes) + raw[at + 4 :])
    file = audio.scan(path)
    np.testing.assert_array_equal(file.read(100, RATE), SOUND[100:, 0])
    assert "holds 1.0 s" in file.note


def test_a_trailing_chunk_is_not_sound_and_a_cut_file_is_as_long_as_it_is(record):
    path = record("a.wav")
    raw = path.read_bytes()
    path.write_bytes(raw + b"LIST" + struct.pack("<I", 40) + bytes(40))
    assert (audio.scan(path).n_frames, audio.scan(path).note) == (RATE, "")
    path.write_bytes(raw[: -4 * 4000])
    assert audio.scan(path).n_frames == 4000 and "cut short" in audio.scan(path).note


@pytest.mark.parametrize(
    "name",
    [
        "67416073.190805120000",
        "AMAR668.9.20190805T120000Z",
        "SOCAL41N_DL29_190805_120000.x",
        "20190805_120000",
        "PAM_20190805_120000_000",
        "190101010101.190805120000",
        "x_20190805_120000_20190805_130000",
    ],
)
def test_recorders_names(name):
    assert times.stamp_in(name).time == pd.Timestamp("2019-08-05 12:00")


@given(st.datetimes(pd.Timestamp("1990"), pd.Timestamp("2026")), st.sampled_from(times.PATTERNS))
def test_any_time_in_any_pattern_reads_back(time, pattern):
    time = time.replace(microsecond=0)
    assert times.stamp_in("5001." + time.strftime(pattern.replace("%f", "000"))).time == time


@pytest.mark.parametrize(
    ("stem", "start", "skip_s"),
    [
        ("67416073.210610033655", "2021-06-10 03:36:54", 0),
        ("67411977.171215195605", "2017-12-15 19:56:06.006472", 3),
    ],
)
def test_real_soundtrap_logs_give_utc_and_tell_of_tones(reference, record, stem, start, skip_s):
    path = record(f"{stem}.wav")
    shutil.copy(reference / f"clicks/soundtrap/{stem}.log.xml", path.parent)
    row = audio.take_inventory(path).table.iloc[0]
    assert (row["start"], row["clock"], row["skip_s"]) == (pd.Timestamp(start), "UTC", skip_s)
    shifted = audio.take_inventory(path, utc_offset_h=2)
    assert (
        shifted.table["start"][0].hour == row["start"].hour - 2
        and "differ" in shifted.problems[0].what
    )


def test_an_untidy_folder(record, write, tmp_path):
    record("s[1]/2019-08/20190805_120000.wav")
    record("s[1]/2019-08/20190805_120002.WAV", SOUND[::-1])
    record("s[1]/flac/20190805_120000.flac")
    record("s[1]/20190805_130000.wav")
    record("other/20190805_120000.wav", -SOUND)
    record("other/no time.wav")
    for name in (
        "other/._20190805_120000.wav",
        "other/20190805_140000.wav",
        "other/1.190805150000.sud",
    ):
        write(b"", name)
    inventory = audio.take_inventory(tmp_path)
    assert inventory.table[["site", "chain"]].values.tolist() == [
        ["other", 1],
        ["s[1]", 2],
        ["s[1]", 2],
        ["s[1]", 3],
    ]
    assert [problem.action for problem in inventory.problems] == ["skipped"] * 4


def test_files_without_times_are_refused_unless_said_to_be_undated(record):
    with pytest.raises(InputError, match="time_pattern"):
        audio.take_inventory(record("a.wav"))
    assert audio.take_inventory(record("a.wav"), time_pattern="undated").table["site"].item() == "a"


def test_two_recorders_in_one_folder_are_two_sites_and_a_packed_twin_is_a_copy(record, write):
    record("5001.191105121212.wav", 0 * SOUND)
    record("5002.191105121212.wav", 0 * SOUND)
    record("mono/5003.191105121212.wav", SOUND[:, 0])
    path = write(b"packed", "sud/5001.191105121212.sud")
    inventory = audio.take_inventory(path.parents[1], utc_offset_h=-3, channel=2)
    summary = inventory.summary()
    assert summary["first"].to_dict() == dict.fromkeys(
        ["5001", "5002"], pd.Timestamp("2019-11-05 15:12:12")
    )
    assert inventory.totals() == "Found 4 file(s): 2 used, 2 skipped (1 as duplicates)."
    with pytest.raises(InputError, match="Unpack it"):
        audio.take_inventory(path)


def test_silent_files_of_two_sites_are_not_copies(record, tmp_path):
    for site in "ab":
        record(f"{site}/20190805_120000.wav", 0 * SOUND)
    assert audio.take_inventory(tmp_path).counts() == (2, 0)


def test_float_sound_keeps_values_above_full_scale(record):
    np.testing.assert_array_equal(
        audio.scan(record("a.wav", 8 * SOUND, "FLOAT")).read(0, RATE), 8 * SOUND[:, 0]
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
def test_a_wav_over_4_gib_is_read_to_its_end(record):
    path = record("a.wav")
    with path.open("r+b") as file:
        file.seek(2**32 + path.stat().st_size - 4)
        file.write(struct.pack("<hh", 16384, 0))
    file = audio.scan(path)
    assert file.n_frames == 2**30 + RATE and file.read(file.n_frames - 1, file.n_frames) == 0.5
    path.unlink()


def test_a_duty_cycled_harp_file_is_refused_and_a_continuous_one_is_read(record):
    path = record("a.x.wav")
    raw = path.read_bytes()
    at = raw.index(b"data")

    def with_pieces(n):
        harp = b"harp" + struct.pack("<I", 56 + 32 * n) + bytes(56 + 32 * n)
        path.write_bytes(raw[:at] + harp + raw[at:])
        return path

    assert audio.scan(with_pieces(1)).n_frames == RATE
    with pytest.raises(InputError, match="duty cycle"):
        audio.scan(with_pieces(2))


def test_the_whole_one_of_several_copies_is_used_under_any_name(record, tmp_path):
    whole = record("fjord/5001.190805120000.wav", sound := np.tile(SOUND, (3, 1)))
    record("fjord/5001.190805130000.wav", -sound)
    record("fjord/Copy of 5001.190805120000.wav", sound)
    record("backup/5001.190805120000.wav", sound[:9000])
    cut = record("a/5001.190805120000.flac", sound)
    cut.write_bytes(cut.read_bytes()[:-20_000])
    inventory = audio.take_inventory(tmp_path)
    assert inventory.counts() == (2, 3) and inventory.table["path"][0] == str(whole)


def test_numbered_folders_are_sites_if_they_record_at_once_and_else_months(record, tmp_path):
    record("pair/01/20190805_120000.wav"), record("pair/02/20190805_120000.wav", -SOUND)
    record("bay/08/20190831_120000.wav"), record("bay/09/20190901_120000.wav")
    assert list(audio.take_inventory(tmp_path).summary().index) == ["bay", "pair 01", "pair 02"]


def test_a_file_without_its_log_takes_the_offset_of_the_others(record, write, tmp_path):
    record("1.190805120000.wav"), record("1.190805130000.wav")
    log = '<PROC_EVENT ID="4"><WavFileHandler SamplingStartTimeUTC="2019-08-05T10:00:00"/>'
    write(log, "1.190805120000.log.xml")
    table = audio.take_inventory(tmp_path).table
    assert table["start"].dt.hour.tolist() == [10, 11] and set(table["clock"]) == {"UTC"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_in_another_encoding_is_reported(record, tmp_path):
    shutil.copy(record("20190805_120000.wav"), tmp_path / "Fj\udcf8rd.wav")
    assert "not in UTF-8" in audio.take_inventory(tmp_path).problems[0].what
