#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""agreement.py FILE...: compares report --inline --lines with llvm-symbolizer on ARM programs."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

from programs import BASE, Program, tool
from scenes import folded

ADDRESSES = 10000


def choose_addresses(program):
    """At random, from the halfwords of its functions."""
    functions = re.findall(r"^(\w+) (\w+) [tTwW] ", tool("nm", "-S", program.path), re.M)
    places = {address for start, size in functions
              for address in range(int(start, 16) & ~1, (int(start, 16) & ~1) + int(size, 16), 2)}
    return random.Random(1).sample(sorted(places), ADDRESSES)


def by_llvm(program, addresses):
    """The folded frames of each address."""
    output = subprocess.run(
        ["llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={program.path}"],
        input="".join(f"{address:#x}\n" for address in addresses), check=True, text=True,
        stdout=subprocess.PIPE).stdout
    answers = [json.loads(line)["Symbol"][::-1] for line in output.splitlines()]
    symbols = sorted({level["FunctionName"] for levels in answers for level in levels})
    names = dict(zip(symbols, tool("c++filt", "--no-params", "--no-verbose",
                                   input="\n".join(symbols) + "\n").splitlines()))

    def frame(level, depth):
        line = f" {os.path.basename(level['FileName'])}:{level['Line']}" if level["Line"] else ""
        return names[level["FunctionName"]] + line + ("_[i]" if depth else "")
    return {address: [frame(level, depth) for depth, level in enumerate(levels)]
            for address, levels in zip(addresses, answers)}


def by_report(program, addresses):
    scene = program.mapped()
    for address in addresses:
        scene.cpu(1, 1, [str(address), BASE + address - program.link_base])
    stacks = folded(scene, "--inline", "--lines", "--symfs", program.path.parent)
    return {int(frames[1]): frames[2:] for frames in (stack.split(";") for stack in stacks)}


def compare(program):
    """How many addresses are in inlined code, and those on which the two differ."""
    addresses = choose_addresses(program)
    theirs, ours = by_llvm(program, addresses), by_report(program, addresses)
    return (sum(len(frames) > 1 for frames in theirs.values()),
            [(hex(at), ours[at], theirs[at]) for at in addresses if ours[at] != theirs[at]])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        inlined, differences = compare(Program(Path(name)))
        for difference in differences:
            print(*difference, sep="\n  ")
        print(f"{name}: {len(differences)} of {ADDRESSES} differ; {inlined} are in inlined code")
