"""What it changes that the paper's text, its code and tagtools each define a dive differently."""

import pandas as pd

from cetalab.feeding.motion.dives import Dives, find_dives
from cetalab.feeding.tags import Readers

TEXT = "the paper's text"
DEEPER_BOTTOM = "the code's bottom phase"
LATER_ENDS = "the code's dive ends"
RULES = {
    TEXT: Dives(),
    DEEPER_BOTTOM: Dives(bottom_fraction=0.85),
    LATER_ENDS: Dives(late_ends=True),
}


def compare_dive_rules(readers: Readers) -> pd.DataFrame:
    """A row for the dives of all the tags under the paper's text, and under two rules of its code.

    The code begins the bottom phase at 85% of a dive's depth in place of 80%, and finds a dive's
    ends with a filter that lags. ``reshaped`` counts the dives whose shape is not the text's, and
    ``feeding_min`` is the time in the bottom phases of square and U dives.

    Parameters
    ----------
    readers
        Those of `prepare_all`.
    """
    found: dict[str, list[pd.DataFrame]] = {rule: [] for rule in RULES}
    for read in readers.values():
        tag = read()
        for rule, settings in RULES.items():
            found[rule].append(find_dives(tag, settings))
    by_rule = {rule: pd.concat(parts, ignore_index=True) for rule, parts in found.items()}
    rows = {rule: _summary(dives, by_rule[TEXT]) for rule, dives in by_rule.items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("rule")


def _summary(dives: pd.DataFrame, by_text: pd.DataFrame) -> dict[str, float]:
    bottom_s = dives["bottom_end_s"] - dives["bottom_start_s"]
    return {
        "dives": len(dives),
        "reshaped": int((dives["shape"] != by_text["shape"]).sum()),
        "feeding_min": bottom_s[dives["shape"] != "V"].sum() / 60,
        "median_delay_s": (dives["end_s"] - by_text["end_s"]).median(),
    }
