import matplotlib.pyplot as plt

from cetalab import plotting


def test_a_legend_has_every_label_and_nothing_unlabelled():
    figure, ax = plt.subplots()
    ax.plot([0, 1], label="_a")
    ax.plot([0, 1])
    ax.bar([0], [1], label="_b")
    ax.bar([1], [1])
    ax.errorbar([0], [1], [1], label="c")
    ax.fill_between([0, 1], 1)
    ax.imshow([[1]])
    ax.set(xlabel="x", title="title")
    texts = [text.get_text() for text in plotting.legend(ax).get_texts()]
    plt.close(figure)
    assert texts == ["_a", "_b", "c"]


def test_long_names_take_more_rows_and_not_a_wider_page():
    with plt.style.context(plotting.style.STYLE):
        figure, ax = plt.subplots(figsize=(plotting.PAGE_WIDTH, 3))
        for number in range(5):
            ax.plot([0, 1], label=f"Northwestern Hawaiian Islands {number}")
        plotting.legend_above(figure, ax)
    assert figure.legends[0].get_window_extent().width < figure.bbox.width
    plt.close(figure)
