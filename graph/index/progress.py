"""How a build tells its caller where it stands."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Told a step's name, and how much of it is done."""
