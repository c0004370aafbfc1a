#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""perf.data as perf and simpleperf lay it out, made here from the descriptions of their formats."""

import random
import struct

import tap
from fuzzing import RUNS, SEED, mutate, survive
from recording import MS, chain, compressed, pad, record, string
from scenes import folded, run, text

IP, TID, TIME, CALLCHAIN, ID, PERIOD, REGS, STACK = 1, 2, 4, 32, 64, 256, 4096, 8192
FIELDS = IP | TID | TIME | CALLCHAIN | ID | PERIOD | REGS | STACK
CLOCK, SWITCHES, DUMMY = (0, 70), (3, 71), (9, 72)
KALLSYMS = b"c0001000 T schedule\nc0001100 T other\n"


def attr(config):
    return struct.pack("<IIQQQQQ32xQI4x", 1, 96, config, 1, FIELDS, 0, 1 << 18, 0xffff, 64)


def stamped(kind, body, time):
    return record(kind, struct.pack("<II", 5, 5) + body + struct.pack("<IIQQ", 5, 5, time, 72), 2)


def sample(event, time, user, kernel=(), period=MS):
    count, words = chain(user, kernel)
    return record(9, struct.pack("<QIIQQQQ", 0, 5, 5, time, event[1], period, count) + words
                  + bytes(16), 1 if kernel else 2)


def records():
    """The samples come before the mapping that they need, as another CPU's may."""
    kallsyms = record(32769, pad(struct.pack("<I", len(KALLSYMS)) + KALLSYMS))
    return [sample(CLOCK, 30, [0x1011, 0x1020]), sample(CLOCK, 40, [0x1020], [0xc0001004]),
            sample(SWITCHES, 50, [0x1020], period=3),
            stamped(3, string("app"), 10),
            stamped(1, struct.pack("<QQQ", 0x1000, 0x1000, 0) + string("/nowhere/app"), 20),
            record(32772, kallsyms[:24]), record(32772, kallsyms[24:]), record(32773, b"")]


def as_file(data, arch=b"armv7l"):
    events = (CLOCK, SWITCHES, DUMMY)
    ids = b"".join(struct.pack("<Q", number) for _, number in events)
    attrs = b"".join(attr(config) + struct.pack("<QQ", 104 + 8 * index, 8)
                     for index, (config, _) in enumerate(events))
    start = 104 + len(ids) + len(attrs)
    return (struct.pack("<8s6Q16xQ24x", b"PERFILE2", 104, 112, 104 + len(ids), len(attrs), start,
                        len(data), 1 << 6) + ids + attrs + data
            + struct.pack("<QQI8s", start + len(data) + 16, 12, 8, arch))


def as_stream(data):
    return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(
        record(64, attr(config) + struct.pack("<Q", number))
        for config, number in (CLOCK, SWITCHES, DUMMY)) + data


def test_file_stream_and_compressed_records():
    """A caller is shown at the byte before its return address, which is inside the call."""
    data = b"".join(records())
    for content in (as_file(data), as_stream(data),
                    as_file(compressed(data[:100]) + compressed(data[100:]))):
        assert folded(content, "-e", "cpu-clock") == {
            "app;[incomplete];app+0xf;app+0x20": MS, "app;[incomplete];app+0x20;schedule_[k]": MS}
        assert folded(content, "-e", "context-switch-counts") == {"app;[incomplete];app+0x20": 3}


def test_cut_file_is_read_as_far_as_it_goes():
    report = text(as_file(b"".join(records()))[:-50])
    assert "is cut short" in report and "kernel frames have no names" in report


def test_other_machines_file_is_refused():
    assert "recorded on x86_64" in run(as_file(records()[0], b"x86_64"), status=1).stderr


def test_mutated_files():
    rng, data = random.Random(SEED), b"".join(records())
    for _ in range(RUNS):
        content = rng.choice([as_file, as_stream])(data)
        content = mutate(rng, content, [(8, len(content) - 8)])
        survive(content, content)


tap.main()
