# SPDX-License-Identifier: GPL-2.0
"""The command behind `make series`, `make apply` and `make revert`."""

import argparse
import sys
from pathlib import Path

from . import Refusal, abi, journal, mail
from .plan import Patch, plan
from .tree import Tree, find_source


def _report(tree: Tree, patches: list[Patch], verb: str) -> None:
    for patch in patches:
        outcome = f"skipped: {patch.skipped}" if patch.skipped else verb
        print(f"{patch.name:<26}{outcome}")
    for use in abi.vendor_uses(tree):
        print(f"Kept as this tree has it: {use}")


def _series(tree: Tree, patches: list[Patch], out: Path) -> None:
    needed = [patch for patch in patches if not patch.skipped]
    prefix = mail.repository_prefix(tree.root)
    mail.write_series(needed, out, prefix)
    _report(tree, patches, "written")
    print(f"{len(needed)} patches in {out}")
    if prefix:
        print("Their paths start at the top of the repository, as `git am` "
              "wants.")
    if any("\r" in text for text in tree.edited.values()):
        print("Some files have CRLF line ends: use `git am --keep-cr`.")
    for path in mail.uncommitted(tree.root, list(tree.edited)):
        print(f"Commit your changes to {path} before `git am`.")


def _apply(tree: Tree, patches: list[Patch]) -> None:
    changes = tree.changes_since({})
    if changes:
        journal.apply(tree.root, changes)
    _report(tree, patches, "applied")
    print(f"{len(changes)} files changed in {tree.root}")


def _revert(root: Path) -> None:
    if files := journal.revert(root):
        print(f"{len(files)} files restored in {root}")
    else:
        print(f"Nothing to revert: `make apply` has not changed {root}. "
              "Patches added with `git am` are undone with git.")


def _run(options: argparse.Namespace) -> None:
    if not options.kdir:
        raise Refusal("name the kernel source tree with KDIR=")
    if options.command == "series" and not options.out:
        raise Refusal("name the folder for the patches with OUT=")
    tree = Tree(find_source(options.kdir))
    if options.command == "revert":
        _revert(tree.root)
        return
    # An ABI that we cannot read must stop us before anything is written.
    abi.vendor_uses(tree)
    patches = plan(tree, options.extra, options.skip)
    if options.command == "apply":
        _apply(tree, patches)
    else:
        _series(tree, patches, Path(options.out).expanduser())


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="armstack-patch",
        description="Write armstack's kernel patches for a tree, apply them, or revert them.",
        epilog="example: armstack-patch apply --kdir ~/phone/kernel")
    parser.add_argument("command", choices=["series", "apply", "revert"])
    parser.add_argument("--kdir", default="", help="the kernel source tree")
    parser.add_argument("--out", default="", help="where `series` writes")
    parser.add_argument("--with", default="", dest="extra",
                        help="optional patches to add")
    parser.add_argument("--skip", default="", help="patches to leave out")
    try:
        _run(parser.parse_args())
    except (Refusal, OSError) as error:
        print(f"error: {error}\nThe tree was not changed.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
