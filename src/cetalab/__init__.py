"""Cetacean studies, reproduced: the package that the notebooks call."""

from cetalab.errors import InputError

__all__ = ["InputError"]
