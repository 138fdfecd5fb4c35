"""What cetalab adds to the paper: ways to do without an analyst, and tests of its limits.

On recordings, `assign_species` names each hour or leaves it for review, by a `Screen` for noise, a
`SpeciesRule` that carries over to other recorders, and each hour's likeness to labelled ones.
`at_96_khz` tries the paper's claim that 96 kHz is enough.

On events, `band_pair_separation` tries other bands, `votes_over_seeds` other seeds, and
`calls_on_unseen` other recorders. `fit_rule` and `fit_screen` train those two on your events, and
`with_safeguards` puts them in a model.
"""

from typing import TYPE_CHECKING

from cetalab.exports import on_first_use

if TYPE_CHECKING:
    from cetalab.clicks.extras.assigning import assign_species, whale_events
    from cetalab.clicks.extras.band_pairs import band_pair_separation
    from cetalab.clicks.extras.low_rate import at_96_khz
    from cetalab.clicks.extras.rule import SpeciesRule, fit_rule, rule_scores
    from cetalab.clicks.extras.safeguards import with_safeguards
    from cetalab.clicks.extras.screen import Screen, fit_screen, screen_scores, screen_votes
    from cetalab.clicks.extras.seeds import close_calls, votes_over_seeds
    from cetalab.clicks.extras.shapes import FineBands
    from cetalab.clicks.extras.unseen import calls_on_unseen
else:
    __getattr__, __dir__ = on_first_use(__name__)

__all__ = [  # noqa: RUF022
    "assign_species",
    "whale_events",
    "at_96_khz",
    "band_pair_separation",
    "votes_over_seeds",
    "close_calls",
    "calls_on_unseen",
    "fit_rule",
    "SpeciesRule",
    "rule_scores",
    "fit_screen",
    "Screen",
    "FineBands",
    "screen_votes",
    "screen_scores",
    "with_safeguards",
]
