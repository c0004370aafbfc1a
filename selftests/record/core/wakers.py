# SPDX-License-Identifier: GPL-2.0
"""Each wait is put down to the thread, or the interrupt, that ended it."""

import re

import guest
import tap
from core.boots import all_cpus, counted
from recordings import MS, assert_near, need_wakers, report, stacks, succeeded, weight

# the thread that waits: the thread that wakes it, and the function in which it does
WAKERS = {
    "on-mutex": ("unlocker", "unlock"),
    "on-pipe": ("writer", "write_byte"),
    "on-signal": ("sender", "send_signal"),
    "real-time": ("rt-writer", "write_byte"),
    "held-up": ("hog", "write_and_spin"),
}

one_cpu = counted.add("""
    record wakeups -e cs -- wakeups
    """, "wakeups")
two_cpus = all_cpus.add("""
    record wakeups -e cs -- wakeups
    """, "wakeups")


def waking(boot, thread):
    """What the report says of the waker, in the thread's longest wait under await()."""
    succeeded(boot, "wakeups")
    text = report(boot, "wakeups", "--tid", thread)
    waits = re.split(r"\n(?=\d)", text[text.index("== Longest waits"):])
    found = [re.search(r" await .*?(woken by .*?)(meanwhile|$)", wait, re.DOTALL) for wait in waits]
    assert any(found), text
    return next(filter(None, found))[1]


def check_wakers(boot):
    for thread, (waker, function) in WAKERS.items():
        said = waking(boot, thread)
        assert said.startswith(f"woken by {waker} "), said
        assert re.search(rf"kernel: .* {function} .* run_waker ", said, re.DOTALL), said
    assert waking(boot, "on-timer").startswith("woken by an interrupt"), waking(boot, "on-timer")


def test_wakers_and_their_stacks():
    need_wakers()
    check_wakers(one_cpu())


def test_wakers_on_another_cpu():
    need_wakers()
    if not guest.kernel_has("SMP"):
        raise tap.Skip("the kernel has one CPU")
    check_wakers(two_cpus())


def test_time_from_waking_to_running_is_runnable():
    need_wakers()
    assert_near(weight(stacks(one_cpu(), "wakeups"), "held-up", "await", "[runnable]"), 40 * MS)
