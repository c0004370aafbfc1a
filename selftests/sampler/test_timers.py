#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""CPU time without perf: on a kernel that lacks it, or else for a user to whom it is denied."""

import functools
import re

import guest
import kernel
import tap
from recordings import HERE, NOTICE, folded, of_kind, weight


@functools.cache
def boot():
    if guest.kernel_has("PERF_EVENTS") and kernel.is_older_than(4, 0):
        raise tap.Skip("this kernel cannot deny perf events to a user")
    return guest.run(f"""
        cd /out
        setting=/proc/sys/kernel/perf_event_paranoid
        [ ! -e $setting ] || echo 3 >$setting
        for habit in three_to_one sleeps; do
            su user -c "LD_PRELOAD=libarmstack.so ARMSTACK_OUTPUT=$habit.data \\
                {HERE}/habits $habit" >$habit 2>&1
        done""", icount=True)


def test_functions_get_their_shares_of_the_time_that_passed():
    path = boot().out / "three_to_one.data"
    stacks = folded(path)
    three, one = (weight(stacks, f";three_to_one;{name}") for name in ("three_parts", "one_part"))
    print(f"# {three / one:.3f} to 1")
    assert abs(three / one - 3) < 0.05 * 3
    assert abs(sum(stacks.values()) / int(boot().text("three_to_one")) - 1) < 0.05
    assert re.search(rb"CPU-time timer, at most \d+ times", of_kind(path, NOTICE)[0])


def test_sleeps_are_never_interrupted():
    assert boot().text("sleeps") == "0\n" and weight(folded(boot().out / "sleeps.data"), ";after;")


tap.main()
