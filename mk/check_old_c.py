#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""check_old_c.py FOLDER...: refuses, in code for the kernel, what GCC 4.4 lacks in gnu89.

Debian has no such compiler, and its kernel's headers need C11, so this goes by the text.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# All in GCC 4.4, or defined by Linux 3.0's headers.
BUILTINS = "constant_p|expect|frame_address|return_address|offsetof|types_compatible_p"
ATTRIBUTES = "aligned|always_inline|cold|format|noinline|noreturn|packed|section|unused|used|weak"

RULES = {
    r"\bfor\s*\(\s*(?:\w+[\s*]+)+\w+\s*[=;,\[]": "a declaration in a for loop needs C99",
    r"\b(?:_Static_assert|static_assert|_Generic|_Alignas|_Alignof|_Noreturn|_Atomic|"
    r"_Thread_local)\b": "it needs C11",
    r"\brestrict\b": "it needs C99",
    r"\b(?:__auto_type|__int128|__has_\w+|__atomic_\w+|__VA_OPT__|fallthrough)\b|\[\[":
        "it came after GCC 4.4",
    r"\b(?:__)?asm(?:__)?\s+(?:(?:__)?volatile(?:__)?\s+)?(?:goto|inline)\b":
        "it came after GCC 4.4",
    r"#\s*pragma\s+GCC\s+diagnostic\s+(?:push|pop)": "it came after GCC 4.4",
    rf"\b__builtin_(?!(?:{BUILTINS})\b)\w+": "it is not among those known to be in GCC 4.4",
    rf"\b__attribute__\s*\(\((?!(?:__)?(?:{ATTRIBUTES})(?:__)?\b)\w+":
        "it is not among those known to be in GCC 4.4",
    r"\b(?:union|struct)\s*\{(?:[^{}]|\{[^{}]*\})*\}\s*;":
        "GCC 4.4 cannot initialise an unnamed member by name",
}
NOT_CODE = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', re.S)


def code_of(path: Path) -> str:
    """Line numbers are kept. Of a patch's edits and rules, only the text that is added counts."""
    text = path.read_text()
    if path.suffix == ".cocci":
        text = re.sub(r"^[^+\n].*|^\+", "", text, flags=re.M)
    elif path.suffix == ".toml":
        text = re.sub(r"""^text = (?:'''(.*?)'''|"([^\n]*)"$)|[^\n]+""",
                      lambda found: found[1] or re.sub(r"\\[nt]", " ", found[2] or ""), text,
                      flags=re.M | re.S)
    return NOT_CODE.sub(lambda found: "\n" * found[0].count("\n"), text)


def faults_in(path: Path) -> Iterator[str]:
    code = code_of(path)
    for pattern, reason in RULES.items():
        for found in re.finditer(pattern, code):
            line = code.count("\n", 0, found.start()) + 1
            yield f"{path}:{line}: {found[0].splitlines()[0]}: {reason}"


def main() -> int:
    faults = [fault for folder in sys.argv[1:] for path in sorted(Path(folder).rglob("*"))
              if path.suffix in (".c", ".h", ".cocci", ".toml") for fault in faults_in(path)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
