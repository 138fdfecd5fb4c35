"""Columns of text as numbers, whose decimal mark may be a point or a comma."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
MAYBE_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"
MINUS = "−"


class Numbers(NamedTuple):
    values: np.ndarray  # (column, row), NaN where a cell is empty
    is_bad: np.ndarray  # where it holds something other than a finite number
    marks: set[str]  # the decimal marks met
    may_be_thousands: bool  # whether every comma could mark those


def as_numbers(columns: Sequence[pa.Array], *, missing: Collection[str] = ()) -> Numbers:
    """Convert columns together, since one table has one decimal mark.

    Most steps are skipped where a search of the bytes, which is far quicker, shows no need.
    """
    text = pa.concat_arrays(columns)
    data = text.buffers()[2].to_pybytes()
    is_filled = pc.cast(pc.binary_length(text), pa.bool_())
    if any(word[0].encode() in data for word in missing):
        is_filled = pc.and_not(is_filled, pc.is_in(text, pa.array(missing, text.type)))
    if not data.isascii():
        text = pc.replace_substring(text, MINUS, "-")
    marks = {mark for mark in ".," if mark.encode() in data}
    may_be_thousands = "," in marks and _may_be_thousands(text)
    _, offsets, characters = text.buffers()
    points = (
        pa.py_buffer(characters.to_pybytes().replace(b",", b".")) if "," in marks else characters
    )

    def where(chosen: pa.Array) -> np.ndarray:
        some = pa.Array.from_buffers(text.type, len(text), [chosen.buffers()[1], offsets, points])
        return some.cast(pa.float64()).to_numpy(zero_copy_only=False)

    try:
        values = where(is_filled)
    except pa.ArrowInvalid:
        either_mark = NUMBER.replace(r"\.", "[.,]")
        values = where(pc.match_substring_regex(text, f"^{either_mark}$"))
    is_bad = ~np.isfinite(values) & is_filled.to_numpy(zero_copy_only=False)
    shape = len(columns), -1
    return Numbers(values.reshape(shape), is_bad.reshape(shape), marks, may_be_thousands)


def _may_be_thousands(text: pa.Array) -> bool:
    # The first cells nearly always settle it.
    for some in (text[:1000], text):
        with_comma = some.filter(pc.match_substring(some, ","))
        if not pc.all(pc.match_substring_regex(with_comma, MAYBE_THOUSANDS), min_count=0).as_py():
            return False
    return True
