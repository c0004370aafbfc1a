# SPDX-License-Identifier: GPL-2.0
"""Runs the host's programs."""

import os
import shutil
import subprocess

from . import Refusal

PACKAGES = {"modinfo": "kmod", "modprobe": "kmod", "readelf": "binutils", "make": "make"}


def find(name: str) -> str:
    # Debian keeps kmod's programs off an ordinary user's PATH.
    path = shutil.which(name, path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin")
    if not path:
        raise Refusal(f"{name} was not found: install the package {PACKAGES[name]}")
    return path


def output(name: str, *arguments: str) -> str:
    """What the program printed, which is nothing if it failed."""
    done = subprocess.run([find(name), *arguments], capture_output=True, text=True,
                          errors="replace", env={**os.environ, "LC_ALL": "C"})
    return "" if done.returncode else done.stdout
