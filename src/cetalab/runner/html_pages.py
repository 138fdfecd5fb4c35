"""An executed notebook as a web page."""

import re
import threading
from functools import cache
from typing import Any

from nbformat import NotebookNode, v4

from cetalab.notebook.packaged import ROOT

_in_use = threading.Lock()  # the exporter serves one notebook at a time


def get_ready() -> None:
    """Import nbconvert and compile its templates, while the first notebook is still running."""
    empty = v4.new_notebook(cells=[v4.new_markdown_cell("a"), v4.new_code_cell("a")])
    threading.Thread(target=as_html, args=(empty, "empty")).start()


def as_html(notebook: NotebookNode, title: str) -> str:
    with _in_use:
        page = _exporter().from_notebook_node(notebook, {"metadata": {"name": title}})[0]
    page = re.sub(r'href="(\d\d_(\w+))\.ipynb', r'href="../\2/\1.html', page)
    return page.replace('href="../docs/', f'href="{(ROOT / "docs").as_uri()}/')


@cache
def _exporter() -> Any:
    from nbconvert import HTMLExporter

    # The notebooks need neither script, and the page must open without a network.
    return HTMLExporter(mathjax_url="", require_js_url="", exclude_anchor_links=True)
