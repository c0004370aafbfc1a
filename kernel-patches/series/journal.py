# SPDX-License-Identifier: GPL-2.0
"""Changes the files on disk, all or none, and remembers how to go back."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import Refusal
from .tree import ENCODING, Changes, read_exactly

# The kernel's .gitignore hides dot files, and `make mrproper` keeps this one.
NAME = ".armstack-applied"


def _store(root: Path, files: dict[str, str | None]) -> None:
    """Write every file beside its target first, so that a full disk or a
    read-only folder stops us before anything has changed."""
    staged = {}
    try:
        for path, text in files.items():
            target = (root / path).resolve()
            draft = target.with_name(f".{target.name}.armstack")
            staged[draft] = (target, text)
            draft.write_bytes((text or "").encode(ENCODING))
            if target.exists():
                shutil.copymode(target, draft)
        for draft, (target, text) in staged.items():
            if text is None:
                target.unlink(missing_ok=True)
            else:
                draft.replace(target)
    finally:
        for draft in staged:
            if draft.exists():
                draft.unlink()


def _layers(root: Path) -> list[Changes]:
    """Return what each `apply` so far has changed, oldest first."""
    try:
        layers = json.loads(read_exactly(root / NAME) or "[]")
        return [{path: (old, new) for path, (old, new) in layer.items()}
                for layer in layers]
    except (ValueError, TypeError, AttributeError) as error:
        raise Refusal(f"{root / NAME} is damaged: {error}") from None


def apply(root: Path, changes: Changes) -> None:
    # The journal goes first: after a power cut, `revert` still works.
    files: dict[str, str | None] = {
        NAME: json.dumps(_layers(root) + [changes])}
    files.update((path, new) for path, (_, new) in changes.items())
    _store(root, files)


def _merge(current: str, patched: str, original: str) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in "abc"]
        for path, text in zip(paths, (current, patched, original)):
            path.write_bytes(text.encode(ENCODING))
        result = subprocess.run(["diff3", "-m", "-a", "-E", *paths],
                                capture_output=True)
    return None if result.returncode else result.stdout.decode(ENCODING)


def _undo(path: str, current: str | None, old: str | None,
          new: str | None) -> str | None:
    if current in (old, new):
        return old
    merged = current and old and new and _merge(current, new, old)
    if not merged:
        raise Refusal(f"{path} was edited after `make apply`, in the lines "
                      "that the series added. Undo that edit first, since "
                      "reverting would lose it.")
    return merged


def revert(root: Path) -> list[str]:
    """Undo every `apply`, keeping the user's later edits."""
    files: dict[str, str | None] = {}
    for layer in reversed(_layers(root)):
        for path, (old, new) in layer.items():
            current = files.get(path, read_exactly(root / path))
            files[path] = _undo(path, current, old, new)
    if files:
        _store(root, files | {NAME: None})
    return sorted(files)
