#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Known waits, beyond core_test.py: in other kinds of code, on two CPUs, and read by perf."""

import collections
import re
import shutil
import subprocess

import guest
import tap
from known_waits import THREADS, WAITS, check_known_waits, check_lives, own_measures
from recordings import (MS, assert_near, assert_slept, for_perf, messages, need_wakers, once,
                        parse_folded, perf_only, report, run, stacks, succeeded, weight)

MARK = re.compile(r"\[(?!unknown)[a-z]+\]")


@once
def counted():
    return run(f"""
        for build in arm static; do record $build -- waits-$build {THREADS}; done
        record brief --min-wait 1050 -- waits-thumb sleep child
        record naps --min-wait 50 -- shapes ordinary
        step armel armstack-armel record -o armel.data -- waits-arm {THREADS}
        armstack report -i arm.data --format folded -e context-switches >arm.folded
        """ + for_perf(f"""
        echo 1 >/proc/sys/kernel/perf_event_paranoid
        as_user user armstack record -o user.data -- waits-thumb {THREADS}
        """))


@once
def two_cpus():
    return run(f"""
        record smp -- waits-thumb {THREADS}
        mount-disk && dd if=/dev/urandom of=/disk/file bs=64k count=16 2>/dev/null && sync
        record disk -e cs -- waits-thumb disk
        echo 3 >/proc/sys/vm/drop_caches
        record fault -e cs -- waits-thumb fault
        record holder -- waits-thumb holder victim
        """, icount=False)


def test_min_wait_keeps_the_time_and_reason_of_short_waits():
    for name in "brief", "naps":
        succeeded(counted(), name)
    brief, naps = stacks(counted(), "brief"), stacks(counted(), "naps")
    assert_slept(weight(brief, "sleep", "[short-wait]", "[sleep]"), 1000)
    assert_near(weight(brief, "in_child", "[child]"), 1100 * MS)
    assert_slept(weight(naps, "[short-wait]", "[sleep]"), 80, naps=40)
    assert not weight(brief, "in_sleep") and not weight(naps, "innermost")
    assert weight(stacks(counted(), "naps", "cpu-clock"), "main", "innermost")


def test_short_waits_are_counted_apart():
    count = re.search(r"(\d+) more waits were shorter", messages(counted(), "naps"))[1]
    text = report(counted(), "naps")
    assert int(count) >= 40 and f"and {count} short waits" in text
    assert "[incomplete]" not in text


def test_arm_code():
    check_known_waits(counted(), "arm")


def test_static_program():
    check_known_waits(counted(), "static")


def test_soft_float_recorder():
    check_known_waits(counted(), "armel")


@perf_only
def test_unprivileged_user():
    check_known_waits(counted(), "user")


def test_two_cpus():
    found = stacks(two_cpus(), "smp")
    for thread, (off_cpu, _) in own_measures(two_cpus(), "smp").items():
        assert_near(weight(found, thread, "run_waiter", "outer"), off_cpu)


def test_wait_in_signal_handler():
    for build in ("arm", "static"):
        found = stacks(counted(), build)
        assert_near(weight(found, "outer", "in_signal", "on_signal", "[sleep]"), 800 * MS)


def check_disk_wait(thread, function, reason):
    """How much of it is spent runnable is up to the scheduler; the rest has one reason.

    The thread's own measure is a floor: kernels charge part of each switch to its CPU clock.
    """
    found = stacks(two_cpus(), thread)
    off_cpu, life = own_measures(two_cpus(), thread)[thread]
    blocked = weight(found, function) - weight(found, function, "[runnable]")
    print(f"# {thread}: {weight(found, function) / MS:.1f} ms of {off_cpu / MS:.1f}, "
          f"{blocked / MS:.1f} blocked")
    assert blocked > 0
    assert 0.95 * off_cpu <= weight(found, thread, "outer") <= life
    assert_near(weight(found, function, reason), blocked)


def test_disk_wait():
    check_disk_wait("disk", "in_disk_read", "[io]")


def test_major_fault_wait():
    check_disk_wait("fault", "in_fault", "[fault]")


def test_lock_is_traced_to_its_holder():
    need_wakers()
    succeeded(two_cpus(), "holder")
    text = report(two_cpus(), "holder", "--tid", "victim")
    assert re.search(r"woken by holder", text) and "in_holding" in text, text
    assert "in_disk_read" in text and "[io]" in text, text


def test_times_add_up_to_each_life_on_two_cpus():
    check_lives(two_cpus(), "smp", real_time=True)


def test_device_and_host_agree():
    assert parse_folded(counted().text("arm.folded")) == stacks(counted(), "arm")


def perf(*arguments):
    """perf takes one root, so the programs and the C library are put in one."""
    root = guest.scratch()
    shutil.copytree(guest.ROOT / "lib", root / "lib", symlinks=True)
    shutil.copytree(guest.TESTS_ROOT / "kselftest/record", root / "kselftest/record")
    done = subprocess.run(["perf", *arguments, "-i", counted().out / "static.data",
                           "--symfs", root], capture_output=True, text=True, check=True)
    assert not done.stderr, done.stderr
    return done.stdout


def shape(frames):
    """libc has several names for a function, and the two tools need not choose the same."""
    ours = re.compile(r"in_.*|outer|run_waiter|main|release_waiters|on_signal|.*_\[k\]")
    return tuple(frame if ours.fullmatch(frame) else "libc" for frame in frames)


def test_perf_script_shows_the_same_stacks():
    theirs, ours = collections.Counter(), collections.Counter()
    for sample in perf("script", "-F", "event,period,ip,sym").strip().split("\n\n"):
        head, *lines = sample.splitlines()
        frames = [name + "_[k]" * (int(address, 16) >= 0xbf000000)
                  for address, name in (line.split() for line in reversed(lines))]
        if "context-switches" in head:
            theirs[shape(frames)] += int(head.split()[0])
    for stack, time in stacks(counted(), "static"):
        ours[shape(frame for frame in stack[1:] if not MARK.fullmatch(frame))] += time
    assert len(ours) > len(WAITS) and ours == theirs, (ours - theirs, theirs - ours)


def test_perf_report_reads_it():
    text = perf("report", "--stdio", "--no-children", "--sort", "comm", "-g", "folded,0,caller")
    assert "context-switches" in text and "run_waiter;outer;in_mutex;" in text, text


tap.main()
