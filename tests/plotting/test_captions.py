import matplotlib.pyplot as plt
import numpy as np
import pytest

from cetalab import plotting
from cetalab.plotting import captions, images


@pytest.fixture(autouse=True)
def in_the_house_style():
    with plt.style.context(plotting.style.STYLE):
        yield
    plt.close("all")


def titles(axes):
    return [ax.get_title("left") for ax in axes]


def test_panels_are_lettered_in_reading_order_once_and_helpers_are_not():
    figure, by_name = plt.subplot_mosaic([["tall", "upper"], ["tall", "lower"], ["key", "key"]])
    axes = [by_name[name] for name in ("tall", "upper", "lower", "key")]
    axes[1].set_title("Beluga", size=5)
    axes[3].set_axis_off()
    axes.append(axes[0].twinx())
    axes.append(figure.colorbar(axes[2].imshow([[1]])).ax)
    plotting.letter_panels(figure)
    plotting.letter_panels(figure)
    assert titles(axes) == ["(a)", "(b) Beluga", "(c)", "", "", ""]


def test_one_panel_has_no_letter_and_a_papers_letters_are_kept():
    figure, ax = plt.subplots()
    plotting.letter_panels(figure)
    assert titles([ax]) == [""]
    figure, axes = plt.subplots(2)
    plotting.letter_panels(figure, "bd")
    plotting.letter_panels(figure)
    assert titles(axes) == ["(b)", "(d)"]


def test_what_two_panels_both_explain_is_said_once():
    figure, axes = plt.subplots(2)
    for ax in axes:
        plotting.explain(ax, "Dots are events.")
    plotting.explain(figure, "Lines are means.")
    assert captions.explanation(figure) == "Dots are events. Lines are means."


def test_a_pdf_embeds_truetype_and_holds_only_a_dense_layer_as_an_image(monkeypatch):
    monkeypatch.delenv(images.NO_PDF)

    def pdf_of(n_points):
        figure, ax = plt.subplots(figsize=(2, 2))
        ax.plot(np.sin(np.arange(n_points)))
        return images.draw(figure, "simulated").pdf

    sparse = pdf_of(100)
    assert b"/FontFile2" in sparse and b"/Type3" not in sparse
    assert b"/Subtype /Image" not in sparse
    assert b"/Subtype /Image" in pdf_of(10_000)
    assert pdf_of(100) == sparse
