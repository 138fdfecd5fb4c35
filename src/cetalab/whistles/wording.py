"""Plain words for the codes of ROCCA and of the paper, for figures, tables and conclusions."""

from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from cetalab.whistles.measurement.rocca import unit_of

# Of each variable, as ROCCA computes it. Its units are in `unit_of`.
MEANINGS = {
    "FREQMAX": "maximum frequency",
    "FREQMIN": "minimum frequency",
    "DURATION": "duration",
    "FREQBEG": "start frequency",
    "FREQEND": "end frequency",
    "FREQRANGE": "frequency range",
    "FREQMEAN": "mean frequency",
    "FREQSTDDEV": "standard deviation of frequency",
    "FREQMEDIAN": "median frequency",
    "FREQCENTER": "centre frequency",
    "FREQRELBW": "relative bandwidth",
    "FREQMAXMINRATIO": "maximum over minimum frequency",
    "FREQBEGENDRATIO": "start over end frequency",
    "FREQQUARTER1": "first-quarter frequency",
    "FREQQUARTER2": "halfway frequency",
    "FREQQUARTER3": "third-quarter frequency",
    "FREQSPREAD": "frequency spread",
    "FREQCOFM": "coefficient of frequency modulation",
    "FREQSTEPUP": "steps up",
    "FREQSTEPDOWN": "steps down",
    "FREQNUMSTEPS": "steps up or down",
    "FREQSLOPEMEAN": "mean slope",
    "FREQABSSLOPEMEAN": "mean absolute slope",
    "FREQPOSSLOPEMEAN": "mean positive slope",
    "FREQNEGSLOPEMEAN": "mean negative slope",
    "FREQSLOPERATIO": "positive over negative slope",
    "FREQBEGSWEEP": "direction at the start",
    "FREQBEGUP": "rising at the start",
    "FREQBEGDWN": "falling at the start",
    "FREQENDSWEEP": "direction at the end",
    "FREQENDUP": "rising at the end",
    "FREQENDDWN": "falling at the end",
    "NUMSWEEPSUPDWN": "turns from rising to falling",
    "NUMSWEEPSDWNUP": "turns from falling to rising",
    "NUMSWEEPSUPFLAT": "turns from rising to flat",
    "NUMSWEEPSDWNFLAT": "turns from falling to flat",
    "NUMSWEEPSFLATUP": "turns from flat to rising",
    "NUMSWEEPSFLATDWN": "turns from flat to falling",
    "FREQSWEEPUPPERCENT": "percentage rising",
    "FREQSWEEPDWNPERCENT": "percentage falling",
    "FREQSWEEPFLATPERCENT": "percentage flat",
    "NUMINFLECTIONS": "inflections",
    "INFLMAXDELTA": "longest time between inflections",
    "INFLMINDELTA": "shortest time between inflections",
    "INFLMAXMINDELTA": "longest over shortest time between inflections",
    "INFLMEANDELTA": "mean time between inflections",
    "INFLSTDDEVDELTA": "standard deviation of time between inflections",
    "INFLMEDIANDELTA": "median time between inflections",
    "INFLDUR": "inflections per second",
    "STEPDUR": "steps per second",
}
PLACES = {"NWHI": "Northwestern Hawaiian Islands", "MHI": "main Hawaiian Islands"}


def meaning_of(variable: str) -> str:
    """One of ROCCA's variables in words. Any other keeps its name.

    Examples
    --------
    >>> meaning_of("FREQCOFM"), meaning_of("my_ratio")
    ('coefficient of frequency modulation', 'my_ratio')
    """
    return MEANINGS.get(variable, variable)


def label_of(variable: str, *, with_unit: bool = False) -> str:
    """The same, as a figure shows it.

    Examples
    --------
    >>> label_of("FREQBEG", with_unit=True), label_of("pH", with_unit=True)
    ('Start frequency (Hz)', 'pH')
    """
    if variable not in MEANINGS:
        return variable
    label = MEANINGS[variable].capitalize()
    return f"{label} ({unit_of(variable)})" if with_unit else label


def variable_meanings(variables: Sequence[str], *, kept: Collection[str]) -> pd.DataFrame:
    """Table 2: what each variable means, its unit, and whether `prune` has ``kept`` it."""
    columns = {
        "meaning": [MEANINGS.get(name, "") for name in variables],
        "unit": [unit_of(name) for name in variables],
        "after_pruning": ["kept" if name in kept else "dropped" for name in variables],
    }
    return pd.DataFrame(columns, pd.Index(variables, name="variable"))


def population_in_words(name: str) -> str:
    """Such as "the main Hawaiian Islands population"."""
    return f"the {PLACES.get(name, name)} population"


def abbreviations(classes: Iterable[str]) -> str:
    """A caption's sentence on those of the paper's abbreviations that are among the classes."""
    names = set(classes)
    spelt = [f"{short} is the {place}" for short, place in PLACES.items() if short in names]
    return f"{joined(spelt)}." if spelt else ""


def joined(words: Iterable[str]) -> str:
    """As in a sentence.

    Examples
    --------
    >>> joined("abc"), joined("a")
    ('a, b and c', 'a')
    """
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def counted(n: int, noun: str) -> str:
    """Such as "1 whistle" or "2,400 whistles"."""
    return f"{n:,} {noun}" if n == 1 else f"{n:,} {noun}s"
