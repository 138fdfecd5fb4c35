"""A run loses nothing of the user's, and saves only results that belong together."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from sklearn.svm import SVC
from traitlets.config import Config

from cetalab import InputError
from cetalab.io.files import Problem, checksum
from cetalab.io.model_file import Model
from cetalab.notebook import origins, parameters, results_folder
from cetalab.notebook.run import Run
from cetalab.notebook.source import Source
from cetalab.runner.report import write_report

NOTEBOOK = "classify_whistles"
DEFAULTS = {name: each.default for name, each in parameters.declared(NOTEBOOK).items()}


def started(out, data, **changed):
    run = Run(NOTEBOOK, DEFAULTS | {"out": str(out), "data": str(data)} | changed, quick={})
    run.use(origins.locate("whistles", str(data)))
    return run


def finished(out, data, model="model", **changed):
    run = started(out, data, **changed)
    run.table(pd.DataFrame({"n": [1]}), "accuracy", rows=0)
    if model:
        run.text(model, "model.npz")
    run.finish({})
    return run.folder


def shelved(folder):
    shelves = folder.glob("set-aside/*")
    return {
        path.relative_to(shelf).as_posix(): path.read_text()
        for shelf in shelves
        for path in shelf.rglob("*.*")
    }


@pytest.fixture
def mine(write):
    return write("a\n1\n", "data/mine.csv")


def test_a_rerun_replaces_only_what_is_ours_and_unchanged(tmp_path, mine):
    folder = finished(tmp_path, mine)
    finished(tmp_path, mine, "second")
    assert not shelved(folder)
    (folder / "tables/accuracy.csv").write_text("corrected")
    (folder / "tables/notes.txt").write_text("mine")
    finished(tmp_path, mine, "third")
    assert shelved(folder) == {"tables/accuracy.csv": "corrected"}
    assert (folder / "tables/notes.txt").read_text() == "mine"
    assert (folder / "tables/model.npz").read_text() == "third"
    assert "files that you changed" in results_folder.read_run(folder)["data"]["notes"][0]


def test_a_model_that_a_rerun_does_not_make_again_is_kept(tmp_path, mine):
    folder = finished(tmp_path, mine)
    finished(tmp_path, mine, model=None)
    assert shelved(folder) == {"tables/model.npz": "model"}


def test_a_classifier_that_cannot_be_saved_costs_no_other_result(tmp_path, mine):
    run = started(tmp_path, mine)
    run.table(pd.DataFrame({"n": [1]}), "accuracy", rows=0)
    run.text("of the last time that this cell ran", "model.npz")
    run.model(Model(study="whistles", classifier=SVC(), features={}, classes=[]))
    run.finish()
    record = results_folder.read_run(run.folder)
    assert record["tables"] == ["tables/accuracy.csv"]
    assert "SVC cannot be saved" in record["data"]["notes"][-1]


def test_a_demonstration_never_replaces_results_of_own_data(cetalab, tmp_path, mine):
    folder = finished(tmp_path, mine)
    with pytest.raises(InputError, match="results of your own data"):
        started(tmp_path, "simulated")
    code, output = cetalab("run", "--out", tmp_path)
    assert code == 2 and "results of your own data" in output
    assert (folder / "tables/model.npz").read_text() == "model"


@pytest.mark.parametrize("name", ["data/other.csv", "data/mine.csv"])
def test_results_of_other_data_move_aside_whole(tmp_path, mine, write, name):
    folder = finished(tmp_path, mine)
    finished(tmp_path, write("a\n2\n3\n", name), "of other data")
    (shelf,) = folder.glob("set-aside/*")
    assert (shelf / "tables/model.npz").read_text() == "model" and results_folder.read_run(shelf)


def test_results_stored_by_0_2_0_move_aside_whole(reference, tmp_path, mine):
    stored = reference.parent / "released/0.2.0/measure_whistles"
    folder = shutil.copytree(stored, tmp_path / NOTEBOOK)
    with pytest.raises(InputError, match="results of your own data"):
        started(tmp_path, "simulated")
    finished(tmp_path, mine)
    (shelf,) = folder.glob("set-aside/*")
    for path in stored.rglob("*.*"):
        assert (shelf / path.relative_to(stored)).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("content", ["", '{"recorder": 7}', "[1]"])
def test_a_run_json_that_is_not_ours_is_passed_over(tmp_path, mine, write, content):
    write(content, f"out/{NOTEBOOK}/run.json")
    assert shelved(finished(tmp_path / "out", mine)) == {"run.json": content}
    write(content, "data/run.json")
    assert origins.locate("whistles", mine.parent).path == mine.parent


def test_results_of_another_notebook_are_refused_as_data(tmp_path, mine):
    with pytest.raises(InputError, match="Give those of detect_clicks"):
        origins.locate("clicks", finished(tmp_path, mine), measured_by="detect_clicks")


def test_a_page_of_the_users_is_kept_and_ours_is_replaced(tmp_path, mine, write):
    finished(tmp_path, mine)
    write("my page", "index.html")
    assert "index.html" in write_report(tmp_path)[0] and not write_report(tmp_path)
    assert shelved(tmp_path) == {"index.html": "my page"}


def test_names_that_a_file_system_would_confuse_get_a_file_each(tmp_path, mine):
    run = started(tmp_path, mine)
    names = ["a:b", "a_b", "a%3Ab", "A_B", "a/b", "é" * 200, "e" + "é" * 200]
    for name in names:
        run.text(name, f"{name}.txt")
    run.finish({})
    paths = list(run.folder.glob("tables/*.txt"))
    assert len({path.name.casefold() for path in paths}) == len(names)
    assert sorted(path.read_text(encoding="utf-8") for path in paths) == sorted(names)


def test_a_second_run_is_refused_until_the_first_ends_even_by_a_kill(cetalab, tmp_path, mine):
    script = "import sys; from pathlib import Path; from cetalab.notebook import results_folder\n"
    script += "lock = results_folder.hold(Path(sys.argv[1])); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", script, tmp_path / NOTEBOOK]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(InputError, match="Another run is writing"):
            started(tmp_path, mine)
        code, output = cetalab("run", NOTEBOOK, "--out", tmp_path)
        assert code == 2 and "Another run is writing" in output
        first.kill()
    assert results_folder.read_run(finished(tmp_path, mine))


class Kernel:
    """A small notebook in a live IPython, whose cells can be edited and run in any order."""

    def __init__(self, out):
        self.shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))
        self.folder = out / NOTEBOOK
        values = DEFAULTS | {"out": str(out), "data": "simulated", "quick": True}
        self.cells = {
            "parameters": "\n".join(f"{name} = {value!r}" for name, value in values.items()),
            "setup": "from cetalab.notebook import origins\nfrom cetalab.notebook.run import Run\n"
            f"run = Run({NOTEBOOK!r}, globals(), quick={{'n_iterations': 8}})",
            "data": "run.use(origins.locate('whistles', data))",
            "model": "run.text(str(n_trees), 'model.npz')\nrun.note('Trained.')",
            "finish": "run.finish({})",
        }

    def run(self, *names):
        for name in names or self.cells:
            outcome = self.shell.run_cell(self.cells[name], store_history=True, cell_id=name)
            outcome.raise_error()

    def edit(self, old, new):
        self.cells["parameters"] = self.cells["parameters"].replace(old, new)

    def saved(self):
        record = json.loads((self.folder / "run.json").read_text())
        model = (self.folder / "tables/model.npz").read_text()
        return record["parameters"]["n_trees"], int(model), record["data"]["notes"]


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    return Kernel(Path(tmp_path))


@pytest.mark.parametrize("cell", ["parameters", "setup", "data", "model", "finish"])
def test_any_cell_can_be_run_again(kernel, cell):
    kernel.run()
    kernel.run(cell, cell, "finish")
    assert kernel.saved() == (201, 201, ["Trained."])


@pytest.mark.parametrize(
    "cells",
    [
        ["parameters", "model"],
        ["parameters"],
        ["parameters", "setup"],
        ["parameters", "setup", "data"],
    ],
)
def test_a_changed_parameter_needs_every_cell_run_again(kernel, cells):
    kernel.run()
    kernel.edit("n_trees = 201", "n_trees = 50")
    with pytest.raises(InputError, match="Run All"):
        kernel.run(*cells, "finish")
    assert kernel.saved() == (201, 201, ["Trained."])
    kernel.run()
    assert kernel.saved() == (50, 50, ["Trained."])


def test_a_parameter_that_was_changed_and_changed_back_is_noticed(kernel):
    kernel.cells |= {"try": "n_trees = 50", "undo": "n_trees = 201"}
    with pytest.raises(InputError, match="n_trees changed"):
        kernel.run("parameters", "setup", "data", "try", "model", "undo", "finish")
    kernel.run("model", "finish")
    assert kernel.saved() == (201, 201, ["Trained."])


def test_a_cell_that_fails_when_run_again_does_not_cost_its_result(kernel):
    kernel.run()
    kernel.cells["model"] = "1 / 0"
    with pytest.raises(ZeroDivisionError):
        kernel.run("model")
    with pytest.raises(InputError, match=r"1 cell\(s\) failed"):
        kernel.run("finish")
    assert kernel.saved() == (201, 201, ["Trained."])


def test_a_misspelt_parameter_is_refused_until_it_is_mended(kernel):
    kernel.edit("n_trees = 201", "n_trees = 201\nn_tree = 50")
    with pytest.raises(InputError, match="no parameter 'n_tree'"):
        kernel.run()
    kernel.edit("n_trees = 201\nn_tree = 50", "n_trees = 50")
    kernel.run()
    kernel.cells["typed"] = "n_iteration = 3"
    with pytest.raises(InputError, match="no parameter 'n_iteration'"):
        kernel.run("typed", "finish")


def test_a_cell_that_runs_before_its_turn_is_still_outdated(kernel):
    kernel.cells["data"] += "\nsize = n_trees"
    kernel.cells["model"] = "run.note(str(size))"
    kernel.run()
    kernel.edit("n_trees = 201", "n_trees = 50")
    with pytest.raises(InputError, match="in order"):
        kernel.run("parameters", "setup", "model", "data", "finish")
    kernel.run("model", "finish")
    assert results_folder.read_run(kernel.folder)["data"]["notes"] == ["50"]


def test_data_that_has_changed_needs_the_later_cells_run_again(kernel, mine):
    kernel.edit("data = 'simulated'", f"data = {str(mine)!r}")
    kernel.run()
    kernel.run("data", "finish")
    mine.write_text("a\n2\n")
    with pytest.raises(InputError, match="data changed"):
        kernel.run("data", "finish")
    kernel.run("model", "finish")
    assert results_folder.read_run(kernel.folder)["input_sha256"] == {str(mine): checksum(mine)}


def test_a_model_that_the_first_notebook_applied_outlives_the_next_training(tmp_path, mine):
    folder = finished(tmp_path, mine, "applied")
    run = Run(NOTEBOOK, DEFAULTS | {"out": str(tmp_path), "data": str(mine)}, quick={})
    settings = {"model": str(folder / "tables/model.npz")}
    run.use(replace(origins.locate("whistles", mine), settings=settings))
    run.text("retrained", "model.npz")
    run.finish({})
    assert shelved(folder)["tables/model.npz"] == "applied"


def test_the_rate_of_click_binaries_is_not_taken_for_that_of_a_table(tmp_path, mine):
    defaults = {name: p.default for name, p in parameters.declared("classify_clicks").items()}
    given = {"out": str(tmp_path), "data": str(mine), "sample_rate_hz": 384_000}
    run = Run("classify_clicks", defaults | given, quick={})
    origin = origins.locate("clicks", mine)
    with pytest.raises(InputError, match="sample_rate_hz can only go with a table"):
        run.use(replace(origin, settings={"sample_rate_hz": None}))
    run.use(replace(origin, settings={"sample_rate_hz": 384_000.0}))
    run.finish({})
    assert results_folder.read_run(run.folder)


def test_sea_ice_beside_the_published_events_may_have_its_own_dates():
    known = parameters.declared("classify_clicks")
    given = {"sea_ice": "ice.csv", "time_format": "%d/%m/%Y"}
    assert not parameters.changed_about("your ", given, known)


def test_a_copy_records_the_parameters_that_it_adds(kernel):
    kernel.edit("n_trees = 201", "n_trees = 201\nn_trees_2 = 7\nweights = [1, 2.5]  # mine")
    kernel.cells["model"] += "\nrun.note(str(n_trees_2))"
    kernel.run()
    record = results_folder.read_run(kernel.folder)
    assert record["parameters"]["n_trees_2"] == 7 and record["parameters"]["weights"] == [1, 2.5]
    assert "weights" in record["changed_parameters"]


def test_a_new_notebook_has_parameters_of_its_own_and_no_scorecard(kernel, tmp_path, mine):
    kernel.cells = {
        "parameters": f"data = {str(mine)!r}\nout = {str(tmp_path)!r}\nband = (1, 2)\nlimit = 3",
        "injected": "# Parameters\nlimit = '5'",
        "setup": "from cetalab.notebook.run import Run\nrun = Run('my study', globals())",
        "table": "import pandas as pd\nrun.table(pd.DataFrame({'limit': [limit + 1]}), 'limits')",
        "finish": "run.finish()",
    }
    kernel.run()
    record = results_folder.read_run(tmp_path / "my study")
    assert record["parameters"]["limit"] == 5 and record["changed_parameters"] == ["limit"]
    assert (tmp_path / "my study/tables/limits.csv").read_text() == "limit,data_origin\n6,own\n"
    write_report(tmp_path)
    assert "my study" in (tmp_path / "index.html").read_text(encoding="utf-8")
    kernel.cells["injected"] = "# Parameters\nlimt = 5"
    with pytest.raises(InputError, match="no parameter 'limt'"):
        kernel.run()


def test_an_input_error_shows_its_message_alone(kernel, capsys):
    kernel.edit("n_trees = 201", "n_trees = 'many'")
    with pytest.raises(InputError):
        kernel.run()
    (line,) = capsys.readouterr().out.strip().splitlines()
    assert line.startswith("InputError: ") and "n_trees needs a whole number" in line


def test_problems_from_loading_and_from_later_cells_are_in_one_table(tmp_path, mine):
    run = Run(NOTEBOOK, DEFAULTS | {"out": str(tmp_path), "data": str(mine)})
    early = Problem("a.csv", "Line 3 is blank.", "used")
    late = Problem("b.wav", "It is empty.", "skipped")
    run.use(Source(origin=origins.locate("whistles", mine), data=None, problems=[early]))
    run.problems([early, late])
    run.figure(None, "nothing", "No figure.")
    run.finish()
    assert pd.read_csv(run.folder / "tables/problems.csv")["file"].tolist() == ["a.csv", "b.wav"]
    assert results_folder.read_run(run.folder)["figures"] == {}


def test_a_long_table_is_saved_in_pieces_and_none_of_an_earlier_run_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr("cetalab.io.pieces.delimited.MOST_ROWS", 4)
    folder = tmp_path / NOTEBOOK / "tables"
    expected = {9: ["n_001.csv", "n_002.csv", "n_003.csv"], 5: ["n_001.csv", "n_002.csv"]}
    for n_rows, names in (expected | {4: ["n.csv"], 0: ["n.csv"]}).items():
        run = started(tmp_path, "simulated")
        rows = pd.DataFrame({"n": range(n_rows)})
        assert len(run.detections([rows[:3], rows[3:]], "n")) == n_rows
        run.finish()
        assert {path.name for path in folder.iterdir()} == {*names, "n.parquet"}
        from_csv = pd.concat(pd.read_csv(folder / name) for name in names)
        for saved in (from_csv, pd.read_parquet(folder / "n.parquet")):
            assert saved["n"].tolist() == list(range(n_rows))
            assert set(saved["data_origin"]) <= {"simulated"}
        read_next = {path.name for path in origins.of_path(folder.parent).files}
        assert "n.parquet" in read_next and "n_001.csv" not in read_next


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (1, 1, 1)),
        ({"paper": True}, (2, 2, 1)),
        ({"paper": True, "quick": True}, (2, 3, 3)),
        ({"paper": True, "a": 7}, (7, 2, 1)),
        ({"paper": True, "a": 1}, (1, 2, 1)),
    ],
)
def test_paper_and_quick_set_only_what_the_user_did_not(given, expected):
    declared = {"paper": False, "quick": False, "a": 1, "b": 1, "c": 1}
    cells = ["\n".join(f"{k} = {v}" for k, v in each.items()) for each in (declared, given)]
    namespace = declared | given | {"In": [cells[0], f"# Parameters\n{cells[1]}"]}
    Run("mine", namespace, paper={"a": 2, "b": 2}, quick={"b": 3, "c": 3})
    assert (namespace["a"], namespace["b"], namespace["c"]) == expected
