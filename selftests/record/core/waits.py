# SPDX-License-Identifier: GPL-2.0
"""The main job: threads with known waits and CPU time get those times, reasons and call chains."""

import kernel
from core.boots import counted
from known_waits import THREADS, check_known_waits, check_lives, own_measures
from recordings import MS, PERF, assert_near, assert_slept, stacks, weight, whole

boot = counted.add(f"""
    record waits -- waits-thumb {THREADS}
    record spin -- waits-thumb spin1 spin2
    record open -d 1 -- scenes blocked
    scenes blocked & sleep 0.3
    record earlier -p $! -d 1
    kill $!
    """, "waits-thumb", "scenes")


def test_waits_have_their_times_reasons_and_chains():
    check_known_waits(boot(), "waits")


def test_wait_in_signal_handler():
    assert_slept(weight(whole(boot(), "waits"), "outer", "in_signal", "on_signal", "[sleep]"), 800)


def test_preempted_thread_is_runnable():
    found = stacks(boot(), "spin")
    for thread, (off_cpu, _) in own_measures(boot(), "spin").items():
        assert off_cpu > 250 * MS
        assert_near(weight(found, thread, "in_spin", "[runnable]"), off_cpu)


def test_cpu_time():
    found = whole(boot(), "spin", "cpu-clock")
    for thread in ("spin1", "spin2"):
        assert_near(weight(found, thread, "run_waiter", "outer", "in_spin"), 300 * MS)


def test_times_add_up_to_each_life():
    check_lives(boot(), "waits")
    check_lives(boot(), "spin")


def test_wait_that_is_still_open_at_the_end():
    assert_near(weight(whole(boot(), "open"), "block_for_ever", "hrtimer_nanosleep_[k]", "[sleep]"),
                1000 * MS)


def test_thread_that_was_waiting_before_the_start():
    """perf leaves such a thread to /proc, which shows less of it."""
    assert_near(weight(stacks(boot(), "earlier"), "blocked", "[sleep]"), 1000 * MS)
    if not (PERF and kernel.is_older_than(3, 2)):
        frames = ["block_for_ever"] if PERF else ["block_for_ever", "hrtimer_nanosleep_[k]"]
        assert_near(weight(whole(boot(), "earlier"), *frames), 1000 * MS)
