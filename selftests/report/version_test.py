#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A real recording in each version of the format, which every release must read the same.

Version 2 is of a program that forks, sleeps and spins. The program of version 1 forks; the child
writes three pages, sleeps 20 ms, spins, and wakes its parent through a pipe. The programs are not
kept, so their frames are offsets. Never record the files again.
"""

import gzip
import re
import shutil
from pathlib import Path

import guest
import tap
from scenes import FORMATS, hostile, run, scratch, text

DATA = Path(__file__).with_name("version-1.data")
COMPRESSED = DATA.with_name("version-2.data")
VIEWS = [["-e", "cpu-clock,context-switches"], ["-e", "cow", "--split", "mapping"],
         ["-e", "faults", "--weight", "time"]]


def test_every_stack_and_weight():
    lines = [line for view in VIEWS
             for line in sorted(text(DATA, "--format", "folded", *view).splitlines())]
    assert lines == DATA.with_suffix(".folded").read_text().splitlines()


def test_every_stack_and_weight_of_compressed_records():
    lines = sorted(text(COMPRESSED, "--format", "folded").splitlines())
    assert lines == COMPRESSED.with_suffix(".folded").read_text().splitlines()


def test_threads_and_wakers():
    report = text(DATA)
    assert re.search(r"32 +32 +25.2 +0.7 +0.5 +24.0  parent: ipc 23.3, child 0.7\n", report)
    assert re.search(r"33 +33 +23.4 +3.3 +0.1 +20.0  child: sleep 20.0\n", report)
    assert re.search(r"23.3 ms  \[ipc\]  parent \(32\).*?woken by child \(33\).*?pipe_write.*?"
                     r"child \(33\) was blocked on \[sleep\] for 20.0 ms", report, re.S)
    assert "unfinished" not in report


def test_device_and_host_write_the_same_reports():
    root = scratch()
    shutil.copy(DATA, root / "real")
    shutil.copy(COMPRESSED, root / "compressed")
    (root / "hostile").write_bytes(hostile().bytes())
    pairs = [(source, name) for source in ("real", "compressed", "hostile") for name in FORMATS]
    out = guest.run("set -e; " + "; ".join(
        f"armstack report -i /{source} --format {name} -o /out/{source}.{name}"
        for source, name in pairs), overlay=root).out
    for source, name in pairs:
        unpack = gzip.decompress if name == "pprof" else bytes
        assert unpack((out / f"{source}.{name}").read_bytes()) == unpack(
            run(root / source, "--format", name).stdout), (source, name)


tap.main()
