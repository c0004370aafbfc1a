# SPDX-License-Identifier: GPL-2.0
"""An Android package whose libraries can be mapped where they are."""

import zipfile
from pathlib import Path


def write(path: Path, libraries: list[Path]) -> tuple[int, ...]:
    """As zipalign -p does. Returns where the libraries are."""
    offsets = []
    with path.open("wb") as file, zipfile.ZipFile(file, "w") as apk:
        apk.writestr("classes.dex", bytes(range(256)) * 99, zipfile.ZIP_DEFLATED)
        for library in libraries:
            member = zipfile.ZipInfo(f"lib/armeabi-v7a/{library.name}")
            start = file.tell() + 30 + len(member.filename)
            member.extra = bytes(-start % 4096)
            offsets.append(start + len(member.extra))
            apk.writestr(member, library.read_bytes())
    return tuple(offsets)
