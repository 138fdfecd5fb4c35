"""What a finished run says of itself, in ``run.json``."""

import platform
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from cetalab.notebook import results_folder
from cetalab.notebook.cells import Kept
from cetalab.notebook.source import Source

LIBRARIES = ["cetalab", "numpy", "scipy", "pandas", "xarray", "scikit-learn", "numba", "matplotlib"]


def record_of(
    kept: Kept,
    source: Source[Any],
    *,
    notebook: str,
    parameters: Mapping[str, Any],
    changed: Sequence[str],
    seconds: float,
    verdicts: Mapping[str, int],
    ends_here: str,
    names: Sequence[str],
) -> dict[str, Any]:
    """``changed`` names the settings that are not at their defaults, and ``names`` the files."""
    figures = kept.of_kind("figure")
    inputs = kept.of_kind("input")
    versions = {"python": platform.python_version()}
    versions |= {library: version(library) for library in LIBRARIES}
    return {
        "format_version": results_folder.FORMAT_VERSION,
        "notebook": notebook,
        "study": source.origin.study,
        "finished_utc": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 1),
        "data": {
            "kind": source.origin.kind,
            "shows": source.kind,
            "has_simulated_figures": any(each.kind == "simulated" for each in figures.values()),
            "notice": source.origin.notice,
            "notes": list(kept.of_kind("note").values()),
        },
        "seed": parameters["seed"],
        "parameters": parameters,
        "changed_parameters": changed,
        "versions": versions,
        "input_sha256": {name: sha256 for name, (_, sha256) in inputs.items()},
        "headlines": kept.of_kind("headline"),
        "conclusion": kept.of_kind("conclusion").get("conclusion", ""),
        "beyond": kept.of_kind("conclusion").get("beyond", []),
        "verdicts": verdicts,
        "ends_here": ends_here,
        "figures": {name: shown.caption for name, shown in figures.items()},
        "tables": [name for name in names if name.startswith("tables/")],
    }
