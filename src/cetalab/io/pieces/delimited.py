"""Tables as lines of text that spreadsheets open safely.

The cells hold the values that pandas would write, but Arrow makes them several times as fast.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cetalab.compute.threads import thread_map
from cetalab.io.pieces import sizes
from cetalab.io.table_cells import NUMBER

# What a spreadsheet would run as a formula. A leading apostrophe makes it text.
FORMULA = r"[=+\-@\t\r]"
MOST_ROWS = 1_000_000  # in one file; Excel stops at 1,048,576
CELLS_AT_ONCE = 2**17  # on each core
TEXT = pa.large_string()
LARGEST_FIXED = 1e18  # beyond which a number is written as usual


def write_pieces(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    """One CSV file of one or more pieces, without their index."""
    pieces = iter(pieces)
    first = next(pieces)
    blocks = sizes.cut(chain([first], pieces), 1 + CELLS_AT_ONCE // max(first.shape[1], 1))
    with path.open("wb") as file:
        file.write(header(first))
        file.writelines(thread_map(lines, blocks))


def csv_files(name: str, n_rows: int) -> dict[str, slice]:
    """The names of the files for a table of that length, with the rows of each.

    Examples
    --------
    >>> list(csv_files("clicks", 1_000_000)), list(csv_files("clicks", 1_000_001))
    (['clicks.csv'], ['clicks_001.csv', 'clicks_002.csv'])
    """
    if n_rows <= MOST_ROWS:
        return {f"{name}.csv": slice(0, n_rows)}
    starts = enumerate(range(0, n_rows, MOST_ROWS), 1)
    return {f"{name}_{number:03}.csv": slice(start, start + MOST_ROWS) for number, start in starts}


def header(table: pd.DataFrame, separator: str = ",") -> bytes:
    names = _text(pd.Series(table.columns, dtype="str"), separator).fill_null("")
    return f"{separator.join(names.to_pylist())}\n".encode()


def lines(table: pd.DataFrame, separator: str = ",", *, decimals: int | None = None) -> bytes:
    """A line for each row. Only where commas separate the cells is any of them quoted."""
    if table.empty:
        return b""
    cells = [_cells(column, separator, decimals).fill_null("") for _, column in table.items()]
    if len(cells) == 1:  # an empty line would be no row
        cells[0] = pc.replace_substring_regex(cells[0], "^$", '""')
    cells[-1] = _glued([cells[-1], "\n"])
    rows = pa.LargeListArray.from_arrays([0, len(table)], _glued(cells, separator))
    return pc.binary_join(rows, pa.scalar("", TEXT))[0].as_buffer().to_pybytes()


def with_short_times(table: pd.DataFrame) -> pd.DataFrame:
    """With times as text, with no more digits than their column needs."""
    table = table.copy(deep=False)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "M":
            table.isetitem(position, table.iloc[:, position].astype("str"))
    return table


def _cells(column: pd.Series, separator: str, decimals: int | None) -> pa.Array:
    kind = column.dtype.kind
    if kind in "iu" or pd.api.types.is_datetime64_dtype(column):
        return _arrow(column).cast(TEXT)
    if kind == "f":
        return _shortest(_arrow(column)) if decimals is None else _fixed(column, decimals)
    if kind == "b":
        return pc.if_else(_arrow(column), "True", "False").cast(TEXT)
    if kind == "m":
        return _arrow(column.astype("str"))
    return _text(column.astype("str"), separator)


def _shortest(numbers: pa.Array) -> pa.Array:
    """A whole number keeps its point, so that the column is read back as it was."""
    if pa.types.is_float16(numbers.type):
        numbers = numbers.cast(pa.float32())
    text = numbers.cast(TEXT)
    is_whole = pc.equal(pc.floor(numbers), numbers)
    if pc.any(is_whole).as_py():
        is_bare = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
        return pc.if_else(is_bare, _glued([text, ".0"]), text)
    return text


def _fixed(column: pd.Series, decimals: int) -> pa.Array:
    values = column.to_numpy(float, na_value=np.nan)
    is_usual = np.abs(values) < LARGEST_FIXED
    text = pa.array(values, mask=~is_usual).cast(pa.decimal128(38, decimals)).cast(TEXT)
    return pc.coalesce(text, pa.array(values, mask=is_usual | np.isnan(values)).cast(TEXT))


def _text(column: pd.Series, separator: str) -> pa.Array:
    """Each different text is looked at once: a million clicks have few sites and files."""
    coded = _arrow(column).dictionary_encode()
    text = coded.dictionary.cast(TEXT)
    if separator == ",":
        text = _defused(text)
        quoted = _glued(['"', pc.replace_substring(text, '"', '""'), '"'])
        text = pc.if_else(pc.match_substring_regex(text, '[",\r\n]'), quoted, text)
    else:
        text = _defused(pc.replace_substring_regex(text, f"[{separator}\r\n]", " "))
    return text.take(coded.indices)


def _defused(text: pa.Array) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    is_formula = pc.match_substring_regex(text, f"^{FORMULA}")
    if not pc.any(is_formula).as_py():
        return text
    is_number = pc.match_substring_regex(text, f"^(?:{NUMBER})$")
    return pc.if_else(pc.and_not(is_formula, is_number), _glued(["'", text]), text)


def _arrow(column: pd.Series) -> pa.Array:
    values = pa.array(column, from_pandas=True)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def _glued(texts: Sequence[pa.Array | str], separator: str = "") -> pa.Array:
    typed = [pa.scalar(each, TEXT) if isinstance(each, str) else each for each in texts]
    return pc.binary_join_element_wise(*typed, pa.scalar(separator, TEXT))
