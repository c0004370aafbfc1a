# SPDX-License-Identifier: GPL-2.0
"""Makes armstack's kernel patches for the source tree in hand."""


class Refusal(Exception):
    """A reason to stop with the tree untouched, worded for the user."""
