# SPDX-License-Identifier: GPL-2.0
"""Reads the library's files with armstack report, and for exact counts by itself."""

import re
import struct
import subprocess
from collections import Counter

import guest

HERE = "/kselftest/sampler"
LOST, SAMPLE, TRACING_DATA, OWN = 2, 9, 66, 78
PROGRESS, NOTICE, MARKER = 0x61730001, 0x61730002, 0x61730008


def symbols():
    """A root that has both the guest's files and the tests'."""
    root = guest.scratch()
    for entry in [*guest.ROOT.iterdir(), guest.TESTS_ROOT / "kselftest"]:
        (root / entry.name).symlink_to(entry)
    for loader in guest.TESTS_ROOT.glob("lib/*"):
        (root / loader.name).symlink_to(loader)
    return root


def folded(path, *roots):
    done = subprocess.run([guest.BUILD / "host/armstack", "report", "-i", path, "--format",
                           "folded", *(f"--symfs={root}" for root in (symbols(), *roots))],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    stacks = Counter()
    for line in done.stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        stacks[stack + ";"] += int(weight)
    return stacks


def weight(stacks, *parts):
    return sum(count for stack, count in stacks.items() if all(part in stack for part in parts))


def records(path):
    data, at = path.read_bytes(), 16
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        assert size >= 8 and at + size <= len(data), f"a broken record at {at}"
        body = data[at + 8:at + size]
        at += size + (struct.unpack_from("<I", body)[0] if kind == TRACING_DATA else 0)
        own = struct.unpack_from("<Q", body)[0] if kind == OWN else 0
        yield (own, body[16:]) if own >= PROGRESS else (kind, body)


def of_kind(path, wanted):
    return [body for kind, body in records(path) if kind == wanted]


def lost(path):
    return sum(struct.unpack_from("<Q", body, 8)[0] for body in of_kind(path, LOST))


def timer_period(path):
    """In nanoseconds, or 0 if the samples did not come from timers."""
    rate = re.search(rb"timer, at most (\d+) times", b" ".join(of_kind(path, NOTICE)))
    return 10**9 // int(rate[1]) if rate else 0
