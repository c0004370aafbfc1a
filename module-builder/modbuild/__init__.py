# SPDX-License-Identifier: GPL-2.0
"""Builds armstack.ko for a device from its vendor's source, and says whether it will load."""

from dataclasses import dataclass


class Refusal(Exception):
    """A reason to stop, worded for the user."""


@dataclass(frozen=True)
class Finding:
    """A difference from the device. A problem keeps the module from loading, or from being safe."""

    what: str
    cause: str
    cure: str
    problem: bool = True


def some(names: list[str], most: int = 8) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
