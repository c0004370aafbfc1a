#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""record -a while a CPU comes and goes quickly. HOTPLUG_CYCLES=1000 makes it the long run."""

import os
import re

import tap
from recordings import (NO_CALIBRATION, assert_near, messages, module_only, once, perf_only, run,
                        stacks, succeeded, weight)

CYCLES = int(os.environ.get("HOTPLUG_CYCLES", 100))


@once
def boot():
    """The guest fails on any warning or hang. Only cpu-clock is on every kernel that records."""
    return run(f"""
        online=/sys/devices/system/cpu/cpu1/online
        [ -e $online ] || exit 0
        events=cpu-clock
        if [ "$ARMSTACK_SOURCE" = module ] || armstack check >/dev/null; then
            events=cpu-clock,context-switches
        fi
        record gone -a -e $events -- sh -c "echo 0 >$online"
        record long -a -e $events -- unplug {CYCLES}
        record unseen -a -e $events -- sh -c 'kill -STOP $PPID; unplug 5; kill -CONT $PPID'
        record calm -a -e cpu-clock -d 0.6
        (while [ ! -e /tmp/stop ]; do unplug 11; done) &
        for i in 1 2 3 4 5; do record short$i -a -e $events -d 0.1; done
        touch /tmp/stop; wait
        """, icount=False, timeout=300 + CYCLES, bootargs=NO_CALIBRATION)


def recorded(name):
    if not (boot().out / f"{name}.status").exists():
        raise tap.Skip("the guest has no second CPU to unplug")
    succeeded(boot(), name)
    return messages(boot(), name)


def test_quick_hotplug_leaves_a_whole_file():
    print("\n".join(f"# {line}" for line in recorded("long").splitlines()))
    assert weight(stacks(boot(), "long", "cpu-clock"), "unplug") > 0


@perf_only
def test_the_gaps_are_told_of():
    said = recorded("long")
    assert_near(int(re.search(r"a CPU came on line \D*(\d+) times", said)[1]), CYCLES, 0.1)


@perf_only
def test_cpu_that_came_and_went_between_two_looks_is_told_of():
    assert "a CPU came on line 5 times" in recorded("unseen")


@perf_only
def test_cpu_that_leaves_is_told_of_and_one_that_stays_away_is_not():
    assert "a CPU went off line" in recorded("gone")
    assert "a CPU" not in recorded("calm")


@module_only
def test_the_module_leaves_no_gap_to_tell_of():
    for name in ("gone", "long", "unseen"):
        assert "unrecorded" not in recorded(name), recorded(name)


def test_recordings_start_and_end_during_hotplug():
    for number in range(1, 6):
        assert "samples in" in recorded(f"short{number}")
        stacks(boot(), f"short{number}", "cpu-clock")


tap.main()
