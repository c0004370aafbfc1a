#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""check_layers.py ROOT: fail if a file under ROOT breaks the layers of docs/architecture.md."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. A part may include its own files and those of the rows before its own.
LAYERS = [
    ["lib/basics.h", "lib/unwind"],
    ["lib/heap", "lib/sys"],
    ["lib/perfdata"],
    ["lib/elf", "lib/procfs"],
    ["lib/events", "lib/files"],
    ["capture", "symbols", "timeline"],
    ["flight", "import", "profile"],
    ["formats", "remote"],
    ["cmd", "sampler"],
    ["cmd/*"],
    ["main.c"],
]
LEVELS = {part: level for level, parts in enumerate(LAYERS) for part in parts}

# Each folder in capture is a source, which others reach through capture/source.h. The library
# samples itself from a signal handler, and has a header of its own for that.
OPEN_TO = {"capture/perf/self.h": "sampler"}
PERF_TYPES = re.compile(r"\bperf_event_(attr|mmap_page)\b")
KNOW_PERF = ("capture/perf/", "lib/perfdata/")
MODULE_ABI, KNOWS_MODULE = "../module/abi.h", "capture/module/"

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def part_of(name: str) -> tuple[str, int | None]:
    words = name.split("/")
    if words[0] == "cmd" and len(words) > 2:
        return "/".join(words[:2]), LEVELS["cmd/*"]
    part = "/".join(words[:2]) if words[0] == "lib" else words[0]
    return part, LEVELS.get(part)


def resolve(root: Path, name: str, included: str) -> str | None:
    """As the compiler would. None for a header of the system's."""
    for folder in (os.path.dirname(name), ""):
        path = os.path.normpath(os.path.join(folder, included))
        if (root / path).is_file():
            return path
    return None


def is_mit(path: Path) -> bool:
    return "MIT" in path.read_text().partition("\n")[0]


def judge_include(root: Path, name: str, target: str) -> str | None:
    (part, level), (other, other_level) = part_of(name), part_of(target)
    source = re.match(r"capture/[^/]+/", target)
    if target == MODULE_ABI:
        known = name.startswith(KNOWS_MODULE)
        return None if known else f"only {KNOWS_MODULE} may know the module's interface"
    if part != other and level is not None:
        if other_level is None or other_level > level:
            return f"{part} includes {target}, which is above it"
        if other_level == level:
            return f"{part} includes {target}, which is beside it"
    if source and not name.startswith(source[0]) and OPEN_TO.get(target) != part:
        return f"{target} is private to {source[0]}: use capture/source.h"
    if is_mit(root / name) and not is_mit(root / target):
        return f"this file may be used under the MIT licence, but {target} may not"
    return None


def check_file(root: Path, name: str) -> Iterator[tuple[int, str]]:
    part, level = part_of(name)
    if level is None:
        yield 1, f"{part} is in no layer: add it to {Path(__file__).name}"
    for number, line in enumerate((root / name).read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        target = resolve(root, name, include[1]) if include else None
        fault = judge_include(root, name, target) if target else None
        if fault:
            yield number, fault
        if PERF_TYPES.search(line) and not name.startswith(KNOW_PERF):
            yield number, f"only {' and '.join(KNOW_PERF)} may know perf's attributes and rings"


def main() -> int:
    root = Path(sys.argv[1])
    faults = [f"{path}:{number}: {fault}" for path in sorted(root.rglob("*.[ch]"))
              for number, fault in check_file(root, str(path.relative_to(root)))]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
