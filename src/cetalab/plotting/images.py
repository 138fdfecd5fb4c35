"""A figure as an image: stamped with its kind of data, at print size or light for a screen."""

import io
import pickle
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

DPI = 250
MARGIN = 0.06  # inches
STAMPS: dict[str, dict[str, Any]] = {
    "published": {"s": "Published data", "color": "0.45", "size": 6},
    "elsewhere": {"s": "Real data, not the paper's", "color": "0.45", "size": 6},
    "own": {"s": "User's own data", "color": "0.45", "size": 6},
    "simulated": {"s": "SIMULATED DATA", "color": "#C1272D", "size": 9, "weight": "bold"},
}


class Drawn(NamedTuple):
    """A figure as PNG files."""

    for_print: bytes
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
    figure.savefig(pixels, format="tiff", dpi=DPI, bbox_inches=_laid_out(figure))
    image = Image.open(pixels).convert("RGB")
    return Drawn(_for_print(image), _for_screen(image))


def draw_copy(figure: bytes, kind: str, style: dict[Any, Any]) -> Drawn:
    """`draw`, for a figure that the notebook's own process has pickled."""
    with plt.rc_context(style):
        return draw(pickle.loads(figure), kind)


def warm_up() -> None:
    """Load the fonts and the code that drawing needs."""
    figure = Figure(figsize=(1, 1))
    figure.subplots()
    draw(figure, "own")


def _for_print(image: Image.Image) -> bytes:
    png = io.BytesIO()
    image.save(png, "png", dpi=(DPI, DPI), compress_level=3)  # nearly as small as 6, and faster
    return png.getvalue()


def _for_screen(image: Image.Image) -> bytes:
    """A half-size, 256-colour PNG, which keeps a notebook under a megabyte."""
    png = io.BytesIO()
    small = image.reduce(2).quantize(method=Image.Quantize.FASTOCTREE)
    # The paper's shade is averaged with the edges of letters, which would leave it grey.
    small.putpalette([255 if level > 250 else level for level in small.getpalette() or ()])
    small.save(png, "png")
    return png.getvalue()


def _laid_out(figure: Figure) -> Bbox:
    """Fix the layout and return the box round it, which ``savefig`` would draw twice to find."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    with plt.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        figure.set_layout_engine(None)
    return figure.get_tightbbox().padded(MARGIN)
