#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Large recordings: the report's memory, and the order of records that it cannot hold at once."""

import os
import random
import re
import resource
import subprocess

import tap
from large import forks, samples
from recording import MS, Recording
from scenes import BUILD, folded, parse_folded, run, save, scratch, text

LIMIT = 32 * 10**6


def within_limit(path, *options, **settings):
    """The limit is on the address space, which counts mapped files and untouched memory too."""
    done = subprocess.run(
        [BUILD / "host/armstack", "report", "-i", path, *options], capture_output=True, timeout=300,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (LIMIT, LIMIT)), **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_million_samples():
    path = samples(1000000)
    report = within_limit(path).decode()
    assert len(re.findall(r" 500000 samples, 0 cut", report)) == 2 and "woken by thread" in report
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as pipe:
        stacks = parse_folded(within_limit("-", "--format", "folded", stdin=pipe.stdout))
    assert len(stacks) == 40000 and sum(stacks.values()) == 500000 * (MS + 600000)
    path.unlink()


def test_ten_thousand_forks():
    for exits in (True, False):
        path = forks(10000, exits)
        assert len(re.findall(r"zygote: ipc 0.4\n", within_limit(path).decode())) == 10000
        stacks = parse_folded(within_limit(path, "--format", "folded"))
        assert sorted(stacks.values()) == [4000 * MS, 10000 * MS]
        assert not any("[unknown]" in stack for stack in stacks)


def test_process_keeps_its_mappings_while_any_thread_lives():
    """Before Linux 3.16, the name that follows an exec does not say that it is one."""
    scene = Recording()
    for pid in (1, 2):
        scene.map(pid, 0x1000, 0x1000, "/nowhere/app")
        scene.fork((pid, pid + 10), pid, 0)
        scene.exit(pid, 1)
    scene.exit((2, 12), 1)
    scene.comm(2, "heir", 1)
    for pid in range(100, 1100):
        scene.fork(pid, 2, 2)
        scene.exit(pid, 2)
    for thread in ((1, 11), 2, 1099):
        scene.cpu(thread, 3, [0x1004])
    assert folded(scene) == {":11;app+0x4": MS, "heir;app+0x4": 2 * MS}


def test_records_in_any_order():
    """Each sample has the name that its thread had at its time, wherever in the file they lie."""
    rng, scene, expected = random.Random(1), Recording(), {}
    head = len(scene.records)
    for time in range(10000):
        scene.comm(1, f"n{time // 7}", time)
        scene.cpu(1, time + 0.5, [0xffff0fc4])
        stack = f"n{time // 7};__kuser_cmpxchg"
        expected[stack] = expected.get(stack, 0) + MS
    records = scene.records[head:]
    for spread in (0, 30, 3000, 10**6):
        places = sorted(range(len(records)), key=lambda at: at + rng.uniform(0, spread))
        scene.records[head:] = [records[at] for at in places]
        assert folded(scene) == expected, spread


def test_pipe_is_read_with_or_without_room_for_a_copy():
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    data, folder = forks(3000).read_bytes(), scratch()
    expected, os.environ["TMPDIR"] = text(save(data), "--format", "folded"), str(folder)
    assert run("-", "--format", "folded", input=data).stdout.decode() == expected
    assert f"cannot keep standard input in {folder}" in run("-", input=data, status=1,
                                                            preexec_fn=no_room).stderr
    assert not os.listdir(folder)
    # No file can be made there, so the pipe is held in memory.
    os.environ["TMPDIR"] = "/proc/self/fd"
    assert run("-", "--format", "folded", input=data).stdout.decode() == expected
    del os.environ["TMPDIR"]


tap.main()
