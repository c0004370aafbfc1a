# SPDX-License-Identifier: GPL-2.0
"""Reads the ABI numbers a tree has handed out, to compare with mainline's."""

import re

from . import Refusal
from .tree import Tree

FLAG = "attribute flag bit"
SAMPLE = "sample bit"
RECORD = "record type"
FIELD = "attribute offset"


def _numbered(names: str, prefix: str = "", first: int = 0) -> dict[int, str]:
    return {number: prefix + name
            for number, name in enumerate(names.split(), first)}


# As far as the series reaches. precise_ip is two bits wide.
MAINLINE = {
    FLAG: _numbered("""
        disabled inherit pinned exclusive exclude_user exclude_kernel
        exclude_hv exclude_idle mmap comm freq inherit_stat enable_on_exec
        task watermark precise_ip precise_ip mmap_data sample_id_all
        exclude_host exclude_guest exclude_callchain_kernel
        exclude_callchain_user mmap2 comm_exec use_clockid context_switch"""),
    SAMPLE: _numbered("""
        IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW
        BRANCH_STACK REGS_USER STACK_USER WEIGHT DATA_SRC""", "PERF_SAMPLE_"),
    RECORD: _numbered("""
        MMAP LOST COMM EXIT THROTTLE UNTHROTTLE FORK READ SAMPLE MMAP2 AUX
        ITRACE_START LOST_SAMPLES SWITCH SWITCH_CPU_WIDE""",
                      "PERF_RECORD_", 1),
    FIELD: {72: "branch_sample_type", 80: "sample_regs_user",
            88: "sample_stack_user"},
}


def _attr(tree: Tree) -> str:
    """Return the body of perf_event_attr as user space compiles it."""
    body = tree.code("uapi", "struct perf_event_attr").partition("{")[2]
    body = re.sub(r"(#ifndef __GENKSYMS__.*?)#else.*?#endif", r"\1", body,
                  flags=re.S)
    return re.sub(r"^\s*#.*", "", body, flags=re.M)


def flags(tree: Tree) -> dict[int, str]:
    names = [name
             for name, width in re.findall(r"(\w+)\s*:\s*(\d+)", _attr(tree))
             for _ in range(int(width))]
    if len(names) != 64:
        raise Refusal(f"{tree.path('uapi')}: the flags of struct "
                      f"perf_event_attr add up to {len(names)} bits, not 64")
    return dict(enumerate(names))


def fields(tree: Tree) -> tuple[dict[int, str], int]:
    """Return the attribute's members by offset, and its size."""
    body = re.sub(r"union\s*\{([^;]*;)[^{}]*\}\s*;", r"\1", _attr(tree))
    found = {}
    offset = 0
    for member in body.split(";")[:-2]:
        parts = re.match(r"\s*_*[us](8|16|32|64)\s+(\w+)\s*(?:\[(\d+)\])?",
                         member)
        if not parts:
            raise Refusal(f"{tree.path('uapi')}: cannot tell the size of "
                          f"'{' '.join(member.split())}' in perf_event_attr")
        size = int(parts[1]) // 8
        offset += -offset % size
        found[offset] = parts[2]
        offset += size * int(parts[3] or 1)
    return found, offset


def _value(tree: Tree, name: str, text: str, known: dict[str, int]) -> int:
    text = re.sub(r"^BIT(?:_ULL)?\((.*)\)$", r"1<<\1", text.strip())
    terms = re.sub(r"[()\s]", "", text).split("<<")
    try:
        numbers = [known[term] if term in known
                   else int(term.rstrip("uUlL"), 0) for term in terms]
    except ValueError:
        raise Refusal(f"{tree.path('uapi')}: cannot tell which number "
                      f"{name} = {text} takes") from None
    return numbers[0] << sum(numbers[1:])


def _constants(tree: Tree, enum: str, macros: str) -> dict[str, int]:
    """Evaluate an enum, and the macros with which a vendor extended it."""
    body = tree.code("uapi", enum).partition("{")[2].partition("}")[0]
    known: dict[str, int] = {}
    number = -1
    for entry in re.sub(r"^\s*#.*", "", body, flags=re.M).split(","):
        name, _, text = (part.strip() for part in entry.partition("="))
        if name and not name.endswith("_MAX") and not name.startswith("__"):
            number = _value(tree, name, text, known) if text else number + 1
            known[name] = number
    for name, text in re.findall(rf"^#\s*define\s+({macros})[ \t]+([^|\n]+)$",
                                 tree.code("uapi"), re.M):
        known[name] = _value(tree, name, text, known)
    return known


def in_use(tree: Tree, kind: str) -> list[tuple[int, str]]:
    if kind == SAMPLE:
        bits = _constants(tree, "enum perf_event_sample_format",
                          r"PERF_SAMPLE_(?!BRANCH_|REGS_ABI|WEIGHT_TYPE)\w+")
        return [(mask.bit_length() - 1, name) for name, mask in bits.items()]
    if kind == RECORD:
        types = _constants(tree, "enum perf_event_type",
                           r"PERF_RECORD_(?!MISC_|KSYMBOL_)\w+")
        return [(number, name) for name, number in types.items()]
    names = flags(tree) if kind == FLAG else fields(tree)[0]
    return [(number, name) for number, name in names.items()
            if not name.startswith("__reserved")]


def locate(name: str) -> tuple[str, int]:
    return next((kind, number) for kind, names in MAINLINE.items()
                for number, known in names.items() if known == name)


def clash(tree: Tree, name: str) -> str:
    """Say why `name` cannot have its mainline number here, or return ""."""
    kind, number = locate(name)
    used = in_use(tree, kind)
    ours = (number, name) in used
    for other_number, other in used:
        # A member further on would have to move to make room.
        in_the_way = (other_number == number or
                      kind == FIELD and not ours and other_number > number)
        if other == name and other_number != number:
            return (f"this tree has {name} as {kind} {other_number}, "
                    f"mainline as {number}")
        if other != name and in_the_way:
            return (f"this tree uses {kind} {other_number} for its own "
                    f"{other}, and mainline's {name} needs {kind} {number}")
    return ""


def vendor_uses(tree: Tree) -> list[str]:
    """List the numbers that mean something else here than in mainline."""
    return [f"{name} is {kind} {number} (mainline: {names[number]})"
            for kind, names in MAINLINE.items()
            for number, name in in_use(tree, kind)
            if names.get(number, name) != name]
