import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cetalab import InputError, raven

HEADER = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
BOX = ["begin_s", "end_s", "low_hz", "high_hz"]


@pytest.mark.parametrize(
    ("prefix", "n"), [("7817", 5), ("67674121", 773), ("MSD", 10), ("Empty", 0), ("Recording", 6)]
)
def test_real_tables(reference, prefix, n):
    (path,) = (reference / "whistles/raven").glob(f"{prefix}*")
    selections = raven.read_selections(path)
    assert len(selections) == n and (selections["end_s"] >= selections["begin_s"]).all()


def test_views_channels_quotes_and_decimal_commas(write):
    rows = [
        '1\tWaveform 1\t1\t1,5\t2\t\t\t"odd',
        "1\tSpectrogram 1\t1\t1,5\t2\t100\t200\t",
        "1\tSpectrogram 1\t2\t1,5\t2\t100\t300\t",
        "2\tSpectrogram 1\t1\t3\t4\t0\t9\t01",
    ]
    path = write("\r\n".join([HEADER + "\tKind", *rows, ""]), "a.txt")
    selections = raven.read_selections(path, label_column="kind")
    assert selections[[*BOX, "label"]].values.tolist() == [
        [1.5, 2, 100, 200, '"odd'],
        [3, 4, 0, 9, "01"],
    ]
    assert raven.read_selections(path, channel=2)["high_hz"].tolist() == [300, 9]
    with pytest.raises(InputError, match=r"No column Species\. It has: .*Kind"):
        raven.read_selections(path, label_column="Species")


def test_several_files_need_offsets(write):
    rows = "\tBegin Path\n1\tS\t1\t1\t2\t0\t9\tC:\\a.wav\n2\tS\t1\t61\t62\t0\t9\tC:\\b.wav\n"
    with pytest.raises(InputError, match="no File Offset"):
        raven.read_selections(write(HEADER + rows, "a.txt"))


@given(
    st.lists(
        st.tuples(st.sampled_from(["a.wav", "b c.wav"]), st.integers(0, 59_000)),
        min_size=1,
        unique=True,
    )
)
def test_a_written_table_over_several_files_reads_back(tmp_path_factory, starts):
    boxes = pd.DataFrame(sorted(starts), columns=["path", "begin_s"]).assign(
        low_hz=0.0, high_hz=9000.0
    )
    boxes = boxes.assign(begin_s=boxes["begin_s"] / 1000, end_s=boxes["begin_s"] / 1000 + 0.5)
    path = tmp_path_factory.getbasetemp() / "written.txt"
    path.write_text(text := raven.selection_table(boxes, pd.Series({"a.wav": 60, "b c.wav": 60})))
    assert text.startswith(HEADER)
    back = raven.read_selections(path)
    assert back["file"].tolist() == boxes["path"].tolist()
    pd.testing.assert_frame_equal(back[BOX], boxes[BOX], atol=1e-6)
