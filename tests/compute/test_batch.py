"""Interrupted, resumed and distributed runs equal an unbroken one."""

import errno
import logging
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import soundfile

from cetalab import InputError, audio, clicks, das, feeding, whistles
from cetalab.clicks.simulate import write_deployment
from cetalab.compute import batch, compilation, fingerprints, store
from cetalab.whistles.simulate.sound import write_encounters


def square(number):
    if number < 0:
        raise InputError("It is negative.")
    logging.getLogger("squares").warning(number)  # a list here would be part of the cache's key
    return pd.DataFrame({"n": [number**2]})


def squares(numbers, cache, done, **options):
    handler = logging.Handler()
    handler.emit = lambda record: done.append(record.msg)
    logging.getLogger("squares").handlers = [handler]
    parts = [batch.Part(number, [Path(__file__)]) for number in numbers]
    return batch.for_each(square, parts, cache=cache, **options).table()["n"].tolist()


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_full_disk_and_a_power_cut_cost_only_what_was_being_written(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    squares([1, 2], tmp_path, [])
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(zipfile.ZipFile, "writestr", fail)
        squares([1, 2, 3], tmp_path, [])
    assert sum(path.is_file() for path in tmp_path.rglob("*")) == 3  # two results, and a tag
    next(tmp_path.glob("*.zip")).write_bytes(b"")
    assert squares([3, 2, 1, 4], tmp_path, done := []) == [9, 4, 1, 16]
    assert len(done) == 3 and {3, 4} < set(done)


def test_damage_to_any_byte_of_a_table_is_noticed_and_none_changes_a_result(tmp_path):
    squares([3], tmp_path, [])
    path = next(tmp_path.glob("*.zip"))
    intact = path.read_bytes()
    in_table = range(intact.index(b"PAR1"), intact.rindex(b"PAR1"))
    for at in [*in_table[::101], *range(in_table.start), *range(in_table.stop, len(intact), 3)]:
        damaged = bytearray(intact)
        damaged[at] ^= 0x10
        path.write_bytes(damaged)
        assert squares([3], tmp_path, done := []) == [9]
        assert done == [3] or at not in in_table  # a zip also has bytes that mean nothing


def test_one_entry_cannot_pass_for_another(tmp_path):
    squares([2, 3], tmp_path, [])
    shutil.copyfile(*tmp_path.glob("*.zip"))
    assert squares([2, 3], tmp_path, []) == [4, 9]


def test_a_part_that_fails_is_listed_and_all_failing_is_an_error(write):
    bad = batch.Part(-1, [write("-1", "bad.txt")])
    results = batch.for_each(square, [batch.Part(2, labels={"site": "bay"}), bad])
    assert results.table().to_dict("list") == {"n": [4], "site": ["bay"]}
    assert [problem[1:3] for problem in results.problems] == [("It is negative.", "skipped")]
    with pytest.raises(InputError, match=r"bad.txt: It is negative"):
        batch.for_each(square, [bad])


def counted(n):
    return pd.DataFrame({"n": range(n)})


def test_a_cached_table_is_counted_unread_and_outlives_its_deletion(tmp_path, monkeypatch):
    parts = [batch.Part(n, [Path(__file__)], {"site": site}) for n, site in [(5, "a"), (3, "b")]]
    batch.for_each(counted, parts, cache=tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(store.Stored, "load", None)
        table = batch.for_each(counted, parts, cache=tmp_path).on_disk()
        assert len(table) == 8
    assert table.read(["n"], where={"site": "b"})["n"].to_dict() == {5: 0, 6: 1, 7: 2}
    shutil.rmtree(tmp_path)
    assert table.read(["site"])["site"].tolist() == list("aaaaabbb")


def test_without_a_cache_what_outgrows_memory_waits_in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_HELD_BYTES", 10_000)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    table = batch.for_each(counted, [batch.Part(n) for n in (2, 5000, 3)], n_jobs=1).on_disk()
    assert len(list(tmp_path.rglob("*.zip"))) == 2
    assert table.read()["n"].tolist() == [*range(2), *range(5000), *range(3)]
    del table
    assert not any(tmp_path.iterdir())


def test_a_worker_that_cannot_see_the_cache_says_so(tmp_path):
    with pytest.raises(InputError, match="every machine sees"):
        store.Writer(counted, tmp_path / "not mounted" / "scratch")(3, None)


def test_any_function_of_a_file_maps_over_an_inventory(archive):
    def peak(path, *, gain):
        return pd.DataFrame({"peak": [gain * soundfile.read(path)[0].max()]})

    inventory = audio.take_inventory(min(archive.iterdir()))
    table = batch.for_each(peak, inventory, gain=2).table()
    assert table["file"].tolist() == inventory.table["path"].tolist()
    assert table["peak"][3] == 2 * soundfile.read(table["file"][3])[0].max() and "site" in table


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    write_deployment(folder, seconds=2, seed=0)
    return folder


def assert_same_clicks(found, expected):
    for name in ("clicks", "sums", "effort"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name))


def test_a_killed_run_resumes_with_a_file_added_and_a_new_threshold_is_not_stale(archive, tmp_path):
    folder = shutil.copytree(archive, tmp_path / "sound")
    cache = tmp_path / "cache"
    script = "import sys; from cetalab import audio, clicks\n"
    script += "clicks.detect_all(audio.take_inventory(sys.argv[1]), cache=sys.argv[2], n_jobs=1)"
    with subprocess.Popen([sys.executable, "-c", script, folder, cache]) as process:
        until(lambda: len(list(cache.glob("*.zip"))) >= 3)
        process.kill()
    kept = {path: path.stat().st_mtime_ns for path in cache.glob("*.zip")}
    soundfile.write(
        folder / "20200101_000000.wav", clicks.simulate_audio(["beluga"], seconds=2)[0], 144_000
    )
    inventory = audio.take_inventory(folder)
    assert len(kept) < len(inventory.table) - 1
    assert_same_clicks(
        clicks.detect_all(inventory, cache=cache), clicks.detect_all(inventory, n_jobs=1)
    )
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    strict = {"settings": clicks.Trigger(threshold_db=20)}
    assert_same_clicks(
        clicks.detect_all(inventory, cache=cache, **strict), clicks.detect_all(inventory, **strict)
    )


def test_the_cache_notices_an_edit_in_any_module_that_the_step_uses(tmp_path):
    package = tmp_path / "cetalab"
    shutil.copytree(fingerprints.PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    script = """
from pathlib import Path
import pandas as pd
from cetalab.compute.batch import Part, for_each
from cetalab.io.period import Period

def step(day):
    print("worked")
    return pd.DataFrame({"year": [Period.of(day).start.year]})

part = Part("25/8/69", [Path("cetalab/errors.py")])
print(for_each(step, [part], cache="cache").table()["year"].item())
"""

    def printed():
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()

    assert printed() == [b"worked", b"1969"] and printed() == [b"1969"]
    source = package / "io/dates.py"  # which the step does not name
    source.write_text(source.read_text().replace("year + 1900", "year + 2000"))
    assert printed() == [b"worked", b"2069"]


def test_the_cache_notices_a_constant_changed_in_a_live_kernel(archive, tmp_path, monkeypatch):
    inventory = audio.take_inventory(min(archive.iterdir()))
    assert 2 in set(clicks.detect_all(inventory, cache=tmp_path).clicks["click_type"])
    monkeypatch.setattr("cetalab.clicks.detection.click_types.FIRST_TYPE", 5)
    assert 2 not in set(clicks.detect_all(inventory, cache=tmp_path).clicks["click_type"])


def test_a_compiled_loop_is_cached_with_all_that_it_calls():
    behind = fingerprints.modules_behind("cetalab.forest.growing")
    assert "cetalab.forest.splitting" in behind and "cetalab.clicks" not in behind


def test_loops_compile_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (blocked := tmp_path / "a file").touch()
    monkeypatch.setattr(fingerprints, "PACKAGE", blocked)
    monkeypatch.setattr(compilation, "user_cache_path", lambda _: blocked)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    doubled = compilation.kernel(lambda x: 2 * x)
    assert doubled(2) == 4 and doubled.stats.cache_path is None


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers on loopback, each in a fresh interpreter."""
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"

    def start(role, *options):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", role, "--scheduler-file", file, *shared, *options]
        with (folder / f"{len(processes)}.log").open("wb") as log:
            processes.append(subprocess.Popen(command, cwd=folder, stderr=log))

    processes = []
    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder)
        until(lambda: (folder / "0.log").read_text().count("Register worker") == 2)
        yield str(file), processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster, archive, tmp_path):
    scheduler, workers = cluster
    inventory = audio.take_inventory(archive)
    n_done = []

    def kill_one():
        until(lambda: any(tmp_path.glob("*.zip")))
        workers[0].kill()
        n_done.append(len(list(tmp_path.glob("*.zip"))))

    (killer := threading.Thread(target=kill_one)).start()
    found = clicks.detect_all(inventory, cache=tmp_path, scheduler=scheduler)
    killer.join()
    assert n_done[0] < len(inventory.table) and workers[0].wait() and workers[1].poll() is None
    assert_same_clicks(found, clicks.detect_all(inventory))


def test_whistles_strain_and_tags_go_through_the_cluster_too(cluster, tmp_path):
    remote = {"scheduler": cluster[0], "cache": tmp_path / "cache"}
    (sound := tmp_path / "sound").mkdir()
    write_encounters(sound, n_whistles=5, seed=0)
    source = whistles.load_recordings(min(sound.iterdir()))
    pd.testing.assert_frame_equal(
        whistles.trace_all(source, **remote)[0], whistles.trace_all(source)[0]
    )

    cable = das.simulate_cable(length_m=1000, bend_deg=0)
    singer = das.Singer(x_m=500, y_m=300, level_db=20)
    strain = das.Scene(cable=cable, singers=[singer], seconds=120, spacing_m=20).strain()
    (fibre := tmp_path / "fibre").mkdir()
    for start in range(0, 12_000, 1000):
        strain[:, start : start + 1000].to_netcdf(fibre / f"{start}.nc")
    picks = das.detect(das.find_records(fibre), window_s=30, **remote).picks
    assert len(picks) and picks[["time_s", "distance_m"]].equals(
        das.pick(strain)[["time_s", "distance_m"]]
    )

    (tags := tmp_path / "tags").mkdir()
    feeding.simulate_tag(hours=0.2)["depth_m"].rename(time="time_utc").to_pandas().to_csv(
        tags / "a.csv"
    )
    raw = feeding.load_recordings(tags)
    place = tmp_path.joinpath
    local = feeding.prepare_all(raw, place=place)
    for _ in ("worked out", "from the cache"):
        pd.testing.assert_frame_equal(
            feeding.prepare_all(raw, place=place, **remote).rows, local.rows
        )


def test_a_scheduler_that_is_not_there_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="no scheduler file"):
        squares([1], None, [], scheduler=str(tmp_path / "absent.json"))
