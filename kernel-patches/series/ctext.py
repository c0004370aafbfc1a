# SPDX-License-Identifier: GPL-2.0
"""Finds definitions in C text, so that a hook sees one function only."""

import functools
import re

Span = tuple[int, int]

_NOT_CODE = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.S)
_WORDS = r"[A-Za-z_][^;{}()#\n]*"


@functools.lru_cache(maxsize=16)
def code_only(text: str) -> str:
    """Blank the comments. Every offset stays valid in the original."""
    def blank(found: re.Match[str]) -> str:
        if found[0][0] != "/":
            return found[0]
        return re.sub(r"[^\n]", " ", found[0])

    return _NOT_CODE.sub(blank, text)


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """Return the offset just past the line that holds `offset`."""
    return text.find("\n", offset) + 1 or len(text)


def _closing_brace(code: str, opening: int) -> int:
    depth = 0
    tokens = re.compile(r"""[{}]|"(?:\\.|[^"\\\n])*"|'[{}]'""")
    for token in tokens.finditer(code, opening):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.start()
    return len(code)


def definitions(text: str, name: str) -> list[Span]:
    """Find, as whole lines, each body of a function, "struct x" or "enum x".
    An empty function is a stub for other configurations, and is left out."""
    code = code_only(text)
    if " " in name:
        head = r"^" + name.replace(" ", r"\s+") + r"\s*\{"
    else:
        head = (rf"^(?:{_WORDS}\n)?(?:{_WORDS}[ \t*])?{name}"
                r"\s*\([^;{}]*\)\s*\{(?!\s*\})")
    return [(found.start(),
             line_end(code, _closing_brace(code, found.end() - 1)))
            for found in re.finditer(head, code, re.M)]


def start_of_comments(text: str, offset: int) -> int:
    """Step back over the comment that introduces the line at `offset`."""
    before = text[:offset]
    if before.endswith("*/\n"):
        opening = before.rfind("/*")
        if opening == line_start(text, opening):
            return opening
    return offset
