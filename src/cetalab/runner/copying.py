"""Put the notebooks where they can be edited, with the manual that they link to."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from cetalab.notebook.packaged import ROOT, TEMPLATE, notebook_paths

MANUAL = "docs"
SOLUTION = "<details><summary>Solution"  # begins the cell that holds one
FOR_TEACHERS = "teaching.md"


def copy_notebooks(folder: Path, *, solutions: bool = True) -> Iterator[str]:
    """Never over a file that is there. Yield a line about each notebook."""
    (folder / MANUAL).mkdir(parents=True, exist_ok=True)
    for source in [*notebook_paths().values(), TEMPLATE]:
        text = source.read_text(encoding="utf-8").replace(f"](../{MANUAL}/", f"]({MANUAL}/")
        if not solutions:
            text = _without_solutions(text)
        if _write_new(folder / source.name, text.encode()):
            yield source.name
        else:
            yield f"{source.name} is there already, and was left as it is"
    for source in sorted((ROOT / MANUAL).glob("*.*")):
        if source.name == FOR_TEACHERS and not solutions:
            continue
        content = source.read_bytes()
        if source.suffix == ".md":
            page = _relinked(content.decode())
            content = (page if solutions else _unlinked_from_answers(page)).encode()
        _write_new(folder / MANUAL / source.name, content)
    yield f"The manual is in {MANUAL}/"


def _without_solutions(text: str) -> str:
    notebook = json.loads(_unlinked_from_answers(text))
    cells = notebook["cells"]
    notebook["cells"] = [cell for cell in cells if not "".join(cell["source"]).startswith(SOLUTION)]
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _unlinked_from_answers(text: str) -> str:
    return re.sub(rf"\[([^\]\n]*)\]\([\w/]*{FOR_TEACHERS}[^)]*\)", r"\1", text)


def _relinked(page: str) -> str:
    """Links to the notebooks follow them. Those to the rest of a checkout become plain text."""
    page = re.sub(r"!?\[([^\]]*)\]\(\.\./(?!notebooks/)[^)]*\)", r"\1", page)
    return page.replace("](../notebooks/", "](../")


def _write_new(path: Path, content: bytes) -> bool:
    if path.exists():
        return False
    path.write_bytes(content)
    return True
