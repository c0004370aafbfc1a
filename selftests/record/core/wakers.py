# SPDX-License-Identifier: GPL-2.0
"""Each wait is put down to the thread, or the interrupt, that ended it."""

import re

import guest
import kernel
import tap
from core.boots import all_cpus, counted
from recordings import (MS, PERF, assert_near, messages, need_wakers, report, stacks, succeeded,
                        weight)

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
    record pinned -e cs -- wakeups pinned
    """, "wakeups")


def waking(boot, name, thread):
    """What the report says of the waker, in the thread's longest wait under await()."""
    succeeded(boot, name)
    text = report(boot, name, "--tid", thread)
    waits = [wait for wait in re.split(r"\n(?=\d)", text[text.index("== Longest waits"):])
             if " await " in wait and "[runnable]" not in wait.splitlines()[0]]
    assert waits, text
    return "".join(waits[0].partition("woken by")[1:]).partition("meanwhile")[0]


def check_wakers(boot, name, may_lack=False):
    for thread, (waker, function) in WAKERS.items():
        said = waking(boot, name, thread)
        if may_lack and not said:
            assert "no waker" in messages(boot, name), messages(boot, name)
            continue
        assert said.startswith(f"woken by {waker} "), (thread, said)
        assert re.search(rf"kernel: .* {function} .* run_waker ", said, re.DOTALL), said
    said = waking(boot, name, "on-timer")
    assert said.startswith("woken by an interrupt") or (may_lack and not said), said


def need_two_cpus():
    need_wakers()
    if not guest.kernel_has("SMP"):
        raise tap.Skip("the kernel has one CPU")


def test_wakers_and_their_stacks():
    need_wakers()
    check_wakers(one_cpu(), "wakeups")


def test_wakers_on_another_cpu():
    need_two_cpus()
    check_wakers(two_cpus(), "wakeups")


def test_wakers_of_threads_that_are_pinned_to_another_cpu():
    """Since 3.19 only a tracepoint shows such a waker. Without it, a notice takes its place."""
    need_two_cpus()
    shown = PERF or kernel.is_older_than(3, 19) or guest.kernel_has("EVENT_TRACING")
    check_wakers(two_cpus(), "pinned", may_lack=not shown)


def test_time_from_waking_to_running_is_runnable():
    need_wakers()
    assert_near(weight(stacks(one_cpu(), "wakeups"), "held-up", "await", "[runnable]"), 40 * MS)
