"""Positions that an earlier run left, and that no run is about to replace."""

from pathlib import Path

import pandas as pd

from cetalab.notebook import results_folder

LOCATING = "locate_singers"  # the notebook, and so the name of its results folder


def set_aside_positions(folder: str | Path, cable: pd.DataFrame | None) -> list[str]:
    """Move the results of `locate_singers` to its ``set-aside/`` if they cannot be made again.

    Without a route it does not follow `detect_notes`, and the positions of the earlier notes would
    pass for those of the new. Returns a sentence on what was moved, if anything was.

    Parameters
    ----------
    folder
        The results folder of `detect_notes`. Only positions that were made from it are moved.
    cable
        The route that `detect_notes` was given.
    """
    notes_folder = Path(folder).expanduser()
    located = notes_folder.with_name(LOCATING)
    if cable is not None or (run := results_folder.read_run(located)) is None:
        return []
    if Path(str(run["parameters"].get("data"))).name != notes_folder.name:
        return []
    with results_folder.hold(located):
        written = {*results_folder.Ledger.of(located).checksums, *run["tables"], *run["figures"]}
        present = {path.relative_to(located).as_posix() for path in located.rglob("*")}
        names = sorted(present & {*written, results_folder.RUN})
        shelf = results_folder.new_shelf(located)
        results_folder.replace_all(located, {}, set_aside=names, shelf=shelf, sources=[])
    return results_folder.describe({"the results for the earlier notes": names}, shelf)
