# SPDX-License-Identifier: GPL-2.0
"""Works out, in memory, what each numbered folder does to a tree."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from . import Refusal, abi
from .edits import KINDS, Edit
from .tree import Changes, Tree

FOLDERS = Path(__file__).resolve().parent.parent


@dataclass
class Patch:
    folder: Path
    edits: list[Edit]
    claims: list[str] = field(default_factory=list)
    optional: bool = False
    # Filled in by make():
    changes: Changes = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: str = ""

    @property
    def name(self) -> str:
        return self.folder.name

    def make(self, tree: Tree) -> None:
        for claim in self.claims:
            if clash := abi.clash(tree, claim):
                raise Refusal(f"{tree.path('uapi')}: {clash}.\n"
                              "By hand: renumber the tree's own, and rebuild "
                              "the programs that use it.")
        before = dict(tree.edited)
        for edit in self.edits:
            if edit.is_needed(tree):
                edit.apply(tree)
                if edit.note and edit.note not in self.notes:
                    self.notes.append(edit.note)
        self.changes = tree.changes_since(before)
        if not self.changes:
            self.skipped = "the tree does not need it"


def _load(folder: Path) -> Patch:
    keys = tomllib.loads((folder / "edits.toml").read_text())
    edits = [next(KINDS[key] for key in edit if key in KINDS)(
        folder=folder, **edit) for edit in keys.pop("edit")]
    return Patch(folder, edits, **keys)


def _choose(patches: list[Patch], words: str) -> set[str]:
    """Resolve a list such as "05, live-stack" to folder names."""
    chosen = set()
    for word in words.replace(",", " ").split():
        names = [patch.name for patch in patches
                 if word in (patch.name, *patch.name.split("-", 1))]
        if not names:
            raise Refusal(f"no patch is called {word}; there are " +
                          ", ".join(patch.name for patch in patches))
        chosen.update(names)
    return chosen


def plan(tree: Tree, extra: str, skip: str) -> list[Patch]:
    patches = [_load(path) for path in sorted(FOLDERS.glob("[0-9][0-9]-*"))]
    wanted, unwanted = _choose(patches, extra), _choose(patches, skip)
    for patch in patches:
        if patch.name in unwanted:
            patch.skipped = "SKIP names it"
        elif patch.optional and patch.name not in wanted:
            patch.skipped = f"optional; WITH={patch.name} adds it"
        else:
            try:
                patch.make(tree)
            except Refusal as refusal:
                raise Refusal(
                    f"{patch.name}: {refusal}\nThen run this again: hooks "
                    "already in place are left alone. Or do without this "
                    f"patch: SKIP={patch.name}") from None
    return patches
