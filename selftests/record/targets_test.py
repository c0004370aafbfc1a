#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""record -p with names, --wait, -t and -C."""

import guest
import tap
from recordings import messages, once, root_with, run, stacks, status, succeeded, weight, whole

PACKAGE = "com.example.mail.app"


@once
def named():
    return run(f"""
        freezes busy & busy=$!
        sleep 100 & sleeper=$!
        sleep 0.2
        record list -d 0.5 -p freezes,$sleeper
        record thread -d 0.5 -t 'left hand'
        record near -p frezes
        record near_thread -t 'left hnad'
        kill $busy $sleeper; wait

        freezes zygote {PACKAGE} 1000 2 20 &
        record waited --wait -d 4 -p {PACKAGE}
        wait
        freezes zygote {PACKAGE}:sync 100 2 1000 &
        sleep 0.15
        record restart -p {PACKAGE}
        record no_cpu -C 40 -d 1
        """, overlay=root_with("freezes"))


def threads(done, name, event="context-switches"):
    succeeded(done, name)
    return {stack[0] for stack, _ in stacks(done, name, event)}


def test_list_of_names_and_numbers():
    assert threads(named(), "list") == {"freezes", "left hand", "right hand", "sleep"}


def test_one_thread():
    for event in ("cpu-clock", "context-switches"):
        assert threads(named(), "thread", event) == {"left hand"}


def test_name_that_matches_nothing_lists_the_near_ones():
    done = named()
    assert status(done, "near") == 1 and "freezes" in messages(done, "near")
    assert "--wait" in messages(done, "near")
    assert status(done, "near_thread") == 1 and "left hand" in messages(done, "near_thread")


def test_package_is_caught_from_its_start_in_each_run():
    done = named()
    assert threads(done, "waited", "cpu-clock") == {PACKAGE[-15:]}
    samples = whole(done, "waited", "cpu-clock")
    # Both runs do the same work.
    first, second = weight(samples, "parse"), weight(samples, "layout")
    assert first > 50_000_000 and abs(first - second) < 0.1 * first, (first, second)


def test_restart_is_followed_and_the_last_end_ends_it():
    done = named()
    samples = whole(done, "restart", "cpu-clock")
    assert weight(samples, "parse") and weight(samples, "layout")
    assert "has started, as process" in messages(done, "restart")


def test_cpu_that_is_not_there():
    assert status(named(), "no_cpu") == 2 and "-C takes" in messages(named(), "no_cpu")


@tap.only_if(guest.BOARD != "armv5" and guest.kernel_has("SMP"))
def test_one_cpu():
    done = run("""
        taskset -c 0 freezes work 100000 1 &
        taskset -c 1 freezes busy &
        sleep 0.5
        record second -C 1 -e cpu-clock -d 1
        """, icount=False, overlay=root_with("freezes"))
    samples = whole(done, "second", "cpu-clock")
    assert weight(samples, "stay_on_cpu") and not weight(samples, "parse")


tap.main()
