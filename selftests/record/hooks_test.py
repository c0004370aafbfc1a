#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The module's hooks are there only while someone records, and leaving them hurts nobody."""

import guest
import kernel
import tap
from recordings import (MS, assert_near, assert_slept, messages, once, root_with, run, status,
                        succeeded, weight, whole)

PROGRAMS = "scenes", "stall.ko", "squatter.ko", "stranger.ko"

# "note NAME" keeps the count of hooks. "start NAME OPTIONS..." leaves a recorder running, as $!.
FUNCTIONS = """
    all="-e cpu-clock,cs,page-faults,cow,faults"
    note() {
        cat /sys/module/armstack/parameters/hooks >$1.hooks
    }
    start() {
        name=$1; shift
        armstack record -o $name.data "$@" 2>$name.err &
        await $name.data
    }
    finish() {
        kill -$3 $2; wait $2; echo $? >$1.status
    }
    """


def boot(script):
    guest.need_module()
    return run(FUNCTIONS + script, source="module", timeout=200, overlay=root_with(*PROGRAMS))


@once
def recorders():
    return boot("""
        note loaded
        step check armstack check; note checked
        record refused $all -- no-such-program; note refused
        for signal in INT KILL; do
            start $signal -a $all; note during-$signal
            step rmmod-$signal rmmod armstack
            finish $signal $! $signal; note after-$signal
        done

        start outer -a -e cpu-clock,cs; outer=$!; note outer
        record inner -e cpu-clock,cs,page-faults -F 50 -- sh -c 'scenes burn 400; scenes nap'
        start killed -a $all; finish killed $! KILL; note still-outer
        scenes rename
        finish outer $outer INT; note after-both

        as_user user armstack record -o user.data -- true
        rmmod armstack; record unloaded -- true
        insmod /kselftest/record/stranger.ko version=4711; record stranger -- true
        rmmod stranger; insmod /armstack.ko
        """)


@once
def sleeping_fault():
    return boot("""
        insmod /kselftest/record/stall.ko
        start stalled -a $all; recorder=$!
        scenes stall & sleeper=$!
        sleep 0.3; finish stalled $recorder INT; note stalled
        step early rmmod armstack & sleep 1
        cp /proc/modules during.modules
        kill -9 $sleeper; wait
        cp /proc/modules after.modules
        insmod /armstack.ko
        """)


@once
def squatter():
    """Its slot is that of a write to a page that fork() left shared."""
    guest.need_module()
    slot = kernel.address_of("fsr_info") + 15 * 16
    return boot(f"""
        squat() {{ insmod /kselftest/record/squatter.ko slot={slot}; }}
        # Notes how many faults reach the squatter while a program forks and writes.
        use() {{
            count=/sys/module/squatter/parameters/faults
            before=$(cat $count); sh -c '(:); (:)'; echo $(($(cat $count) - before)) >$1.seen
        }}
        squat
        record before -e page-faults -- scenes faults 10
        record others -e cpu-clock,cs -- scenes nap
        use before; rmmod squatter

        start first -a -e page-faults; squat; use first
        rmmod squatter; scenes faults 30; finish first $! INT; note first

        start last -a -e page-faults; squat; finish last $! INT; use last
        step last-rmmod rmmod armstack & sleep 1
        use last-rmmod; cp /proc/modules last.modules
        rmmod squatter; wait; sh -c '(:); (:)'
        insmod /armstack.ko
        record again -e page-faults -- scenes faults 30; note again
        """)


def hooks(run, name):
    return int(run.text(f"{name}.hooks"))


def test_no_hook_before_anyone_records():
    assert [hooks(recorders(), name) for name in ("loaded", "checked", "refused")] == [0, 0, 0]


def test_hooks_go_with_their_recorder_even_if_it_is_killed():
    assert (status(recorders(), "INT"), status(recorders(), "KILL")) == (0, 137)
    for signal in ("INT", "KILL"):
        assert hooks(recorders(), f"during-{signal}") > 0
        assert hooks(recorders(), f"after-{signal}") == 0


def test_module_stays_while_someone_records():
    assert status(recorders(), "rmmod-INT") and status(recorders(), "rmmod-KILL")


def test_two_recorders_each_get_everything_at_their_own_rate():
    for name in ("outer", "inner"):
        assert_slept(weight(whole(recorders(), name), "main", "nap_once"), 300)
        assert_near(weight(whole(recorders(), name, "cpu-clock"), "main", "burn"), 400 * MS)
    assert weight(whole(recorders(), "inner"), "kthreadd") == 0


def test_recorder_outlives_others_and_keeps_only_its_own_hooks():
    assert_slept(weight(whole(recorders(), "outer"), "late", "nap_as", "[sleep]"), 200)
    assert hooks(recorders(), "still-outer") == hooks(recorders(), "outer") > 0
    assert hooks(recorders(), "after-both") == 0


def test_recorder_says_why_it_cannot_use_the_module():
    for name, words in (("user", "root"), ("unloaded", "insmod"), ("stranger", "version 4711")):
        said = messages(recorders(), name)
        assert status(recorders(), name) == 1 and words in said, said


def test_recorder_ends_while_a_fault_sleeps():
    stalled = whole(sleeping_fault(), "stalled")
    assert weight(stalled, "main", "fault_for_ever", "[fault]") > 250 * MS
    assert hooks(sleeping_fault(), "stalled") == 0


def test_rmmod_waits_for_a_fault_that_sleeps():
    assert "armstack" in sleeping_fault().text("during.modules")
    succeeded(sleeping_fault(), "early")
    assert "armstack" not in sleeping_fault().text("after.modules")


def seen(name):
    return int(squatter().text(f"{name}.seen"))


def test_event_whose_hook_is_taken_is_refused_alone():
    said = messages(squatter(), "before")
    assert status(squatter(), "before") == 1, said
    assert "cannot hook page faults" in said and "[squatter]" in said, said
    assert_slept(weight(whole(squatter(), "others"), "main", "nap_once"), 300)
    assert seen("before") > 0


def test_module_that_comes_later_and_leaves_first():
    assert seen("first") > 0
    assert weight(whole(squatter(), "first", "page-faults"), "touch_pages") >= 30
    assert hooks(squatter(), "first") == 0


def test_module_that_comes_later_and_leaves_last():
    """It goes on calling the handler that it found, and in the end puts that back. rmmod waits."""
    assert seen("last") > 0 and seen("last-rmmod") > 0
    assert "armstack" in squatter().text("last.modules")
    succeeded(squatter(), "last-rmmod")
    assert weight(whole(squatter(), "again", "page-faults"), "touch_pages") >= 30
    assert hooks(squatter(), "again") == 0


tap.main()
