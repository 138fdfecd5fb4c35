"""Pieces of the sentences that conclusions are made of."""

from collections.abc import Sequence


def counted(n: int, thing: str) -> str:
    """A number with its noun.

    Examples
    --------
    >>> counted(1, "click"), counted(1200, "click")
    ('1 click', '1,200 clicks')
    """
    return f"1 {thing}" if n == 1 else f"{n:,} {thing}s"


def joined(words: Sequence[str]) -> str:
    """A list as it is spoken.

    Examples
    --------
    >>> joined(["a"]), joined(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
