"""One call that gives the recordings of ``measure_whistles``, whichever kind they are."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from cetalab import audio, batch, datasets, raven, tables
from cetalab.audio.inventory import site_folder
from cetalab.errors import InputError, listing
from cetalab.whistles import finding, simulate_audio, tracing
from cetalab.whistles.contours import read_contour

# Each real clip, and the analysts' trace of its whistle.
CLIPS = {
    "20170728_031259_ch05_sel02.wav": (
        "audio/pc_20170728_031259_ch05_sel02_setteac101_hawaii_ROCCA.csv"
    ),
    "Rec-reher-test-test-20020814T115547.wav": (
        "rocca_real/test1/sel_01_HICEAS020814-115547_ROCCA.csv"
    ),
    "FB272_3_04.wav": None,
}
BOX = ["begin_s", "end_s", "low_hz", "high_hz"]
POINTS = ["whistle", "path", "time_s", "frequency_hz", "snr_db"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Encounters:
    origin: datasets.Origin
    kind: str  # of the audio, which is simulated even beside the published files
    files: pd.DataFrame  # by path: ``audio``, ``encounter``, ``seconds`` and a unique ``name``
    populations: pd.Series  # of the labelled encounters
    selections: pd.DataFrame | None = None  # ``path``, ``whistle`` and a box
    problems: Sequence[batch.Problem] = ()
    planted: pd.DataFrame | None = None
    planted_populations: pd.Series | None = None
    real: dict[Path, pd.DataFrame | None] = field(
        default_factory=dict
    )  # clips, and analysts' traces

    def summary(self) -> pd.DataFrame:
        table = self.files.groupby("encounter").agg(
            files=("seconds", "size"),
            minutes=("seconds", lambda seconds: seconds.sum() / 60),
            rate_hz=(
                "audio",
                lambda files: ", ".join(sorted({str(file.rate_hz) for file in files})),
            ),
        )
        return table.assign(population=self.populations.reindex(table.index).fillna(""))

    def contours(
        self, *, band_hz: Sequence[float], threshold: float, channel: int, cache: Path | None
    ) -> tuple[pd.DataFrame, list[batch.Problem]]:
        """The points of every whistle: traced in the selections or, without any, found."""
        chosen = None if self.selections is None else dict(list(self.selections.groupby("path")))
        paths = list(self.files.index if chosen is None else chosen)

        def work(path: str) -> batch.Tables:
            file, name = self.files.loc[path, ["audio", "name"]]
            if chosen is not None:
                return _traced(file, chosen[path], channel)
            n_jobs = -1 if len(paths) < 4 else 1
            try:
                found = finding.find_whistles(
                    file,
                    band_hz=tuple(band_hz),
                    threshold=threshold,
                    channel=channel,
                    n_jobs=n_jobs,
                )
            except InputError as error:
                return {
                    "failures": batch.problem_table(
                        [batch.Problem(path, str(error), "skipped", file.seconds)]
                    )
                }
            return {
                "points": found.assign(whistle=f"sel_{name}_" + (found["whistle"] + 1).astype(str))
            }

        def key(path: str) -> object:
            how = (tuple(band_hz), threshold) if chosen is None else chosen[path].to_csv()
            return batch.identity(Path(path)), self.files.at[path, "name"], how, channel

        results = list(
            batch.run(
                work, paths, key=key, cache=cache if self.kind == "own" else None, label="    audio"
            )
        )
        problems = [
            batch.Problem(*row)
            for each in results
            if "failures" in each
            for row in each["failures"].to_numpy()
        ]
        parts = [
            each["points"].assign(path=path)
            for path, each in zip(paths, results, strict=True)
            if "points" in each
        ]
        if problems and not parts:
            raise InputError(f"Nothing could be traced. {problems[0].what}")
        points = (
            pd.concat(parts, ignore_index=True)[POINTS] if parts else pd.DataFrame(columns=POINTS)
        )
        return points.astype(dict.fromkeys(POINTS[2:], float)), [*self.problems, *problems]


def load_encounters(
    data: str | Path = "auto",
    *,
    selections: str | None = None,
    labels: str | None = None,
    channel: int = 1,
    n_simulated: int = 30,
    seed: int = 0,
) -> Encounters:
    """Load ``data``: "auto", "published", "simulated", or sound files.

    An encounter is a subfolder or, for a file that is in none, that file.
    """
    origin = datasets.locate("whistles", data, selections=selections, labels=labels)
    if origin.kind == "own" and origin.path is not None:
        files, problems = _survey(origin.path)
        return Encounters(
            origin=origin,
            kind="own",
            files=files,
            populations=_read_labels(labels, files) if labels else pd.Series(dtype="str"),
            selections=_read_tables(selections, files, channel, problems) if selections else None,
            problems=problems,
        )
    if not 5 <= n_simulated <= 2000:
        raise InputError(f"n_simulated must be from 5 to 2,000, not {n_simulated}.")
    folder = Path(tempfile.mkdtemp(prefix="cetalab-"))
    populations, planted = simulate_audio.write_encounters(
        folder, n_whistles=n_simulated, seed=seed
    )
    made = Encounters(
        origin=origin,
        kind="simulated",
        files=_survey(folder)[0],
        populations=populations.drop(simulate_audio.UNLABELLED),
        planted=planted,
        planted_populations=populations,
        real=real_clips(origin.path) if origin.kind == "published" and origin.path else {},
    )
    weakref.finalize(made, shutil.rmtree, folder, ignore_errors=True)
    return made


def real_clips(folder: Path) -> dict[Path, pd.DataFrame | None]:
    clips: dict[Path, pd.DataFrame | None] = {}
    for name, traced in CLIPS.items():
        clips[folder / "audio" / name] = None
        if traced:
            contour = read_contour(folder / traced)
            # A clip begins at the whole second before its trace does.
            time_s = (contour["time_ms"] - contour["time_ms"][0] // 1000 * 1000) / 1000
            clips[folder / "audio" / name] = contour.assign(time_s=time_s)
    return clips


def _traced(file: audio.AudioFile, selections: pd.DataFrame, channel: int) -> batch.Tables:
    parts, problems = [], []
    for name, *box in selections[["whistle", *BOX]].to_numpy():
        try:
            parts.append(
                tracing.trace(file, **dict(zip(BOX, box, strict=True)), channel=channel).assign(
                    whistle=name
                )
            )
        except InputError as error:
            problems.append(batch.Problem(str(file.path), f"{name}: {error}", "selection left out"))
    return {"failures": batch.problem_table(problems)} | (
        {"points": pd.concat(parts)} if parts else {}
    )


def _survey(root: Path) -> tuple[pd.DataFrame, list[batch.Problem]]:
    found, problems = batch.survey(audio.scan, batch.find_files(root, audio.SUFFIXES))
    rows: dict[tuple[str, str], tuple] = {}
    for path, file in found.items():
        folder = site_folder(path, root)
        first = rows.setdefault(
            (folder, path.stem),
            (str(path), file, folder or path.stem, file.seconds, f"{folder} {path.stem}".strip()),
        )
        if first[1] is not file:
            if first[1].n_frames != file.n_frames:
                raise InputError(
                    f"{first[0]} and {path} are different recordings with one name. Rename one."
                )
            problems.append(batch.Problem(str(path), f"It is a copy of {first[0]}.", "skipped", 0))
        elif file.note:
            problems.append(batch.Problem(str(path), file.note, "used"))
    columns = ["path", "audio", "encounter", "seconds", "name"]
    return pd.DataFrame(rows.values(), columns=columns).set_index("path"), problems


def _read_labels(path: str, files: pd.DataFrame) -> pd.Series:
    cells = tables.read_cells(
        path,
        expected={
            "encounter": "encounter",
            "EncounterID": "encounter",
            "population": "population",
            "species": "population",
        },
    )
    labels = tables.typed(
        cells, text=["encounter", "population"], may_be_empty=["population"]
    ).query("population != ''")
    known = dict(zip(files["encounter"].str.casefold(), files["encounter"], strict=True))
    labels = labels.assign(
        encounter=labels["encounter"].str.casefold().map(known),
        population=tables.merge_spellings(labels["population"])[0],
    )
    labels = labels.dropna().drop_duplicates()
    if labels.empty or labels["encounter"].duplicated().any():
        raise InputError(
            f"{Path(path).name} must give one population each to some of the encounters: "
            f"{listing(known.values())}."
        )
    return labels.set_index("encounter")["population"]


def _read_tables(
    path: str, files: pd.DataFrame, channel: int, problems: list[batch.Problem]
) -> pd.DataFrame:
    """Selections, each with its sound file: the one that it names, or its table's namesake."""
    stems = files.index.to_series().map(lambda held: Path(held).stem.casefold())
    parts = []
    for table in batch.find_files(path, {".txt"}):
        rows, title = (
            raven.read_selections(table, channel=channel),
            table.name.split(".Table.")[0].removesuffix(".txt"),
        )
        for name in rows["file"].unique():
            matches = stems.index[stems == (Path(name).stem if name else title).casefold()]
            if len(matches) > 1:  # encounters that reuse a file name
                matches = matches[
                    (files.loc[matches, "encounter"] == title).to_numpy()
                    | [Path(m).parent == table.parent for m in matches]
                ]
            if len(files) == 1 and not name:
                matches = files.index
            if len(matches) != 1:
                raise InputError(
                    f"{table.name} is of {name or title!r}, which is not exactly one of the sound "
                    f"files: {listing(stems)}."
                )
            parts.append(rows[rows["file"] == name].assign(path=matches[0]))
    if not parts:
        return pd.DataFrame(columns=["path", "whistle", *BOX])
    selections = pd.concat(parts, ignore_index=True)
    if (is_repeat := selections.duplicated(["path", *BOX])).any():
        problems.append(
            batch.Problem(
                str(path), f"{is_repeat.sum()} selections are in two tables.", "used once"
            )
        )
    selections = selections[~is_repeat]
    names = (
        "sel_" + selections["path"].map(files["name"]) + "_" + selections["selection"].astype(str)
    )
    again = names.groupby(names).cumcount()  # numbers start again in every table
    return selections.assign(whistle=names.where(again == 0, names + "-" + (again + 1).astype(str)))
