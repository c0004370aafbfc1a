# SPDX-License-Identifier: GPL-2.0
"""Writes patches in the format of `git format-patch`."""

import difflib
import email.utils
import re
import subprocess
import textwrap
from pathlib import Path

from .plan import Patch
from .tree import ENCODING

AUTHOR = "armstack <armstack@armstack.invalid>"
# Marks the files that a later run may replace.
MARK = "X-Generated-By: armstack\n"


def _git(root: Path, *arguments: str) -> str:
    result = subprocess.run(
        ["git", "--no-optional-locks", "-C", str(root), *arguments],
        capture_output=True)
    return "" if result.returncode else result.stdout.decode(ENCODING)


def repository_prefix(root: Path) -> str:
    """Return the tree's place in its repository: `git am` works from the top.
    A tarball unpacked inside some other repository has none."""
    if not _git(root, "ls-files", "Makefile"):
        return ""
    return _git(root, "rev-parse", "--show-prefix").removesuffix("\n")


def uncommitted(root: Path, paths: list[str]) -> list[str]:
    return _git(root, "diff", "--name-only", "--relative", "HEAD", "--",
                *paths).splitlines() if paths else []


def _lines(text: str | None) -> list[str]:
    # Not splitlines(), which also breaks at form feeds and other bytes.
    return re.findall(r"[^\n]*\n|[^\n]+", text or "")


def _diff(path: str, old: str | None, new: str | None) -> str:
    tab = "\t" if " " in path else ""
    head = f"diff --git a/{path} b/{path}\n"
    if old is None:
        head += "new file mode 100644\n"
    lines = difflib.unified_diff(
        _lines(old), _lines(new),
        "/dev/null" if old is None else f"a/{path}{tab}", f"b/{path}{tab}")
    return head + "".join(
        line if line.endswith("\n")
        else line + "\n\\ No newline at end of file\n" for line in lines)


def _mail(patch: Patch, position: str, prefix: str) -> str:
    subject, _, body = (patch.folder / "message").read_text().partition("\n\n")
    notes = "".join(
        "\n" + textwrap.fill(" ".join(note.split()), 72,
                             break_on_hyphens=False) + "\n"
        for note in patch.notes)
    diffs = "".join(_diff(prefix + path, old, new)
                    for path, (old, new) in patch.changes.items())
    return (f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n"
            f"From: {AUTHOR}\n"
            f"Date: {email.utils.formatdate()}\n"
            f"Subject: [PATCH {position}] {subject}\n"
            f"{MARK}\n{body}{notes}---\n{diffs}")


def write_series(patches: list[Patch], out: Path, prefix: str) -> None:
    mails = {f"{number:04}-{patch.name.partition('-')[2]}.patch":
             _mail(patch, f"{number}/{len(patches)}", prefix)
             for number, patch in enumerate(patches, 1)}
    out.mkdir(parents=True, exist_ok=True)
    earlier = [path for path in out.glob("[0-9][0-9][0-9][0-9]-*.patch")
               if MARK.encode() in path.read_bytes().partition(b"\n\n")[0]
               + b"\n"]
    for name in mails:
        if (out / name).exists() and out / name not in earlier:
            raise FileExistsError(f"{out / name} exists and is not ours")
    for path in earlier:
        path.unlink()
    for name, text in mails.items():
        (out / name).write_bytes(text.encode(ENCODING))
