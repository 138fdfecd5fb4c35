"""What each notebook found, in words that are chosen from its numbers."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cetalab.das.extras.examples import Example
from cetalab.das.extras.oregon import BOXES, CURVES, of_both_cables
from cetalab.das.notes.description import UNTYPED
from cetalab.das.notes.feature_settings import VIEWS
from cetalab.das.picking.pick_table import NONE
from cetalab.das.picking.rules import BAND_RULE
from cetalab.das.positions.errors import SURE
from cetalab.das.positions.movement import WIDEST_FACTOR
from cetalab.words import counted, joined

METHODS = {"paper": BOXES, "curves": CURVES}
SIMULATED = (
    "The simulator's levels are our assumptions, so this shows how the method behaves, and tests "
    "neither the paper nor the method at sea."
)
CLEARLY = 1.25  # the ratio beyond which one distance is called greater than another


def conclusion_on_notes(
    notes: pd.DataFrame,
    intervals: pd.DataFrame,
    scores: pd.DataFrame | None,
    *,
    n_picks: int,
    method: str,
    kind: str,
) -> str:
    """The conclusion of ``detect_notes``: how many notes and songs, and how many were right.

    Parameters
    ----------
    notes, intervals, scores
        From `describe_notes` with a ``song``, from `note_intervals`, and from `score_songs`.
    method, kind
        As for `associate`, and the kind of data.
    """
    is_simulated = kind == "simulated"
    data = "the simulated strain" if is_simulated else "your data"
    start = f"In {data}, {counted(n_picks, 'pick')} gave"
    if notes.empty:
        sentences = [f"{start} no note by {METHODS[method]}. A faint whale could be missed."]
    else:
        sentences = [f"{start} {counted(len(notes), 'note')} by {METHODS[method]}."]
        sentences += [_on_types(notes), _on_songs(notes, intervals)]
    sentences.append(_on_scores(scores, "planted" if is_simulated else "annotated"))
    if is_simulated:
        sentences.append(SIMULATED)
    return " ".join(filter(None, sentences))


def _on_types(notes: pd.DataFrame) -> str:
    counts = notes.loc[notes["type"] != UNTYPED, "type"].value_counts().sort_index()
    if counts.empty:
        return ""
    parts = [f"{n:,} of type {name}" for name, n in counts.items()]
    if n_untyped := len(notes) - counts.sum():
        parts.append(f"{n_untyped:,} without a type")
    return f"We count {joined(parts)}."


def _on_songs(notes: pd.DataFrame, intervals: pd.DataFrame) -> str:
    songs = notes.loc[notes["song"] != NONE, "song"]
    if songs.empty:
        return "No run of notes stays in one place, as a song would."
    rhythm = ""
    if len(intervals):
        rhythm = f", with a median of {intervals['interval_s'].median():.1f} s between notes"
    share = _share(len(songs), len(notes)).capitalize()
    return f"{share} are in {counted(songs.nunique(), 'song')}{rhythm}."


def _on_scores(scores: pd.DataFrame | None, marked: str) -> str:
    if scores is None or not scores["true_notes"].sum():
        return "Without annotations of this time, we cannot say how many notes are false or missed."
    n_true, n_found, n_reported = scores[["true_notes", "found", "reported"]].sum().astype(int)
    n_others = n_reported - n_found
    others = counted(n_others, "other") if n_others else "no others"
    return f"The method found {_share(n_found, n_true)} {marked} notes, and reported {others}."


def findings_on_notes(
    oregon_scores: pd.DataFrame | None, real_notes: Sequence[Example], picked: pd.DataFrame | None
) -> list[str]:
    """What real data shows of the paper's first two stages; nothing without the published files.

    Parameters
    ----------
    oregon_scores
        From `score_off_oregon`.
    real_notes, picked
        From the ``given`` of `load_recordings`, and what `pick_as_published` made of them.
    """
    findings = []
    if oregon_scores is not None:
        findings.append(_on_crossing_notes(oregon_scores))
    if picked is not None and len(picked):
        findings.append(_on_band_rule(picked))
    if real_notes:
        findings.append(_on_slopes(pd.DataFrame([note.features() for note in real_notes])))
    return findings


def _on_crossing_notes(scores: pd.DataFrame) -> str:
    counts = scores[["true_notes", "found", "reported"]].astype(int)
    boxes = counts[counts.index.str.endswith(BOXES)].sum()
    curves = counts[counts.index.str.endswith(CURVES)].sum()
    compared = _compared(curves["found"], boxes["found"], "more", "fewer", "as many")
    return (
        "On two real cables off Oregon, where several whales sing at once, the paper's clustering "
        f"finds {_share(boxes['found'], boxes['true_notes'])} marked notes, and reports "
        f"{boxes['reported']}. Following each sound's curve along the cable finds {compared}: "
        f"{curves['found']}, among {curves['reported']} reported. We tuned our method on these "
        "records, whereas the paper's was made for narrower notes and another picker, and was "
        "given every fifth channel."
    )


def _on_band_rule(picked: pd.DataFrame) -> str:
    n_dropped = int((~picked["is_kept"]).sum())
    fewest, most = picked["n_bands"].agg(["min", "max"])
    low_hz, high_hz = BAND_RULE.band_hz
    effect = "discards" if n_dropped else "keeps"
    return (
        f"The paper's rule against false picks (at most {BAND_RULE.most_bands} frequency bands, "
        f"from {low_hz:g} to {high_hz:g} Hz) {effect} "
        f"{_share(n_dropped or len(picked), len(picked))} clear, real fin whale notes that we "
        f"picked, which triggered {_range(fewest, most, 0)} bands. Fainter notes trigger fewer. "
        "These are from one song of unstated origin, and our picker is rebuilt from the authors' "
        "settings."
    )


def _on_slopes(features: pd.DataFrame) -> str:
    slopes = features[[f"{view}_S_hz_s" for view in VIEWS]]
    centres = features[[f"{view}_F_hz" for view in VIEWS]]
    slope_gap = (slopes.max(axis=1) - slopes.min(axis=1)).max()
    centre_gap = (centres.max(axis=1) - centres.min(axis=1)).max()
    steepest = slopes.abs().max(axis=None)
    verdict = "a rough" if slope_gap > steepest / 4 else "a steady"
    return (
        f"The slope, which the paper offers for telling note types apart, is {verdict} measure: on "
        f"{counted(len(features), 'real note')} its two spectrograms disagree by up to "
        f"{slope_gap:.1f} Hz/s, where the steepest slope is {steepest:.1f} Hz/s. Their centre "
        f"frequencies agree within {centre_gap:.1f} Hz. No expert has typed these notes."
    )


def conclusion_on_positions(
    located: pd.DataFrame, unlocated: pd.DataFrame, courses: pd.DataFrame | None, *, kind: str
) -> str:
    """The conclusion of ``locate_singers``: how many notes have a place, how sure, and how fast.

    Parameters
    ----------
    located, unlocated
        From `locate_all` by either method, with any `position_errors`.
    courses
        From `courses` for our fit, or from `movements` for the grid search.
    kind
        Of data.
    """
    is_simulated = kind == "simulated"
    notes = "simulated notes" if is_simulated else "notes in your data"
    is_fit = "uncertainty_m" in located
    method = "Our fit" if is_fit else "The paper's grid search"
    n_notes = len(located) + len(unlocated)
    if not n_notes:
        return f"There are no {notes} to locate."
    sentences = [f"{method} located {_share(len(located), n_notes)} {notes}."]
    if located.empty:
        sentences.append(f"The commonest reason is this: {unlocated['reason'].mode()[0]}")
    else:
        sentences.append(_on_regions(located) if is_fit else _on_gate(located))
        sentences.append(_on_errors(located))
        sentences.append(_on_speeds(courses, "singer" if is_fit else "song"))
    if is_simulated:
        sentences.append(SIMULATED)
    return " ".join(filter(None, sentences))


def _on_regions(located: pd.DataFrame) -> str:
    n_sure = int((located["probability"] > SURE).sum())
    return (
        f"A note's 95% region reaches a median of {located['uncertainty_m'].median():,.0f} m from "
        f"its centre, and the side of the cable is settled for {_share(n_sure, len(located))}."
    )


def _on_gate(located: pd.DataFrame) -> str:
    passing = _share(int(located["passes"].sum()), len(located))
    return f"It gives no error bars, and its checks of quality accept {passing}."


def _on_errors(located: pd.DataFrame) -> str:
    if "error_m" not in located or not located["error_m"].count():
        return ""
    error_m = located["error_m"].median()
    return f"The nearer mirror image lies a median of {error_m:,.0f} m from the true place."


def _on_speeds(courses: pd.DataFrame | None, of: str) -> str:
    if courses is None or courses.empty:
        return f"No {of} has enough notes to follow."
    followed = counted(len(courses), of)
    speeds = courses["speed_km_h"].dropna()
    if speeds.empty:
        return f"We followed {followed}, but the notes are too few or scattered to give a speed."
    span = _range(speeds.min(), speeds.max(), 1)
    return f"We followed {followed}, and have a speed for {len(speeds):,}: {span} km/h."


def findings_on_positions(
    compared: Mapping[str, pd.DataFrame], singers: pd.DataFrame | None
) -> list[str]:
    """What real arrivals show of locating; nothing without the published files.

    Parameters
    ----------
    compared, singers
        From `locate_off_oregon`, and the `courses` of `follow_off_oregon`.
    """
    if not compared:
        return []
    fit = of_both_cables(compared, "fit").dropna(subset="error_m")
    grid = of_both_cables(compared, "grid").dropna(subset="error_m")
    both = fit.index.intersection(grid.index)
    findings = []
    if len(both):
        findings += [_on_distances(fit.loc[both], grid.loc[both]), _on_real_regions(fit)]
    if singers is not None and len(singers):
        findings.append(_on_real_speeds(singers))
    return findings


def _on_distances(fit: pd.DataFrame, grid: pd.DataFrame) -> str:
    is_inside = grid["is_known_in_grid"]
    finding = (
        f"By another group's estimates, {_share(int((~is_inside).sum()), len(grid))} real notes "
        "off Oregon were sung beyond the reach of the paper's search grid. (We did not tune on "
        "them, and each counts once for each cable that heard it.) Our fit, which needs no grid, "
        f"lands {_against(fit, grid)}."
    )
    if is_inside.all() or not is_inside.any():
        return finding
    within = _against(fit[is_inside], grid[is_inside])
    return f"{finding} For the {is_inside.sum()} within reach, it lands {within}."


def _against(fit: pd.DataFrame, grid: pd.DataFrame) -> str:
    fit_km = fit["error_m"].median() / 1000
    grid_km = grid["error_m"].median() / 1000
    words = "further from", "nearer to", "about as near to"
    compared = _compared(fit_km, grid_km, *words, ratio=CLEARLY)
    medians = f"a median of {fit_km:.1f} km, against the grid's {grid_km:.1f} km"
    return f"{compared} those estimates ({medians})"


def _on_real_regions(fit: pd.DataFrame) -> str:
    n_inside = int(fit["in_region"].sum())
    rate = "less often than" if n_inside < 0.9 * len(fit) else "about as often as"
    is_sure = fit["probability"] > SURE
    n_disputed = int((fit.loc[is_sure, "right_side"] == 0).sum())
    finding = (
        f"The paper gives no error bars. Our 95% regions, which reach a median of "
        f"{fit['uncertainty_m'].median():,.0f} m, hold the other group's estimate for "
        f"{_share(n_inside, len(fit))} real notes off Oregon. That is {rate} they should hold "
        "the truth, though those estimates err too."
    )
    if not is_sure.any():
        return finding
    return (
        f"{finding} One cable settled the whale's side for {counted(is_sure.sum(), 'note')}, and "
        f"their estimate is on the other side for {n_disputed or 'none'}."
    )


def _on_real_speeds(singers: pd.DataFrame) -> str:
    n_given = int(singers["speed_km_h"].count())
    often = "often" if 2 * n_given > len(singers) else "seldom"
    n_notes = _range(singers["notes"].min(), singers["notes"].max(), 0)
    return (
        f"A short run of notes {often} fixes a swimming speed. We followed real singers off Oregon "
        f"for {n_notes} notes and up to {singers['duration_s'].max() / 60:.0f} minutes each, and "
        f"the speed's 95% interval stays within a factor of {WIDEST_FACTOR} for "
        f"{_share(n_given, len(singers))}. The paper gives its two speeds without an interval; "
        "one of them rests on 61 notes."
    )


def _share(part: int, whole: int) -> str:
    if part == whole > 1:
        return f"all {whole:,}"
    return f"{f'{part:,}' if part else 'none'} of the {whole:,}"


def _range(low: float, high: float, digits: int) -> str:
    ends = dict.fromkeys(f"{end:.{digits}f}" for end in (low, high))
    return " to ".join(ends)


def _compared(
    ours: float, theirs: float, above: str, below: str, alike: str, *, ratio: float = 1
) -> str:
    if ours > ratio * theirs:
        return above
    return below if theirs > ratio * ours else alike
