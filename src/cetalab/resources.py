"""Find the notebooks and tables that ship with the package."""

from importlib.resources import files
from pathlib import Path

_PACKAGE = Path(str(files("cetalab")))
# A wheel carries them inside the package; a checkout keeps them beside src/.
IN_CHECKOUT = not (_PACKAGE / "notebooks").is_dir()
ROOT = _PACKAGE.parents[1] if IN_CHECKOUT else _PACKAGE

STUDIES = {
    "clicks": ["detect_clicks", "classify_clicks"],
    "whistles": ["measure_whistles", "classify_whistles"],
    "feeding": ["prepare_tags", "classify_feeding"],
    "das": ["detect_notes", "locate_singers"],
}
# Notebooks that measure recordings, which a table of measurements has already been through.
AUDIO_NOTEBOOKS = ["detect_clicks", "measure_whistles"]
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm"}
STUDY_OF = {name: study for study, names in STUDIES.items() for name in names}
TOUR = "start"
NOTEBOOKS = [TOUR, *STUDY_OF]


def notebook_path(name: str) -> Path:
    """The notebook called ``name`` after its number."""
    return next((ROOT / "notebooks").glob(f"[0-9][0-9]_{name}.ipynb"))
