#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The recorder follows what programs and systems do."""

import re
import subprocess

import guest
import tap
from recordings import (MS, PERF, assert_near, assert_slept, for_perf, lost, messages, once,
                        perf_only, report, run, stacks, status, succeeded, weight, whole)


@once
def commands():
    return run("""
        lib=/kselftest/record
        record prelinked -- scenes plugins $lib/prelinked.so $lib/first.so
        cp $lib/first.so /tmp/plugin.so; cp $lib/second.so /tmp/new.so; sleep 0.1
        record replace -- scenes replace /tmp/plugin.so /tmp/new.so
        record children -- sh -c 'scenes nap; scenes nap & exec scenes nap'
        record execs -F 30000 -- sh -c 'for i in $(seq 50); do /bin/true; done'
        record faults -e page-faults -- scenes faults 10000
        record grow -e page-faults -s 32768 -- scenes grow
        record minor -e minor-faults -- scenes faults 100
        record tenth -e page-faults -c 10 -- scenes faults 1000
        record rate -e cpu-clock -F 250 -- scenes burn 200
        record overload -e page-faults,context-switches -m 32 -s 60000 -- \
            sh -c 'kill -STOP $PPID; scenes faults 1000; scenes nap; kill -CONT $PPID'
        """ + for_perf("""
        record cycles -e cycles -- scenes burn 200
        record tracepoint -e sched:sched_process_fork -- sh -c 'scenes nap; true'
        """))


@once
def systems():
    return run("""
        scenes serve & server=$!
        sleep 0.3
        record attached -p $server -d 1
        scenes nap & record short -p $!
        record all -a -d 1 -- sh -c 'scenes burn 100; scenes nap; sleep 5'
        killall scenes old-child
        scenes burn 600 & scenes burn 600 & sleep 0.1
        record contended -p $! -d 0.5; wait
        record quiet -a -d 2
        record busy -a -- scenes switches 2500
        if [ -e /proc/sys/kernel/pid_max ]; then
            echo 310 >/proc/sys/kernel/pid_max
            record reused -a -- sh -c 'for i in $(seq 330); do /bin/true; done; scenes nap; true'
        fi
        """)


@once
def hotplug():
    return run("""
        online=/sys/devices/system/cpu/cpu1/online
        [ -e $online ] || exit 0
        visit="echo 1 >$online; sleep 0.5; taskset 2 scenes nap; echo 0 >$online"
        echo 0 >$online
        record all -a -- sh -c "$visit; $visit"
        record command -- sh -c "$visit; $visit"
        """, icount=False)


def test_prelinked_library_with_no_build_id():
    assert_slept(weight(whole(commands(), "prelinked"), "main", "in_prelinked"), 200)


def test_replaced_and_deleted_library():
    found = [(stack, time) for stack, time in whole(commands(), "replace")
             if "use_plugin" in stack and "nanosleep" not in stack[stack.index("use_plugin") + 1]]
    assert_slept(weight(found, "main", "[sleep]"), 400, naps=2)


def test_children_and_exec():
    assert_near(weight(whole(commands(), "children"), "scenes", "main", "nap_once"), 900 * MS)


def test_exec_and_exit_leave_no_frame_of_the_old_program():
    for stack, _ in stacks(commands(), "execs", "cpu-clock"):
        if {"load_elf_binary_[k]", "do_exit_[k]"} & set(stack):
            assert "[incomplete]" not in stack, stack
    assert weight(stacks(commands(), "execs", "cpu-clock"), "load_elf_binary_[k]") > 0


def test_burst_of_faults_under_100_frames():
    found = [(stack, count) for stack, count in whole(commands(), "faults", "page-faults")
             if stack[-1] == "touch_pages"]
    assert lost(commands(), "faults") == 0
    assert [stack.count("descend") for stack, _ in found] == [100]
    assert 10000 <= weight(found) <= 10002


def test_faults_in_exec_and_in_a_growing_stack_are_whole():
    found = whole(commands(), "grow", "page-faults")
    assert found == stacks(commands(), "grow", "page-faults")
    assert weight(found, "grow_stack", "grow") >= 3


def test_minor_faults_are_sampled_or_refused():
    if PERF and status(commands(), "minor"):
        assert "never reports them: use page-faults" in messages(commands(), "minor")
    else:
        assert_near(weight(whole(commands(), "minor", "minor-faults"), "touch_pages"), 100)


def test_period_and_frequency_keep_the_weights():
    assert_near(weight(whole(commands(), "tenth", "page-faults"), "touch_pages"), 1000)
    assert_near(weight(whole(commands(), "rate", "cpu-clock"), "burn"), 200 * MS)
    assert_near(int(re.search(r"(\d+) samples", messages(commands(), "rate"))[1]), 51)


@perf_only
def test_cycles_or_what_works():
    fell_back = "cpu-clock in place of cycles" in messages(commands(), "cycles")
    found = whole(commands(), "cycles", "cpu-clock" if fell_back else "cycles")
    assert_near(weight(found, "main", "burn"), weight(found))


@perf_only
def test_any_tracepoint():
    if not guest.kernel_has("EVENT_TRACING"):
        raise tap.Skip("the kernel has no tracepoints")
    assert weight(whole(commands(), "tracepoint", "sched:sched_process_fork"), "sh") == 1
    theirs = subprocess.run(["perf", "script", "-i", commands().out / "tracepoint.data"],
                            capture_output=True, text=True, check=True).stdout
    assert re.search(r"sched:sched_process_fork: comm=sh pid=\d+", theirs), theirs


def test_overload_loses_stacks_but_counts_them_and_keeps_times():
    succeeded(commands(), "overload")
    assert lost(commands(), "overload") >= 1000
    assert str(lost(commands(), "overload")) in report(commands(), "overload").replace(",", "")
    assert_near(weight(stacks(commands(), "overload"), "scenes", "[incomplete]"), 300 * MS)


def test_running_process_with_threads_and_children():
    succeeded(systems(), "attached")
    found = stacks(systems(), "attached")
    for thread in ("scenes", "ticking", "old-child", "newcomer", "blocked"):
        assert_near(weight(found, thread), 1000 * MS)
    assert weight(whole(systems(), "attached"), "nap_in_new_thread", "[sleep]") >= 880 * MS
    assert_near(weight(found, "blocked", "[sleep]"), 1000 * MS)


def test_thread_that_was_runnable_at_the_start():
    found = stacks(systems(), "contended")
    assert weight(found) > 200 * MS
    assert_near(weight(found, "[runnable]"), weight(found))


def test_recording_ends_with_its_process():
    succeeded(systems(), "short")
    assert re.search(r"samples in 0\.[0-3] s", messages(systems(), "short"))


def test_whole_system():
    found = stacks(systems(), "all")
    assert_near(weight(whole(systems(), "all"), "main", "nap_once"), 300 * MS)
    assert_near(weight(whole(systems(), "all", "cpu-clock"), "main", "burn"), 100 * MS)
    assert_near(weight(found, "blocked", "[sleep]"), 1000 * MS)
    assert_near(weight(whole(systems(), "all"), "kthreadd"), 1000 * MS)


def test_recorder_does_not_feed_on_itself():
    succeeded(systems(), "quiet")
    assert weight(stacks(systems(), "quiet"), "armstack") == 0
    assert int(re.search(r"(\d+) samples", messages(systems(), "quiet"))[1]) < 300


def test_5000_switches_a_second():
    assert weight(whole(systems(), "busy"), "switch_often", "[sleep]") > 750 * MS
    assert lost(systems(), "busy") == 0


def test_reused_pids():
    if not (systems().out / "reused.data").exists():
        raise tap.Skip("the kernel has no pid_max")
    assert_near(weight(whole(systems(), "reused"), "scenes", "main", "nap_once"), 300 * MS)
    assert lost(systems(), "reused") == 0


def test_cpu_that_comes_and_goes():
    if not (hotplug().out / "all.data").exists():
        raise tap.Skip("the guest has no second CPU to unplug")
    for name in ("all", "command"):
        assert 570 * MS <= weight(whole(hotplug(), name), "main", "nap_once") < 1200 * MS
    assert not PERF or "a CPU came on line 2 times" in messages(hotplug(), "all")


tap.main()
