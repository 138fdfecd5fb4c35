"""Part delimited text into rows and cells, a block at a time.

Python's ``csv`` module says what the text means. Arrow reads the same from a block whose every
line is one row of one width, many times as fast.
"""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cetalab.compute.threads import thread_map
from cetalab.errors import InputError

BLOCK = 2**20  # characters


class Rows(NamedTuple):
    lines: np.ndarray  # of the file, on which each row starts
    columns: list[pa.Array]

    def take(self, chosen: np.ndarray) -> Rows:
        """The rows that a mask chooses."""
        if chosen.all():
            return self
        return Rows(self.lines[chosen], [column.filter(chosen) for column in self.columns])


def rows_from(cells: Iterable[Iterable[str]], lines: Iterable[int]) -> Rows:
    """Short rows are filled up with empty cells."""
    columns = zip_longest(*cells, fillvalue="")
    return Rows(np.fromiter(lines, int), [pa.array(column, pa.string()) for column in columns])


def _lines_of(text: str) -> list[str]:
    return io.StringIO(text).readlines()


@dataclass
class Splitter:
    source: str  # the file's name
    separator: str
    is_quoted: bool
    line: int  # the next one
    shortest: int = 0  # cells in a row so far

    def blocks(self, top: list[str], file: TextIO) -> Iterator[Rows]:
        """The rows in the lines that begin with the header, and then in the rest of the file."""
        texts = iter(lambda: file.read(BLOCK) + file.readline(), "")
        parsed = thread_map(lambda text: (text, self._at_once(text)), texts)
        later = (text for text, _ in parsed)
        yield self._line_by_line(top, later)
        for text, columns in parsed:
            if columns is None or len(columns) < self.shortest:
                yield self._line_by_line(_lines_of(text), later)
                continue
            first = self.line
            self.line += len(columns[0])
            yield Rows(np.arange(first, self.line), columns)

    def _at_once(self, block: str) -> list[pa.Array] | None:
        # The empty line at the end is lost if a quote is still open there.
        data = (block.removesuffix("\n") + "\n\n").encode()
        if self.separator == " " or (b" " in data and b'"' in data and b' "' in data):
            return None  # only ``csv`` skips spaces before a cell
        names = list(map(str, range(1 + block.count(self.separator, 0, data.index(b"\n")))))
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(data)
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char=self.is_quoted and '"',
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        n_lines = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        if len(table) != n_lines:
            return None
        return [column.chunk(0)[:-1] for column in table.columns]

    def _line_by_line(self, lines: list[str], later: Iterator[str]) -> Rows:
        """It takes on a ``later`` block only to finish a row."""

        def read_on() -> Iterator[str]:
            for text in later:
                lines.extend(more := _lines_of(text))
                yield from more

        reader = csv.reader(
            chain(lines, read_on()),
            delimiter=self.separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE,
        )
        first = self.line
        rows = {}
        try:
            while reader.line_num < len(lines):
                row = next(reader)
                following = first + reader.line_num
                if following > self.line + 1 and any(map(self._holds_a_row, row)):
                    raise csv.Error("the quote swallows whole rows")
                is_unended = reader.line_num == len(lines) and not lines[-1].endswith("\n")
                if is_unended and 1 < len(row) < self.shortest:
                    raise InputError(
                        f"{self.source} is cut short: line {self.line} stops after {len(row)} "
                        "cells."
                    )
                if any(row):
                    # A header may end in a separator that its rows lack, as Raven's can.
                    n_named = 1 + max(i for i, cell in enumerate(row) if cell)
                    self.shortest = min(self.shortest, len(row)) if self.shortest else n_named
                    rows[self.line] = row
                self.line = following
        except csv.Error as error:
            raise InputError(
                f'{self.source}, line {self.line}, opens a quote (") that it never closes.'
            ) from error
        return rows_from(rows.values(), rows)

    def _holds_a_row(self, cell: str) -> bool:
        return "\n" in cell and cell.count(self.separator) >= self.shortest - 1
