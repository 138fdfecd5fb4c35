"""What an encounter needs to be given a population."""

from dataclasses import dataclass

import pandas as pd
from scipy.stats import binom


@dataclass(frozen=True, kw_only=True)
class Naming:
    """What an encounter needs to be given a population. The paper asks only for a plurality.

    Attributes
    ----------
    fewest_whistles
        In its sample.
    lowest_quality
        The median of its traces. Those of ship noise and weather are fainter.
    steady_hz
        The range of a tone, as from an engine or a pinger. Its median whistle must span more.
    unlike_alpha
        How often an encounter of the model's own kind may be taken for another; see `unlike_in`.
    least_kappa
        The model's, on held-out encounters, must be above this; Landis and Koch call the rest
        slight. So weak a model splits the votes of its own populations, and a clear majority from
        it is more often a sign of another species.
    least_share, least_ratio, alpha
        The winner needs this share of the votes, this many times the runner-up's, and a lead over
        the runner-up that luck gives less often than this.
    plurality_only
        Drop all of those conditions, and name an encounter by its plurality, as the paper does.
    """

    fewest_whistles: int = 10
    lowest_quality: float = 0.8
    steady_hz: float = 250
    unlike_alpha: float = 0.05
    least_kappa: float = 0.2
    least_share: float = 0.6
    least_ratio: float = 2
    alpha: float = 0.05
    plurality_only: bool = False


USUAL_NAMING = Naming()


def is_a_clear_majority(votes: pd.Series, naming: Naming = USUAL_NAMING) -> bool:
    """Of one encounter, from the number of its whistles that voted for each population."""
    winner, runner_up = votes.nlargest(2)
    by_luck = binom.sf(winner - 1, winner + runner_up, 0.5)
    return (
        winner >= naming.least_share * votes.sum()
        and winner >= naming.least_ratio * runner_up
        and by_luck <= naming.alpha
    )
