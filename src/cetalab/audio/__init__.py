"""Sound files as recorders leave them: what they hold, when they began, and how they join."""

from cetalab.audio.files import SUFFIXES, AudioFile, scan
from cetalab.audio.inventory import Chain, Inventory, take_inventory

__all__ = ["SUFFIXES", "AudioFile", "Chain", "Inventory", "scan", "take_inventory"]
