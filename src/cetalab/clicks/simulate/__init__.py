"""Simulated clicks, as sound or as mean spectra. Each simulator returns the truth it planted."""

from cetalab.clicks.simulate.deployment import calls_against_planted, write_deployment
from cetalab.clicks.simulate.lessons import narwhal_to_play, survey_with_a_wrong_label
from cetalab.clicks.simulate.voices import Recorder

__all__ = [
    "Recorder",
    "calls_against_planted",
    "narwhal_to_play",
    "survey_with_a_wrong_label",
    "write_deployment",
]
