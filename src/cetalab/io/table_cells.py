"""Find a table in a text file or a workbook, as people save them, and give its cells as text."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice, repeat
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from bs4 import UnicodeDammit

from cetalab.compute.threads import thread_map
from cetalab.errors import InputError, listing
from cetalab.io.reading.numbers import NUMBER, Numbers, as_numbers
from cetalab.io.reading.rows import BLOCK, Rows, Splitter, rows_from

type Found = tuple[Iterator[Rows], list[list[str]]]  # a table from its header on, and what is above

SEPARATORS = "\t;,| "
ENCODINGS = ["utf-8", "windows-1252"]  # tried in this order, unless a byte order mark says
MOST_BYTES = 2e9  # of a file, and of a workbook unpacked
HEADER_WITHIN = 100  # rows
BLOCKS_PER_RELEASE = 8  # Arrow keeps freed memory until it is told to give it back


def read_cells(
    path: str | Path,
    *,
    expected: Collection[str] | Mapping[str, str],
    quoted: bool = True,
    numbers: Collection[str] = (),
    missing: Collection[str] = (),
) -> pd.DataFrame:
    """Read a delimited text file or an ``.xlsx`` workbook as stripped text, "" where empty.

    The header is the first row with the most ``expected`` names, in any letter case; those
    columns take the expected spelling, or the name that a mapping gives it. A table that begins
    with numbers has no header, and its columns are called "1", "2" and so on. The index is each
    row's line in the file, and ``attrs["above"]`` has the rows above the header. Unless ``quoted``,
    a quote is an ordinary character, as it is to Raven.

    Text takes twice the room of numbers. So for a long table, name the columns of ``numbers``, and
    any words for a ``missing`` one. If `typed` would find no fault in them, they come as floats.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"{path} is {'a folder, not a table' if path.is_dir() else 'not there'}.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path.name} is over the limit of 2 GB for a table. Split it.")
    names = expected if isinstance(expected, Mapping) else {name: name for name in expected}
    spelling = {folded(alias): name for alias, name in names.items()}
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    with _in_sheet(path, spelling) if is_workbook else _in_text(path, spelling, quoted) as found:
        blocks, above = found
        header, body = _header_and_body(map(_stripped, blocks), spelling, path.name)
        kept = _with_numbers(body, [i for i, name in enumerate(header) if name in numbers], missing)
    if kept is None:
        return read_cells(path, expected=expected, quoted=quoted)
    cells = _as_frame(kept).set_axis(header, axis=1)
    cells.attrs = {"source": path.name, "above": above}
    return cells


def folded(name: str) -> str:
    """What is left of a name without its letter case, spacing and final full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold().removesuffix(".")


def _stripped(rows: Rows) -> Rows:
    columns = []
    for column in rows.columns:
        # Every kind of space has a byte that is low or, as a signed one, negative.
        may_need_it = np.frombuffer(column.buffers()[2], np.int8).min(initial=127) <= ord(" ")
        columns.append(pc.utf8_trim_whitespace(column) if may_need_it else column)
    return Rows(rows.lines, columns)


def _header_and_body(
    blocks: Iterator[Rows], spelling: Mapping[str, str], source: str
) -> tuple[list[str], Iterator[Rows]]:
    """The body has the header's width, and no empty row."""
    first = next(blocks)
    top = [column[0].as_py() for column in first.columns]
    unwanted: list[list[str]] = [[]]
    if _count_numbers(top) == sum(map(bool, top)):
        header = [str(number) if cell else "" for number, cell in enumerate(top, start=1)]
    else:
        header = _named([cell.lstrip("'") for cell in top], spelling)
        unwanted.append(top)  # files joined end to end repeat their header
    width = 1 + max(i for i, name in enumerate(header) if name)

    def tidied(rows: Rows) -> Rows:
        blank = pa.repeat("", len(rows.lines))
        rows = Rows(rows.lines, rows.columns + [blank] * (len(top) - len(rows.columns)))
        for cells in unwanted:
            rows = rows.take(~_is_row(cells, rows.columns, len(rows.lines)))
        overflows = ~_is_row([], rows.columns[width:], len(rows.lines))
        if overflows.any():
            raise InputError(
                f"{source}, line {rows.lines[overflows][0]}, has more cells than the header's "
                f"{width}. Name every column, and put quotes round any cell that holds the "
                "separator."
            )
        return Rows(rows.lines, rows.columns[:width])

    return header[:width], map(tidied, chain([first], blocks))


def _is_row(cells: Sequence[str], columns: Sequence[pa.Array], n_rows: int) -> np.ndarray:
    """Which rows hold just those cells, and then empty ones."""
    is_same = np.ones(n_rows, bool)
    for column, cell in zip(columns, chain(cells, repeat("")), strict=False):
        is_same &= pc.equal(column, cell).to_numpy(zero_copy_only=False)
        if not is_same.any():
            break
    return is_same


def _with_numbers(
    blocks: Iterable[Rows], places: Sequence[int], missing: Collection[str]
) -> list[Rows] | None:
    """The blocks with those columns converted, or None at the first doubt."""
    if not places:
        return list(blocks)

    def convert(rows: Rows) -> tuple[Rows, Numbers]:
        return rows, as_numbers([rows.columns[place] for place in places], missing=missing)

    kept = []
    marks: set[str] = set()
    for rows, found in thread_map(convert, blocks):
        marks |= found.marks
        if found.is_bad.any() or found.may_be_thousands or len(marks) > 1:
            return None
        converted = dict(zip(places, map(pa.array, found.values), strict=True))
        columns = [converted.get(place, column) for place, column in enumerate(rows.columns)]
        kept.append(Rows(rows.lines, columns))
    return kept


def _as_frame(blocks: list[Rows]) -> pd.DataFrame:
    """It empties ``blocks`` as it goes, so that their numbers are never held twice."""
    lines = pd.Index(np.concatenate([rows.lines for rows in blocks]), name="line")
    columns = {}
    for place, first in enumerate(blocks[0].columns):
        if first.type == pa.string():
            whole = pa.chunked_array([rows.columns[place] for rows in blocks])
            columns[place] = pd.array(whole, "str")
        else:
            columns[place] = np.empty(len(lines))
    numbers = {place: each for place, each in columns.items() if isinstance(each, np.ndarray)}
    stop = len(lines)
    while blocks:
        rows = blocks.pop()
        start = stop - len(rows.lines)
        for place, column in numbers.items():
            column[start:stop] = rows.columns[place].to_numpy()
        stop = start
        if len(blocks) % BLOCKS_PER_RELEASE == 0:
            pa.default_memory_pool().release_unused()
    return pd.DataFrame(columns, lines, copy=False)


def _named(header: list[str], spelling: Mapping[str, str]) -> list[str]:
    """Where a header holds several aliases of one name, the first in ``spelling`` takes it."""
    plain = [folded(name) for name in header]
    chosen = {name: alias for alias, name in reversed(list(spelling.items())) if alias in plain}
    renamed = {alias: name for name, alias in chosen.items()}
    return [renamed.get(alias, name) for alias, name in zip(plain, header, strict=True)]


def _count_numbers(row: Iterable[str]) -> int:
    return sum(bool(re.fullmatch(NUMBER, cell.replace(",", "."))) for cell in row)


def _header_score(row: Sequence[str], spelling: Collection[str]) -> tuple[int, int]:
    """Most expected names wins. With none, the fullest row is the one to begin at."""
    n_expected = sum(name in spelling for name in {folded(cell) for cell in row})
    return n_expected, 0 if n_expected else sum(bool(cell.strip()) for cell in row)


def _find_header(lines: list[str], spelling: Collection[str]) -> tuple[int, str]:
    """The first line of the table, and its separator."""
    rows = {
        (number, sep): [cell.strip('" \n') for cell in line.split(sep)]
        for number, line in enumerate(lines[:HEADER_WITHIN])
        for sep in SEPARATORS
    }
    scores = {place: _header_score(row, spelling) for place, row in rows.items()}
    if not any(n_expected for n_expected, _ in scores.values()):
        # Without a header, the separator is the one that leaves nothing but numbers.
        for place, row in rows.items():
            if 1 < _count_numbers(row) == sum(map(bool, row)):
                return place if _is_first(lines, place[0]) else _best(scores)
    return _best(scores)


def _is_first(lines: list[str], number: int) -> bool:
    return all(not line.strip() or line.startswith("#") for line in lines[:number])


def _best(scores: Mapping[tuple[int, str], tuple[int, int]]) -> tuple[int, str]:
    """A space parts columns only where it finds expected names that no other separator does."""
    return max(
        scores, key=lambda at: (scores[at][0], at[1] != " ", scores[at][1], -at[0], at[1] == ",")
    )


@contextmanager
def _in_text(path: Path, spelling: Collection[str], quoted: bool) -> Iterator[Found]:
    with path.open(encoding=_encoding(path), errors="replace") as file:
        lines = [file.readline().removeprefix("\ufeff"), *islice(file, HEADER_WITHIN)]
        if lines[0].startswith("version https://git-lfs"):
            raise InputError(
                f"{path.name} is a Git LFS placeholder, not the data. Run `git lfs pull`."
            )
        while not any(line.strip(SEPARATORS + '"\n') for line in lines):
            if not (more := list(islice(file, len(lines)))):
                raise InputError(f"{path.name} is empty.")
            lines += more
        start, separator = _find_header(lines, spelling)
        if _has_row_names(lines[start : start + 2], separator):
            lines[start] = '""' + separator + lines[start]
        above = [[cell.strip('" \n') for cell in line.split(separator)] for line in lines[:start]]
        splitter = Splitter(path.name, separator, quoted or '"' in lines[start], start + 1)
        yield splitter.blocks(lines[start:], file), above


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(BLOCK) + file.readline(), b"")
        telling = [next(blocks, b" ")]  # plain ASCII reads alike in every encoding
        telling += [block for block in blocks if not block.isascii() or b"\0" in block]
    found = UnicodeDammit(b"".join(telling), user_encodings=ENCODINGS)
    if found.unicode_markup is None or "\0" in found.unicode_markup:
        raise InputError(f"{path.name} is not a text table. Save it as CSV (UTF-8) or .xlsx.")
    return found.original_encoding or ENCODINGS[0]


def _has_row_names(top: list[str], separator: str) -> bool:
    """R's write.table begins each row with a quoted name, for which the header has no cell."""
    if len(top) < 2 or not all(line.startswith('"') for line in top):
        return False
    header, *rows = csv.reader(top, delimiter=separator)
    is_wider = [len(row) for row in rows] == [len(header) + 1]
    return is_wider and rows[0][0].isdigit() and not top[1].rstrip("\n").endswith(separator)


@contextmanager
def _in_sheet(path: Path, spelling: Collection[str]) -> Iterator[Found]:
    try:
        with ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                raise BadZipFile("it unpacks to more than the limit of 2 GB")
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"{path.name} is not a readable .xlsx workbook ({error}).") from error
    best = {
        name: max((_header_score(row, spelling), -number) for number, row in enumerate(top))
        for name, sheet in sheets.items()
        if (top := sheet.head(HEADER_WITHIN).fillna("").to_numpy().tolist())
    }
    if not best:
        raise InputError(f"{path.name} is empty.")
    top_score = max(score for score, _ in best.values())
    names = [name for name, (score, _) in best.items() if score == top_score]
    if len(names) > 1:
        raise InputError(f"{path.name} has a table on several sheets ({listing(names)}). Keep one.")
    sheet = sheets[names[0]]
    start = -best[names[0]][1]
    cells = sheet.fillna("").to_numpy().tolist()
    yield iter([rows_from(cells[start:], sheet.index[start:] + 1)]), cells[:start]
