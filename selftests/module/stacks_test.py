#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Each event lands on the function that caused it, through armstack record and report."""

import functools

import guest
import tap

SCRIPT = """
set -e
# With rseq, the kernel writes to the thread's own page wherever the thread was preempted.
export GLIBC_TUNABLES=glibc.pthread.rseq=0
mount-disk
insmod /armstack.ko
armstack record -e cow,faults,context-switches -o /tmp/perf.data -- /kselftest/module/culprits
for event in cow faults context-switches; do
    armstack report -i /tmp/perf.data -e $event --format folded -o /out/$event
done
armstack report -i /tmp/perf.data -e faults --split outcome --format folded -o /out/outcomes
"""


@functools.cache
def recording():
    guest.need_module()
    return guest.run(SCRIPT, icount=True)


def stacks_through(event, function):
    """(user frames, kernel frames, weight) of each stack that has the function."""
    stacks = []
    for line in recording().text(event).splitlines():
        text, weight = line.rsplit(" ", 1)
        frames = text.split(";")[1:]
        if function in frames:
            stacks.append(([frame for frame in frames if not frame.endswith("_[k]")],
                           [frame[:-4] for frame in frames if frame.endswith("_[k]")],
                           int(weight)))
    return stacks


def expect(event, chain, count):
    stacks = [stack for stack in stacks_through(event, chain[-1]) if stack[0][-1] == chain[-1]]
    assert sum(weight for _, _, weight in stacks) == count, stacks
    for user, kernel, _ in stacks:
        assert user[0] == "_start" and user[user.index("main"):] == chain, user
        assert "do_DataAbort" in kernel, kernel


def test_a_child_s_copies_have_frames_from_stack_pages_it_never_touched():
    expect("cow", ["main", "large_frame", "spawn", "child_writes"], 11)


def test_a_parent_s_copies():
    expect("cow", ["main", "parent_writes"], 13)


def test_copies_of_a_private_file():
    expect("cow", ["main", "write_file_data"], 17)


def test_copies_inside_read_have_the_system_call_s_frames():
    stacks = [stack for stack in stacks_through("cow", "read_into")
              if "sys_pread64" in ";".join(stack[1]).lower()]
    assert sum(weight for _, _, weight in stacks) == 19, stacks_through("cow", "read_into")
    assert all(user[0] == "_start" and "main" in user for user, _, _ in stacks), stacks


def test_functions_that_copy_nothing_have_no_copies():
    for function in ("read_from_disk", "touch_fresh_memory", "crash"):
        assert stacks_through("faults", function)
        assert not stacks_through("cow", function)


def test_minor_faults():
    expect("faults", ["main", "touch_fresh_memory"], 29)


def test_major_faults():
    expect("faults", ["main", "read_from_disk"], 23)


def test_the_recorder_does_not_read_the_program_s_data_ahead_of_it():
    assert "/disk/" not in recording().stderr, recording().stderr
    stacks = stacks_through("outcomes", "read_from_disk")
    assert sum(weight for user, _, weight in stacks if user[-1] == "[major]") == 23, stacks


def test_failed_faults():
    expect("faults", ["main", "survive_crash", "crash"], 3)


def test_tracing_a_fault_does_not_cut_the_stack_of_a_wait_inside_it():
    stacks = [kernel for _, kernel, _ in stacks_through("context-switches", "read_from_disk")
              if "filemap_fault" in kernel]
    assert stacks
    assert all("do_DataAbort" in kernel for kernel in stacks), stacks


def test_samples_inside_the_probes_leave_the_kernel_s_log_alone():
    """The kernel optimizes a probe, if it may, a moment after it is armed."""
    guest.need_module()
    result = guest.run("""
        set -e
        insmod /armstack.ko
        echo 1 >/sys/kernel/debug/tracing/events/armstack/enable
        sleep 1
        armstack record -e cpu-clock -F 10000 -o /tmp/perf.data -- \\
            sh -c 'for i in 1 2 3 4; do dd if=/dev/zero of=/dev/null bs=32M count=1; done'
        armstack report -i /tmp/perf.data --format folded -o /out/stacks
        dmesg >/out/log
        """, icount=True)
    assert "handle_mm_fault" in result.text("stacks")
    assert "unwind:" not in result.text("log"), result.text("log")[-500:]


tap.main()
