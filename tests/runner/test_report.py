"""The report's words follow from its numbers, and it says what it did not recompute."""

import json
import re
import shutil

import pandas as pd
import pytest

from cetalab.notebook import origins, parameters, scorecard
from cetalab.notebook.packaged import ROOT
from cetalab.notebook.run import Run
from cetalab.runner import verdicts
from cetalab.runner.report import findings, papers, write_report
from cetalab.runner.studies import STUDIES

PAPER = papers.read_paper("whistles")


def finish(out, origin, notebook="classify_whistles", ours=None, **changed):
    values = {name: each.default for name, each in parameters.declared(notebook).items()}
    run = Run(notebook, values | {"out": str(out)} | changed)
    run.use(origin)
    run.conclude("The <b>answer</b>.", beyond=["A new thing."])
    run.headline(accuracy=0.123456)
    run.finish(ours)
    record = json.loads((run.folder / "run.json").read_text(encoding="utf-8"))
    record["figures"] = {f"figures/{PAPER.picture}.png": "A picture."}
    (run.folder / "run.json").write_text(json.dumps(record), encoding="utf-8")


def text_of(out):
    write_report(out)
    return (out / "index.html").read_text(encoding="utf-8").replace("&#39;", "'")


def as_published(shift=0):
    main = scorecard.read_claims("classify_whistles").query("group == 'main result'")
    return {claim.key: float(claim.published) + shift for claim in main.itertuples()}


@pytest.mark.parametrize(
    ("counts", "begins", "says"),
    [
        ((4, 0, 0), "Reproduced:", "all 4 main numbers agree"),
        ((3, 0, 1), "Reproduced:", "all 3 main numbers that we could check"),
        ((3, 1, 0), "Mostly reproduced:", "3 of the 4"),
        ((2, 2, 0), "Not reproduced:", "only 2 of the 4"),
        ((2, 0, 2), "Not tested:", PAPER.lacking),
        ((0, 0, 0), "Not tested:", PAPER.lacking),
    ],
)
def test_the_verdict_follows_the_main_results(counts, begins, says):
    pairs = zip(scorecard.VERDICTS, counts, strict=True)
    rows = [{"verdict": verdict} for verdict, n in pairs for _ in range(n)]
    sentence = findings.verdict(PAPER, rows)
    assert sentence.startswith(begins) and says in sentence


@pytest.mark.parametrize(("shift", "verdict"), [(0, "Reproduced:"), (0.5, "Not reproduced:")])
def test_a_run_on_the_published_files_gives_its_own_verdict(tmp_path, shift, verdict):
    finish(tmp_path, origins.Origin("published", "Theirs."), ours=as_published(shift))
    page = text_of(tmp_path)
    assert f'class="verdict">{verdict}' in page and "ot recomputed here" not in page
    assert PAPER.doi in page and "A new thing." in page
    assert "The &lt;b&gt;answer" in page
    places = [page.index(f"<h3>{item.name}:") for item in PAPER.items]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("origin", "changed", "why"),
    [
        (origins.SIMULATED, {}, "simulated data"),
        (origins.Origin("published", "Theirs."), {"n_iterations": 3}, "quick or changed"),
        (origins.Origin("published", "Theirs."), {"quick": True}, "quick or changed"),
    ],
)
def test_any_other_run_shows_the_committed_findings_as_such(tmp_path, origin, changed, why):
    finish(tmp_path, origin, ours=as_published(0.5), **changed)
    page = text_of(tmp_path)
    assert re.search(f"Not recomputed here</b>, because [^.]*{why}", page)
    assert findings.committed("whistles").verdict in page and "A new thing." not in page


def test_a_report_on_own_data_is_about_that_data(tmp_path, write):
    table = write("a\n1\n", "data/mine.csv")
    finish(tmp_path / "out", origins.locate("whistles", str(table)), data=str(table))
    page = text_of(tmp_path / "out").partition("<body>")[2]
    assert "Report on your data" in page and "answer" in page and "0.1235" in page
    assert not re.search("eproduced|not checked|Errata|Replication", page)


def test_results_of_the_last_release_get_a_report(reference, tmp_path):
    shutil.copytree(reference.parent / "released/0.2.0", tmp_path, dirs_exist_ok=True)
    page = text_of(tmp_path)
    assert all(f'id="{names[0]}"' in page for names in STUDIES.values())


@pytest.mark.parametrize("study", STUDIES)
def test_the_committed_findings_are_the_committed_scorecards(study):
    card = pd.read_csv(verdicts.COMMITTED, **verdicts.AS_TEXT)
    main = card[card["notebook"].isin(STUDIES[study]) & (card["group"] == scorecard.MAIN)]
    found = findings.committed(study)
    assert 3 <= len(found.main) <= 8
    rows = main.drop(columns="notebook").to_dict("records")
    assert sorted(map(sorted, map(dict.items, rows))) == sorted(
        map(sorted, map(dict.items, found.main))
    )
    assert found.verdict == findings.verdict(papers.read_paper(study), rows)
    assert found.beyond


@pytest.mark.parametrize("study", STUDIES)
def test_each_committed_figure_has_a_pdf_and_a_full_caption(study):
    folder = ROOT / "figures" / study
    page = (folder / "README.md").read_text(encoding="utf-8")
    captions = dict(re.findall(r"!\[\]\((.*)\)\n\n(.*)", page))
    assert set(captions) == {path.name for path in folder.glob("*.png")}
    for name, caption in captions.items():
        assert (folder / name).with_suffix(".pdf").is_file()
        assert len(caption.split()) > 20, name


def test_the_readme_and_the_list_of_figures_are_current():
    assert findings.in_brief() in (ROOT / "README.md").read_text(encoding="utf-8")
    assert papers.index_page() == (ROOT / papers.INDEX).read_text(encoding="utf-8")


def test_the_verdicts_fit_a_phone(browser, tmp_path):
    finish(tmp_path, origins.SIMULATED)
    write_report(tmp_path)
    browser.set_viewport_size({"width": 360, "height": 700})
    browser.goto((tmp_path / "index.html").as_uri())
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    boxes = [badge.bounding_box() for badge in browser.locator("#whistles .card .badge").all()]
    assert boxes and all(box["x"] + box["width"] <= 360 for box in boxes)
