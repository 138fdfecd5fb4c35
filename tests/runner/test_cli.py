import re

import nbformat
import pandas as pd
import papermill
import pytest

from cetalab.notebook import published_files
from cetalab.notebook.packaged import notebook_path
from cetalab.runner import verdicts
from cetalab.runner.execute import OwnKernel
from cetalab.runner.plan import plan
from cetalab.runner.studies import STUDIES


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "ntrees", "5"], "nearest is 'n_trees'"),
        (["-p", "n_trees", "many"], "whole number"),
        (["-p", "seed=1"], "name and then a value"),
        (["-p", "seed", "1", "-p", "seed", "2"], "seed is given twice"),
        (["--data", "simulated", "-p", "data", "auto"], "data is given twice"),
        (["--data", "simulated", "--data", "auto"], "data is given twice"),
        (["das", "--data", "simulated", "-p", "scheduler", "x.json"], "only go with your own"),
        (["clicks", "-p", "label_column", "Art"], "only go with your own"),
        (["--quik"], "nearest is --quick"),
        (["click"], "nearest is 'clicks'"),
        (["clicks", "-p", "n_iterations", "3"], "no parameter 'n_iterations'"),
        (["clicks", "--data", "absent.csv"], "no file or folder"),
        (["--data", __file__], "which study"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(cetalab, tmp_path, arguments, message):
    code, output = cetalab("run", *arguments, "--out", tmp_path / "out")
    assert code == 2 and message in output
    assert not (tmp_path / "out").exists()


def test_each_notebook_gets_only_the_parameters_that_it_knows():
    jobs = plan(["classify_clicks", "classify_whistles"], {"take_turns": "false"})
    assert [job.parameters for job in jobs] == [{}, {"take_turns": False}]


def test_only_a_studys_second_notebook_waits_for_another():
    jobs = plan([], {"data": "simulated"})
    waiting = [[job.after, job.notebook] for job in jobs if job.after]
    assert waiting == list(STUDIES.values())


def test_refresh_refuses_without_the_published_files(cetalab, no_published_files):
    code, output = cetalab("refresh")
    assert code == 2 and "cetalab fetch" in output


def test_parameters_are_listed_with_their_help(cetalab):
    assert "trees in each forest" in cetalab("parameters", "clicks")[1]


def test_plain_papermill_refuses_a_misspelt_name(tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match="nearest is 'n_trees'"):
        papermill.execute_notebook(
            notebook_path("classify_clicks"),
            tmp_path / "out.ipynb",
            {"ntrees": 100},
            kernel_manager_class=OwnKernel,
            progress_bar=False,
        )


def test_a_classifiers_name_goes_to_feeding_and_a_models_file_to_the_first_notebooks():
    given = [job.notebook for job in plan([], {"model": "medium SVM"}) if job.parameters]
    assert given == ["classify_feeding"]
    assert plan(["feeding"], {"model": "a/model.npz"})[0].parameters == {"model": "a/model.npz"}


def test_results_are_never_put_among_the_data(cetalab, tmp_path):
    code, output = cetalab("run", "clicks", "--data", tmp_path, "--out", tmp_path / "results")
    assert code == 2 and "into your data" in output and not any(tmp_path.iterdir())


def test_copy_leaves_an_edited_notebook_alone(cetalab, tmp_path):
    folder = tmp_path / "mes cahiers é"
    assert cetalab("copy", folder)[0] == 0 and len(list(folder.glob("*.ipynb"))) == 11
    (folder / "00_start.ipynb").write_text("my answers")
    assert "00_start.ipynb is there already" in cetalab("copy", folder)[1]
    assert (folder / "00_start.ipynb").read_text() == "my answers"


def test_a_copy_for_students_lacks_the_solutions_and_nothing_else(cetalab, tmp_path):
    cetalab("copy", tmp_path / "all")
    cetalab("copy", tmp_path / "class", "--no-solutions")
    for whole in tmp_path.glob("all/*.ipynb"):
        cells = nbformat.read(whole, 4).cells
        kept = [cell.id for cell in cells if "Solution</summary>" not in cell.source]
        assert [cell.id for cell in nbformat.read(tmp_path / "class" / whole.name, 4).cells] == kept
    assert not (tmp_path / "class/docs/teaching.md").exists()


@pytest.mark.parametrize("option", ["--solutions", "--no-solutions"])
def test_copied_notebooks_and_their_manual_link_only_to_what_is_there(cetalab, tmp_path, option):
    cetalab("copy", tmp_path, option)
    for path in [*tmp_path.glob("*.ipynb"), *tmp_path.glob("docs/*.md")]:
        links = re.findall(r"\]\((?!http)([\w./-]+\.\w+)[)#]", path.read_text(encoding="utf-8"))
        assert links or path.suffix == ".md", path.name
        assert [link for link in links if not (path.parent / link).exists()] == [], path.name


def test_check_tells_missing_files_from_damaged_ones(cetalab, no_published_files):
    code, output = cetalab("check")
    assert code == 0 and "cetalab fetch whistles" in output
    for entry in published_files.registry("whistles"):
        entry.local.parent.mkdir(parents=True, exist_ok=True)
        entry.local.write_text("not it")
    code, output = cetalab("check")
    assert code == 1 and "FAILED whistles" in output and "not as published" in output


def test_singers_are_located_from_the_notes_just_found_even_beside_published_files(reference):
    jobs = plan(["clicks", "das"], {"data": "published"})
    assert [job.after for job in jobs] == [None, None, None, "detect_notes"]


def test_a_verdict_that_is_not_the_committed_one_fails_the_reproduction(cetalab, tmp_path):
    committed = pd.read_csv(verdicts.COMMITTED, keep_default_na=False)
    for notebook, card in committed.groupby("notebook"):
        (tmp_path / notebook).mkdir()
        card.drop(columns="notebook").to_csv(tmp_path / notebook / "scorecard.csv", index=False)
    assert cetalab("compare-verdicts", tmp_path)[0] == 0
    path = tmp_path / "classify_clicks/scorecard.csv"
    text = path.read_text(encoding="utf-8").replace(",reproduced,", ",differs,", 1)
    path.write_text(text, encoding="utf-8")
    code, output = cetalab("compare-verdicts", tmp_path)
    assert code == 1 and output.count("was reproduced, and is differs") == 1
