"""A figure as files, stamped with its kind of data: PDF and PNG for print, and a light PNG."""

import io
import os
import pickle
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox
from PIL import Image

DPI = 300
SCREEN_DPI = 125
DENSE = 2000  # points in a layer, beyond which a PDF holds it as an image
NO_PDF = "CETALAB_NO_PDF"  # a variable to set where time matters, since a PDF is 40% of drawing
MARGIN = 0.06  # inches
STAMPS: dict[str, dict[str, Any]] = {
    "published": {"s": "Published data", "color": "0.45", "size": 6},
    "elsewhere": {"s": "Real data, not the paper's", "color": "0.45", "size": 6},
    "own": {"s": "User's own data", "color": "0.45", "size": 6},
    "simulated": {"s": "SIMULATED DATA", "color": "#C1272D", "size": 9, "weight": "bold"},
}
# The same, as the last sentence of a caption.
SENTENCES = {
    "published": "The data are the authors' published ones.",
    "elsewhere": "The data are real, but not the paper's.",
    "own": "The data are the user's own.",
    "simulated": "The data are simulated.",
}


class Drawn(NamedTuple):
    png: bytes
    pdf: bytes  # empty under NO_PDF
    for_screen: bytes


def closed(drawing: Figure | Axes) -> Figure:
    """The whole figure, which pyplot will no longer show by itself."""
    figure = drawing.get_figure(root=True)
    assert figure is not None
    plt.close(figure)
    return figure


def draw(figure: Figure, kind: str) -> Drawn:
    """With its kind of data inside the image."""
    figure.text(1, 0, ha="right", va="top", **STAMPS[kind])
    figure.set_dpi(DPI)
    pixels = io.BytesIO()
    # Or else savefig would give the figure a layout again, and work it out for each file.
    with plt.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        box = _laid_out(figure)
        figure.savefig(pixels, format="tiff", dpi=DPI, bbox_inches=box)
        pdf = b"" if os.environ.get(NO_PDF) else _as_pdf(figure, box)
    image = Image.open(pixels).convert("RGB")
    return Drawn(_as_png(image), pdf, for_screen(image))


def draw_copy(figure: bytes, kind: str, style: dict[Any, Any]) -> Drawn:
    """`draw`, for a figure that the notebook's own process has pickled."""
    with plt.rc_context(style):
        return draw(pickle.loads(figure), kind)


def warm_up() -> None:
    """Load the fonts and the code that drawing needs."""
    figure = Figure(figsize=(1, 1))
    figure.subplots()
    draw(figure, "own")


def _as_png(image: Image.Image) -> bytes:
    png = io.BytesIO()
    image.save(png, "png", dpi=(DPI, DPI), compress_level=3)  # nearly as small as 6, and faster
    return png.getvalue()


def _as_pdf(figure: Figure, box: Bbox) -> bytes:
    """With TrueType fonts inside it, as journals ask, and the same bytes on every day."""
    for ax in figure.axes:
        for layer in [*ax.lines, *ax.collections]:
            if _n_points(layer) > DENSE:
                layer.set_rasterized(True)
    pdf = io.BytesIO()
    with plt.rc_context({"pdf.fonttype": 42}):
        undated = {"CreationDate": None}
        figure.savefig(pdf, format="pdf", dpi=DPI, bbox_inches=box, metadata=undated)
    return pdf.getvalue()


def _n_points(layer: Any) -> int:
    """Of a line or a collection."""
    if isinstance(layer, Line2D):
        return np.size(layer.get_xdata())
    if isinstance(layer, QuadMesh):
        return np.size(layer.get_coordinates()) // 2
    return len(layer.get_offsets()) + sum(map(len, layer.get_paths()))


def for_screen(image: Image.Image) -> bytes:
    """A small, 256-colour PNG, which keeps a notebook under a megabyte."""
    png = io.BytesIO()
    size = image.width * SCREEN_DPI // DPI, image.height * SCREEN_DPI // DPI
    small = image.resize(size, Image.Resampling.BOX).quantize(method=Image.Quantize.FASTOCTREE)
    # The paper's shade is averaged with the edges of letters, which would leave it grey.
    small.putpalette([255 if level > 250 else level for level in small.getpalette() or ()])
    small.save(png, "png")
    return png.getvalue()


def _laid_out(figure: Figure) -> Bbox:
    """Fix the layout and return the box round it, which ``savefig`` would draw twice to find."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure.get_tightbbox().padded(MARGIN)
