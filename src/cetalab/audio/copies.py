"""One recording in several folders or formats, or under several names, is used once."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from cetalab.audio.sound import AudioFile
from cetalab.errors import InputError
from cetalab.files import Problem

COMPARED = 2048  # frames


def without_copies(table: pd.DataFrame, problems: list[Problem]) -> pd.DataFrame:
    """Files with the same samples, and the same start or name, are copies. The best one stays."""
    stems = pd.Series([file.path.stem for file in table["audio"]], table.index)
    suspects = table[stems.duplicated(keep=False) | table["start"].duplicated(keep=False)]
    alike, n_in = defaultdict(list), table["folder"].value_counts()
    for row in suspects.itertuples():
        if (head := _samples(row.audio, 0)) is not None:
            # Two recorders on one schedule may both be silent.
            place = None if np.ptp(head) else (row.folder, row.audio.path.stem)
            alike[row.rate_hz, hash(head.tobytes()), place].append(row)

    def worth(row: Any) -> tuple[Any, ...]:
        is_whole = _samples(row.audio, row.audio.n_frames - COMPARED) is not None
        return is_whole, row.seconds, n_in[row.folder], -len(row.path)

    copies = []
    for rows in (rows for rows in alike.values() if len(rows) > 1):
        kept: list[Any] = []
        for row in sorted(rows, key=worth, reverse=True):
            if best := next((other for other in kept if _is_copy(row, other)), None):
                problems.append(Problem(row.path, f"It is a copy of {best.path}.", "skipped", 0))
                copies.append(row.Index)
            else:
                kept.append(row)
    return table.drop(copies)


def _is_copy(row: Any, other: Any) -> bool:
    if row.start != other.start and row.audio.path.stem != other.audio.path.stem:
        return False
    middle = (min(row.audio.n_frames, other.audio.n_frames) - COMPARED) // 2
    ours, theirs = _samples(row.audio, middle), _samples(other.audio, middle)
    return ours is None or theirs is None or np.array_equal(ours, theirs)


def _samples(file: AudioFile, start: int) -> np.ndarray | None:
    with suppress(InputError):  # damage is reported when the file is read for good
        return file.read(start, start + COMPARED)
    return None
