# SPDX-License-Identifier: GPL-2.0
"""The kinds of edit in an edits.toml. docs/patches.md describes the keys."""

import os
import re
import subprocess
import tempfile
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from . import Refusal, abi, ctext, facts
from .tree import ENCODING, Tree


@dataclass(kw_only=True)
class Edit:
    folder: Path
    file: str
    scope: str = ""
    older_scope: str = ""
    when: list[str] = field(default_factory=list)
    only_if: str = ""
    done: str = ""
    note: str = ""

    def is_needed(self, tree: Tree) -> bool:
        if not facts.holds(tree, self.when):
            return False
        if self.older_scope and not tree.code(self.file, self.scope):
            self.scope = self.older_scope
        if self.only_if and not tree.has(self.file, self.only_if, self.scope):
            return False
        return not self.is_done(tree)

    def is_done(self, tree: Tree) -> bool:
        return tree.has(self.file, self.done, self.scope)

    def apply(self, tree: Tree) -> None:
        raise NotImplementedError

    def by_hand(self, tree: Tree) -> str:
        raise NotImplementedError

    def refusal(self, tree: Tree, anchor: str, count: int) -> Refusal:
        found = f"{count} times" if count else "nowhere"
        place = f", in {self.scope}" if self.scope else ""
        return Refusal(f"{tree.path(self.file)}{place}: {anchor} matches "
                       f"{found}; it must match once.\n"
                       f"By hand: {self.by_hand(tree)}")

    def definition(self, tree: Tree, name: str) -> ctext.Span:
        spans = ctext.definitions(tree.read(self.file), name)
        if len(spans) != 1:
            raise self.refusal(tree, f"the definition of {name}", len(spans))
        return spans[0]

    def span(self, tree: Tree) -> ctext.Span:
        if self.scope:
            return self.definition(tree, self.scope)
        return 0, len(tree.read(self.file))

    def find(self, tree: Tree, pattern: str) -> ctext.Span:
        found = list(re.compile(pattern, re.M).finditer(
            tree.code(self.file), *self.span(tree)))
        if len(found) != 1:
            raise self.refusal(tree, f"the anchor /{pattern}/", len(found))
        return found[0].span()

    def splice(self, tree: Tree, span: ctext.Span, new: str) -> None:
        text = tree.read(self.file)
        tree.write(self.file, text[:span[0]] + new + text[span[1]:])


@dataclass(kw_only=True)
class NewFile(Edit):
    source: str

    def text(self, tree: Tree) -> str:
        return facts.fill(tree, (self.folder / self.source).read_text())

    def is_done(self, tree: Tree) -> bool:
        # A file of ours is known by a name it defines, so it may be edited.
        return tree.exists(self.file) and super().is_done(tree)

    def apply(self, tree: Tree) -> None:
        if tree.exists(self.file):
            raise Refusal(f"{self.file} exists and is not ours.\n"
                          f"By hand: {self.by_hand(tree)}")
        tree.write(self.file, self.text(tree))

    def by_hand(self, tree: Tree) -> str:
        return f"rename it, or merge {self.folder / self.source} into it."


@dataclass(kw_only=True)
class Anchored(Edit):
    """Text for the places Coccinelle cannot describe."""
    text: str
    before: str = ""
    after: str = ""
    replace: str = ""
    above: str = ""

    def place(self, tree: Tree) -> ctext.Span:
        text = tree.read(self.file)
        if self.replace:
            return self.find(tree, self.replace)
        if self.above:
            at = ctext.start_of_comments(
                text, self.definition(tree, self.above)[0])
        elif self.before:
            at = ctext.line_start(text, self.find(tree, self.before)[0])
        else:
            at = ctext.line_end(text, self.find(tree, self.after)[1] - 1)
        return at, at

    def apply(self, tree: Tree) -> None:
        self.splice(tree, self.place(tree), facts.fill(tree, self.text))

    def by_hand(self, tree: Tree) -> str:
        if not self.text:
            return "remove the lines that the anchor describes."
        where = ("in place of the anchor" if self.replace else
                 "after the anchor" if self.after else
                 f"before {self.above or 'the anchor'}")
        return (f"put this {where}:\n" +
                textwrap.indent(facts.fill(tree, self.text).rstrip(), "    "))


@dataclass(kw_only=True)
class Rule(Edit):
    """A Coccinelle rule. It is shown one function, which makes it quick and
    keeps it clear of vendor code that Coccinelle cannot parse."""
    rule: str

    def spatch(self, function: str) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "function.c")
            source.write_bytes(function.encode(ENCODING))
            # spatch dies without a HOME, and reads settings from the real one.
            result = subprocess.run(
                ["spatch", "--very-quiet", "--no-includes", "--no-show-diff",
                 "--smpl-spacing", "--sp-file", str(self.folder / self.rule),
                 "--in-place", source.name],
                cwd=scratch, env={**os.environ, "HOME": scratch},
                capture_output=True, text=True, errors="replace")
            if result.returncode:
                raise Refusal(f"spatch failed on {self.rule}:\n"
                              f"{result.stderr.strip()}")
            new = source.read_bytes().decode(ENCODING)
        # spatch indents the blank lines it adds.
        return re.sub(r"(?m)^[ \t]+$", lambda blank: blank[0]
                      if f"\n{blank[0]}\n" in function else "", new)

    def apply(self, tree: Tree) -> None:
        start, end = self.span(tree)
        new = self.spatch(tree.read(self.file)[start:end])
        count = len(re.findall(self.done, ctext.code_only(new), re.M))
        if count != 1:
            raise self.refusal(tree, f"the rule {self.rule}", count)
        self.splice(tree, (start, end), new)

    def by_hand(self, tree: Tree) -> str:
        rule = (self.folder / self.rule).read_text().rpartition("@@\n")[2]
        return ("make this change once, with the tree's own names:\n" +
                textwrap.indent(rule.rstrip(), "    "))


@dataclass(kw_only=True)
class Move(Edit):
    """Moves the definitions from `first` to `last` to the end of `to`."""
    first: str
    last: str
    to: str

    def is_done(self, tree: Tree) -> bool:
        return not ctext.definitions(tree.read(self.file), self.last)

    def apply(self, tree: Tree) -> None:
        text = tree.read(self.file)
        start = self.definition(tree, self.first)[0]
        end = self.definition(tree, self.last)[1]
        # Take along the comments above it, and the blank lines between.
        start = ctext.line_end(
            text, len(tree.code(self.file)[:start].rstrip()) - 1)
        moved = text[start:end]
        opened = len(re.findall(r"^#\s*if", moved, re.M))
        if not moved or opened != len(re.findall(r"^#\s*endif", moved, re.M)):
            raise self.refusal(
                tree, f"a whole block from {self.first} to {self.last}", 0)
        self.splice(tree, (start, end), "")
        tree.write(self.to, tree.read(self.to) + moved)

    def by_hand(self, tree: Tree) -> str:
        return f"move {self.first} ... {self.last} to {self.to}."


@dataclass(kw_only=True)
class Flag(Edit):
    """Takes a bit from perf_event_attr's reserve. genksyms is still shown the
    old declaration, and the bits passed over are still refused."""
    flag: str
    optional: bool = False
    file: str = "uapi"
    scope: str = "struct perf_event_attr"

    def is_done(self, tree: Tree) -> bool:
        return (self.flag in abi.flags(tree).values() or
                self.optional and bool(abi.clash(tree, self.flag)))

    def split(self, tree: Tree, reserve: str, bits: list[int]) -> list[str]:
        """Return the members that take the place of the field `reserve`."""
        bit = abi.locate(self.flag)[1]
        below, above = bit - bits[0], bits[-1] - bit
        gap = reserve
        if not below and not above:
            raise self.refusal(tree, f"a reserve wider than bit {bit}", 0)
        if below and above:
            gap = f"__reserved_to_{bit - 1}"
            test = rf"attr->{reserve}\b"
            check = Anchored(folder=self.folder, file="core", replace=test,
                             scope="perf_copy_attr", only_if=test, done=gap,
                             text=f"attr->{reserve} ||\n\t    attr->{gap}")
            if check.is_needed(tree):
                check.apply(tree)
        return [f"{name:<14} : {width:2}" for name, width
                in ((gap, below), (self.flag, 1), (reserve, above)) if width]

    def apply(self, tree: Tree) -> None:
        flags = abi.flags(tree)
        reserve = flags[abi.locate(self.flag)[1]]
        bits = [bit for bit, name in flags.items() if name == reserve]
        members = ",\n\t\t\t\t".join(self.split(tree, reserve, bits))
        # Not the copy that is kept for genksyms, which an #endif follows.
        start, end = self.find(
            tree, rf"\b{reserve}\s*:\s*{len(bits)}\b(?![^#]*#endif)")
        text = tree.read(self.file)
        first, last = ctext.line_start(text, start), ctext.line_end(text, end)
        new = text[first:start] + members + text[end:last]
        if not re.search(r"#ifndef __GENKSYMS__[^#{}]*\Z", text[:first]):
            new = (f"#ifndef __GENKSYMS__\n{new}"
                   f"#else\n{text[first:last]}#endif\n")
        self.splice(tree, (first, last), new)

    def by_hand(self, tree: Tree) -> str:
        return (f"declare {self.flag} as bit {abi.locate(self.flag)[1]} of "
                "the flags, under #ifndef __GENKSYMS__.")


# An edit's kind is told by the key that only this kind has.
KINDS: dict[str, type[Edit]] = {
    "source": NewFile, "text": Anchored, "rule": Rule, "to": Move,
    "flag": Flag,
}
