# SPDX-License-Identifier: GPL-2.0
"""A kernel source tree, with edits held in memory until all have worked."""

import re
from pathlib import Path

from . import Refusal, ctext

# One byte, one character: vendor files hold every encoding there is.
ENCODING = "latin-1"

# Files that moved between kernel versions: the first that exists is meant.
ALIASES = {
    "core": ["kernel/events/core.c"],
    "header": ["include/linux/perf_event.h"],
    "uapi": ["include/uapi/linux/perf_event.h", "include/linux/perf_event.h"],
    "ring": ["kernel/events/ring_buffer.c", "kernel/events/core.c"],
    "callchain": ["kernel/events/callchain.c", "kernel/events/core.c"],
    "arm-header": ["arch/arm/include/asm/perf_event.h"],
    "arm-callchain": ["arch/arm/kernel/perf_callchain.c",
                      "arch/arm/kernel/perf_event.c"],
    "arm-pmu": ["drivers/perf/arm_pmu.c", "arch/arm/kernel/perf_event.c"],
}

# A file's path, with its text before and after. None: there is no such file.
Changes = dict[str, tuple[str | None, str | None]]


def read_exactly(path: Path) -> str | None:
    return path.read_bytes().decode(ENCODING) if path.exists() else None


def _is_kernel(folder: Path) -> bool:
    return all((folder / name).is_file()
               for name in ("Makefile", "init/Kconfig"))


def find_source(kdir: str) -> Path:
    """Check that `kdir` is a tree we can patch, or say what it is instead."""
    root = Path(kdir).expanduser().resolve()
    if not root.is_dir():
        raise Refusal(f"KDIR={kdir} is not a folder")
    if not _is_kernel(root):
        inside = sorted(found.parent.parent
                        for found in root.glob("*/init/Kconfig"))
        raise Refusal(f"KDIR={kdir} is not a kernel source tree: it lacks "
                      "Makefile or init/Kconfig" +
                      "".join(f"\nDid you mean KDIR={found.resolve()} ?"
                              for found in inside))
    if not (root / "arch/arm/kernel/Makefile").is_file():
        raise Refusal(f"KDIR={kdir} has no 32-bit ARM source "
                      "(arch/arm/kernel)")
    if not (root / "kernel/events/core.c").is_file():
        raise Refusal(f"KDIR={kdir} has no kernel/events/core.c: it holds "
                      "headers only, or is older than Linux 3.0")
    return root


class Tree:
    """Text is handed out with LF line ends and stored with the file's own."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.edited: dict[str, str] = {}

    def raw(self, path: str) -> str | None:
        if path in self.edited:
            return self.edited[path]
        return read_exactly(self.root / path)

    def exists(self, path: str) -> bool:
        return path in self.edited or (self.root / path).exists()

    def path(self, name: str) -> str:
        choices = ALIASES.get(name, [name])
        return next((path for path in choices if self.exists(path)),
                    choices[-1])

    def _is_crlf(self, path: str) -> bool:
        text = self.raw(path) or ""
        return 0 < text.count("\n") == text.count("\r\n")

    def read(self, name: str) -> str:
        path = self.path(name)
        text = self.raw(path) or ""
        return text.replace("\r\n", "\n") if self._is_crlf(path) else text

    def write(self, name: str, text: str) -> None:
        path = self.path(name)
        self.edited[path] = (text.replace("\n", "\r\n")
                             if self._is_crlf(path) else text)

    def code(self, name: str, scope: str = "") -> str:
        """Return a file, or one definition in it, without comments."""
        text = self.read(name)
        if not self.path(name).endswith((".c", ".h")):
            return re.sub(r"#.*", lambda found: " " * len(found[0]), text)
        code = ctext.code_only(text)
        if not scope:
            return code
        return "".join(code[start:end]
                       for start, end in ctext.definitions(text, scope))

    def has(self, name: str, pattern: str, scope: str = "") -> bool:
        return bool(re.search(pattern, self.code(name, scope), re.M))

    def changes_since(self, earlier: dict[str, str]) -> Changes:
        """Compare with an earlier copy of `edited`; {} stands for the disk."""
        changes: Changes = {}
        for path, text in sorted(self.edited.items()):
            old = earlier.get(path, read_exactly(self.root / path))
            if old != text:
                changes[path] = (old, text)
        return changes
