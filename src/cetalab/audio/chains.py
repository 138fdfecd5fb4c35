"""Sound files that follow one another without a break, counted in frames as if they were one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cetalab.audio.sound import AudioFile
from cetalab.inventory import Inventory


@dataclass(frozen=True)
class Chain:
    site: str
    files: list[AudioFile]
    starts: np.ndarray  # of each file
    skip_s: np.ndarray  # each file's first seconds that do not count

    @cached_property
    def edges(self) -> np.ndarray:
        """The frame of the chain at which each file begins, and then its end."""
        return np.cumsum([0, *(file.n_frames for file in self.files)])

    def parts(self, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """Each file's number, and its own first and last frame, between two frames of the chain."""
        for i in range(
            np.searchsorted(self.edges, start, "right") - 1, np.searchsorted(self.edges[:-1], stop)
        ):
            yield (
                i,
                int(max(start - self.edges[i], 0)),
                int(min(stop, self.edges[i + 1]) - self.edges[i]),
            )

    def file_of(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The file that holds each frame of the chain, and the frame within it."""
        number = np.searchsorted(self.edges[:-1], frames, "right") - 1
        return number, frames - self.edges[number]

    def around(self, start: int, stop: int) -> tuple["Chain", int]:
        """Only the files that hold those frames, and the frame at which the first begins."""
        first, last = self.file_of(np.array([start, stop - 1]))[0]
        held = slice(first, last + 1)
        part = Chain(self.site, self.files[held], self.starts[held], self.skip_s[held])
        return part, int(self.edges[first])


def chains_of(inventory: Inventory) -> list[Chain]:
    table = inventory.table
    site, files, skip_s = (table[name].to_numpy() for name in ("site", "audio", "skip_s"))
    starts = table["start"].to_numpy("M8[ns]")
    return [
        Chain(site[rows[0]], list(files[rows]), starts[rows], skip_s[rows])
        for rows in table.groupby("chain").indices.values()
    ]
