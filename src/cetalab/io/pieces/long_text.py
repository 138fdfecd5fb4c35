"""Read a text table of any length a piece at a time."""

import codecs
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cetalab.errors import InputError
from cetalab.io.table_cells import read_cells

PIECE_BYTES = 2**22
# Workbooks, and text whose lines do not end in the one byte of a newline, cannot be cut.
UNCUT = b"PK", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


def cells_in_pieces(
    path: Path, *, expected: Collection[str] | Mapping[str, str]
) -> Iterator[pd.DataFrame]:
    """What `read_cells` gives for a table with a header, a few MB at a time."""
    if not _is_to_be_cut(path):
        yield read_cells(path, expected=expected)
        return
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, path.name)
        top: list[bytes] = []  # down to the header
        n_passed = 0  # lines between that and this piece
        for lines in _lines_in_pieces(path):
            copy.write_bytes(b"".join([*top, *lines]))
            try:
                cells = read_cells(copy, expected=expected)
            except InputError as error:
                raise InputError(_with_later_lines(str(error), n_passed)) from error
            yield cells.set_axis(cells.index + n_passed)
            if not top:
                top = lines[: len(cells.attrs["above"]) + 1]
                n_passed = -len(top)
            n_passed += len(lines)


def _is_to_be_cut(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size <= PIECE_BYTES:
        return False
    with path.open("rb") as file:
        beginning = file.read(PIECE_BYTES)
    return b"\n" in beginning and not beginning.startswith(UNCUT)


def _lines_in_pieces(path: Path) -> Iterator[list[bytes]]:
    """No piece ends inside a quoted cell, unless its quote stays open for as long again."""
    with path.open("rb") as file:
        while lines := file.readlines(PIECE_BYTES):
            n_quotes = b"".join(lines).count(b'"')
            limit = file.tell() + PIECE_BYTES
            while n_quotes % 2 and file.tell() < limit and (line := file.readline()):
                lines.append(line)
                n_quotes += line.count(b'"')
            yield lines


def _with_later_lines(message: str, n_lines: int) -> str:
    return re.sub(r"(?<=\bline )\d+", lambda number: str(int(number[0]) + n_lines), message)
