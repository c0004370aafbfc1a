#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""What unwind.h promises of the compiled code, for each kind of ARM processor."""

import functools
import re
import subprocess
from pathlib import Path

import guest
import tap

SOURCES = Path("userland/lib/unwind").resolve()
TARGETS = {"ARMv7 Thumb-2": ["-mthumb"],
           "ARMv5 soft-float": ["-marm", "-march=armv5te", "-mfloat-abi=soft"]}


@functools.cache
def build(target):
    folder = guest.scratch()
    subprocess.run(["arm-linux-gnueabihf-gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-fPIC",
                    "-ffreestanding", "-fno-tree-loop-distribute-patterns", "-fcallgraph-info=su",
                    *TARGETS[target], "-nostdlib", "-r", "-o", "unwind.o",
                    f"-I{SOURCES.parents[1]}", *SOURCES.rglob("*.c")],
                   cwd=folder, check=True)
    return folder


def symbols(target):
    text = subprocess.check_output(["arm-linux-gnueabihf-nm", "-P", build(target) / "unwind.o"])
    return [line.split()[:2] for line in text.decode().splitlines()]


def stack_use(target):
    text = "".join(path.read_text() for path in build(target).glob("*.ci"))
    assert "dynamic" not in text
    sizes = dict(re.findall(r'title: "([^"]+)" label: "[^"]*?(\d+) bytes', text))
    calls = re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', text)

    @functools.cache
    def deepest(name):
        return int(sizes.get(name, 0)) + max((deepest(b) for a, b in calls if a == name), default=0)

    return deepest("unwind")


def test_calls_nothing_outside_itself():
    for target in TARGETS:
        assert not [name for name, kind in symbols(target) if kind == "U"], target


def test_has_no_writable_data():
    for target in TARGETS:
        assert not [name for name, kind in symbols(target) if kind in "bBdDC"], target


def test_exports_only_its_own_prefix():
    for target in TARGETS:
        names = [name for name, kind in symbols(target) if kind in "TR"]
        assert names and all(name.startswith("unwind") for name in names), names


def test_stack_use_is_as_stated():
    stated = int(re.search(r"UNWIND_STACK_USE (\d+)", (SOURCES / "unwind.h").read_text())[1])
    for target in TARGETS:
        print(f"# {target}: {stack_use(target)} bytes")
        assert 0 < stack_use(target) <= stated


tap.main()
