#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Recordings that were changed on their way from the device. FUZZ_SEED= chooses other changes."""

import os
import random
import re
import struct
from collections import Counter
from pathlib import Path

import guest
import tap
from recording import CHECKSUM, PROGRESS
from scenes import FORMATS, folded, freeze, memory, run, save

RUNS = int(os.environ.get("FUZZ_RUNS", 300))
SEED = int(os.environ.get("FUZZ_SEED", 1))
VERSION_1 = Path(__file__).with_name("version-1.data").read_bytes()
VERSION_2 = Path(__file__).with_name("version-2.data").read_bytes()


def refusal(data, *options):
    done = run(data, *options, status=1)
    assert not done.stdout
    return done.stderr


def test_converted_line_ends_are_refused_with_the_cure():
    """Through a Windows host, adb adds a second CR."""
    for data in (VERSION_1, VERSION_2, memory().bytes(), memory().bytes(finished=False),
                 memory().bytes(stream=True, checksum_every=3)):
        for ending in (b"\r\n", b"\r\r\n"):
            message = refusal(data.replace(b"\n", ending))
            assert "CR LF" in message and "adb shell" in message and "adb pull" in message, message
    for name in FORMATS:
        assert "CR LF" in refusal(VERSION_1.replace(b"\n", b"\r\n"), "--format", name)
    assert "CR LF" in run("-", input=VERSION_1.replace(b"\n", b"\r\n"), status=1).stderr


def test_sound_file_may_hold_cr_lf():
    scene = memory()
    scene.notice("one\r\ntwo")
    assert "unfinished" in run(scene.bytes(finished=False)).stderr


def test_other_mishaps_are_named():
    stream = freeze().bytes(stream=True)
    assert "PowerShell" in refusal(stream.decode("latin-1").encode("utf-16"))
    assert "2>/dev/null" in refusal(b"armstack: no wakers\n" + stream)


def test_damage_in_the_middle_of_a_file_without_checksums():
    middle = len(VERSION_1) * 3 // 4
    for changed in (VERSION_1[:middle] + b"armstack: a message\n" + VERSION_1[middle:],
                    VERSION_1[:middle] + VERSION_1[middle + 1:],
                    VERSION_1[:middle] + bytes(4096) + VERSION_1[middle + 4096:]):
        assert "damaged between bytes" in refusal(changed)


def test_cure_reads_the_sound_part():
    data = bytearray(freeze().bytes(checksum_every=5))
    assert folded(bytes(data)) == folded(freeze())
    data[len(data) // 2] ^= 1
    sound = int(re.search(r"'head -c (\d+) FILE \| armstack report -i -'", refusal(bytes(data)))[1])
    done = run("-", "--format", "folded", input=data[:sound])
    assert len(data) // 3 < sound <= len(data) // 2
    assert b"ui;main;draw" in done.stdout and "unfinished" in done.stderr


def damage(rng, data):
    at, size = rng.randrange(len(data)), rng.choice([1, 2, 8, 24, 64, 512])
    other = rng.randrange(len(data))
    at, other = (at, other) if rng.randrange(2) else (at // 8 * 8, other // 8 * 8)
    return rng.choice([
        data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1:],
        data[:at] + rng.randbytes(size) + data[at + size:],
        data[:at] + bytes(size) + data[at + size:],
        data[:at] + data[other:other + size] + data[at + size:],
        data[:at] + data[other:other + size] + data[at:],
        data[:at] + data[at + size:],
        data[:at],
    ])


def is_whole_writes(data, sound):
    """Such a file is a valid recording of less, because several processes may write to a stream."""
    ends = b"|".join(re.escape(struct.pack("<IHHQQ", 78, 0, 24 + size, kind, 1)) + b".{%d}" % size
                     for kind, size in ((PROGRESS, 16), (CHECKSUM, 8)))
    writes, true_writes = (re.findall(b".*?(?:" + ends + b")|.+", one, re.S)
                           for one in (data, sound))
    return set(writes) <= set(true_writes) and writes[-1:] == true_writes[-1:]


def check_no_confident_report(recordings, runs):
    """A report that differs from the true one must say that something is wrong with the file."""
    rng, path, outcomes, truths = random.Random(SEED), save(b""), Counter(), {}
    for data in recordings:
        path.write_bytes(data)
        truths[data] = run(path).stdout
        assert not re.search(rb"damaged|unfinished", truths[data])
    for number in range(runs):
        data = rng.choice(recordings)
        path.write_bytes(damage(rng, data))
        done = run(path, status=None)
        if done.returncode == 1 and done.stderr and not done.stdout:
            outcomes["refused"] += 1
        elif not done.returncode and done.stdout == truths[data]:
            outcomes["unchanged"] += 1
        elif not done.returncode and is_whole_writes(path.read_bytes(), data):
            outcomes["whole writes"] += 1
        else:
            warned = re.search(rb"Note: .*(damaged|unfinished)", done.stdout)
            assert warned and not done.returncode, (f"seed {SEED}, run {number}", done.stderr)
            outcomes["warned"] += 1
    print(f"# {dict(outcomes)}")
    assert outcomes["refused"] > runs // 2 and outcomes["whole writes"] <= runs // 50


def test_mutated_files_give_no_confident_report():
    check_no_confident_report([scene().bytes(stream=stream, checksum_every=5)
                               for scene in (freeze, memory) for stream in (False, True)], RUNS)


def test_recorder_and_library_write_checksums():
    work = "sh -c 'i=0; while [ $i -lt 2000 ]; do i=$((i + 1)); done; sleep 0.3'"
    out = guest.run(f"""cd /out
        armstack record -o file -- {work} && armstack record -o - -- {work} >stream &&
        armstack record -z -o file-z -- {work} && armstack record -z -o - -- {work} >stream-z &&
        ARMSTACK_OUTPUT=library LD_PRELOAD=libarmstack.so {work}""",
                    icount=True).out
    for names in (("file", "stream", "library"), ("file-z", "stream-z")):
        check_no_confident_report([(out / name).read_bytes() for name in names], RUNS // 3)


tap.main()
