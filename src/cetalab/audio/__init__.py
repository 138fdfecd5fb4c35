"""Sound files as recorders leave them: what they hold, when they began, and how they join."""

from cetalab.audio.chains import Chain, chains_of
from cetalab.audio.inventory import take_inventory
from cetalab.audio.sound import SUFFIXES, AudioFile, scan

__all__ = ["SUFFIXES", "AudioFile", "Chain", "chains_of", "scan", "take_inventory"]
