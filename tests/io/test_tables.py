from datetime import datetime
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cetalab import InputError
from cetalab.io import dates, table_cells, tables
from cetalab.io.reading import rows

CLEAN = "id,site,depth\n007,Baía,1.5\nNA,Île,-20.25\n"
EXPECTED = {"id": ["007", "NA"], "site": ["Baía", "Île"], "depth": [1.5, -20.25]}


def read(path):
    cells = tables.read_cells(path, expected=list(EXPECTED))
    return tables.typed(cells, text=["id", "site"], numbers=["depth"]).to_dict("list")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("5\n", "5,\n"),
        CLEAN.replace("id,site,depth", " ID , Site ,DEPTH"),
        CLEAN.replace("-", "−"),
        "Survey 3, as exported\n\n" + CLEAN.replace("NA", "\n,,\nNA"),
        CLEAN.replace("NA", "id,site,depth\nNA"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(write, content):
    assert read(write(content)) == EXPECTED


def test_a_workbook_reads_like_the_clean_table(tmp_path):
    pd.DataFrame(EXPECTED).to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    assert read(tmp_path / "t.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,site,depth\n", "no rows"),
        ("id,site,dept\n1,a,2\n", "No column 'depth'. Found 'dept'"),
        ("id,site,depth,depth\n1,a,2,3\n", "2 columns are called 'depth'"),
        ("id,site,depth\n1,a,2\n2,b,#DIV/0!\n", "line 3, '#DIV/0!'"),
        ("id,site,depth\n1,a,inf\n", "not a finite number"),
        ("id,site,depth\n1,,2\n", "'site' is empty in 1 row"),
        ("id;site;depth\n1;a;1,5\n2;b;2.5\n", "both commas"),
        ("id;site;depth\n1;a;1,500\n", "decimals or thousands"),
        ("id,site,depth\n1,a,1,5\n", "line 2, has more cells"),
        ('id,site,depth\n1,"a,2\n2,b,3\n3,c,4\n', "line 2, opens a quote"),
        ("id,site,depth\n1,a,2\n2,b", "cut short"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS placeholder"),
    ],
)
def test_a_fault_is_named_with_its_place(write, content, message):
    with pytest.raises(InputError, match=message):
        read(write(content))


def test_every_fault_is_in_one_error(write):
    with pytest.raises(InputError, match="3 problems"):
        read(write("id,depth\n,x\n"))


def test_day_and_month_are_never_guessed(write):
    cells = tables.read_cells(write("start\n05.07.2024\n"), expected=["start"])
    with pytest.raises(InputError, match="time_format"):
        tables.typed(cells, times=["start"])
    assert tables.typed(cells, times=["start"], time_format="%d.%m.%Y").iat[0, 0].month == 7


def times_in(write, *cells, **options):
    table = write("n;start\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))
    cells = tables.read_cells(table, expected=["start"])
    return tables.typed(cells, times=["start"], **options)["start"].astype(str).tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ("8/6/2019 0:00", "8/25/2019 15:00"),
        ("8/6/2019", "8/25/2019 15:00"),
        ("8/6/19 12:00 AM", "8/25/19 3:00:00 pm"),
        ("06/08/2019 00:00", "25/08/2019 15:00"),
        ("06.08.19 00:00", "25.08.19 15:00:00,0"),
        ("06-Aug-2019 00:00:00", "25-Aug-2019 15:00:00"),
        ("00:00:00 06-Aug-2019", "15:00:00 25-Aug-2019"),
        ("Aug 6, 2019 0:00", "August 25, 2019 15:00"),
        ("2019/8/6 0:00", "2019/8/25 15:00"),
        ("2019-08-06 00:00:00 UTC", "2019-08-25 15:00:00 UTC"),
        ("2019-08-05T21:00-03:00", "2019-08-25T15:00Z"),
    ],
)
def test_dates_that_only_one_order_fits_are_read(write, cells):
    assert times_in(write, *cells) == ["2019-08-06 00:00:00", "2019-08-25 15:00:00"]


def test_both_formats_that_a_refusal_offers_work(write):
    cells = "8/6/2019", "8/7/2019 3:00 PM"
    with pytest.raises(InputError, match="'%d/%m/%Y' for 08 June 2019 or to '%m/%d/%Y' for 06 Aug"):
        times_in(write, *cells)
    assert times_in(write, *cells, time_format="%d/%m/%Y")[1] == "2019-07-08 15:00:00"
    assert times_in(write, *cells, time_format="%m/%d/%Y")[1] == "2019-08-07 15:00:00"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("8/25/2019 15:00", "25/8/2019 15:00"), "not a time"),
        (("2019-08-06 14:00", "now"), "line 3, 'now'"),
        (("43702.625",), "not a time"),
        (("2019-08-06 14:00-03:00", "2019-08-06 15:00"), "zone in some rows"),
    ],
)
def test_times_that_could_be_misread_are_refused(write, cells, message):
    with pytest.raises(InputError, match=message):
        times_in(write, *cells)


@given(
    st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%y", "%y-%m-%d", "%d %b %Y"]),
    st.sampled_from([" %H:%M:%S", " %I:%M:%S %p"]),
)
def test_the_true_times_are_always_among_the_readings(times, date_format, clock_format):
    cells = pd.Series([time.strftime(date_format + clock_format) for time in times])
    truth = [time.replace(microsecond=0) for time in times]
    assert truth in [reading.tolist() for reading in dates.readings(cells).values()]


@pytest.mark.parametrize("name", ["Белое", "羅臼", "Qeqertarsuaq Ø"])
def test_valid_utf8_is_read_as_utf8(write, name):
    assert read(write(CLEAN.replace("Baía", name).replace("Île", "a")))["site"] == [name, "a"]


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers(tmp_path):
    tables.write_csv(pd.DataFrame({"=a": ["=1+1", "-3"], "n": [-1, 2]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'=a,n\n'=1+1,-1\n-3,2\n"


LABELS = st.text('abé0 ,;"=-@', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(LABELS, st.floats(allow_nan=False, allow_infinity=False)), min_size=1))
def test_what_is_written_reads_back_exactly(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    table = pd.DataFrame(rows, columns=["label", "value"])
    tables.write_csv(table, path)
    cells = tables.read_cells(path, expected=list(table))
    back = tables.typed(cells, text=["label"], numbers=["value"])
    assert back.to_dict("list") == table.to_dict("list")


def test_a_label_typed_with_a_fixed_space_wide_letters_or_a_full_stop_is_the_same_label(write):
    cells = tables.read_cells(write("id,n\nA b,1\nA\xa0b,2\n\uff21 b,3\nA b.,4\n"), expected=["id"])
    labels = tables.typed(cells, text=["id"])["id"]
    assert labels.iloc[1] == "A b" and set(tables.merge_spellings(labels)[0]) == {"A b"}


CELLS = ["1.5", "", " 2 ", "−3", "é", '"a,b"', '"two\nlines"', '"x""y"', ' "p,q"', '5"', '"open']


@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=4), max_size=6), st.data())
def test_no_cell_line_or_error_depends_on_the_blocks(tmp_path_factory, odd_rows, data):
    lines = ["a,b,c", *(f"{n},7,8" for n in range(115))]
    for row in odd_rows:
        lines.insert(data.draw(st.integers(100, len(lines))), ",".join(row))
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    path.write_text("\n".join(lines) + data.draw(st.sampled_from(["", "\n"])), encoding="utf-8")

    def outcome():
        try:
            return tables.read_cells(path, expected=["a", "b", "c"]).to_dict("index")
        except InputError:
            return "refused"  # of two faults, which is met first may differ

    with patch.object(table_cells, "HEADER_WITHIN", 1000):  # so that `csv` reads it all
        expected = outcome()
    with patch.object(rows, "BLOCK", data.draw(st.integers(1, 60))):
        assert outcome() == expected


@pytest.mark.parametrize(
    ("usual", "last", "result"),
    [
        ("0.5", "NA", np.nan),
        ("0,5", "−1,25", -1.25),
        ("0,5", "1,250", 1.25),
        ("0,5", "1.5", r"both commas \('0,5' in 'b', line 2\) and points \('1.5' in 'b', line 302"),
        ("1", "1,250", "could mark decimals or thousands"),
        ("0.5", "inf", r"not a finite number in 1 row \(first: line 302, 'inf'"),
    ],
)
def test_numbers_read_block_by_block_are_judged_as_one_table(write, usual, last, result):
    path = write("a;b\n" + f"1;{usual}\n" * 300 + f"1;{last}\n")
    with patch.object(rows, "BLOCK", 4):
        cells = tables.read_cells(path, expected=["a", "b"], numbers=["b"], missing=["NA"])
    if isinstance(result, str):
        with pytest.raises(InputError, match=result):
            tables.typed(cells, numbers=["a", "b"])
    else:
        table = tables.typed(cells, numbers=["a", "b"], may_be_empty=["b"])
        np.testing.assert_array_equal(table["b"], [0.5] * 300 + [result])


def test_an_accent_far_into_a_windows_file_is_read(write):
    path = write(("a,b\n" + "x,y\n" * 300 + "é,y\n").encode("windows-1252"))
    with patch.object(table_cells, "BLOCK", 50):
        assert tables.read_cells(path, expected=["a"])["a"].iloc[-1] == "é"
