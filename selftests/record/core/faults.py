# SPDX-License-Identifier: GPL-2.0
"""Each fault and each copy lands on the function that caused it, as often as it happened."""

import guest
from core.boots import counted
from recordings import PERF, lost, messages, parse_folded, report, succeeded, weight, whole

boot = counted.add("""
    mount-disk
    # With rseq, the kernel writes to the thread's own page wherever the thread was preempted.
    GLIBC_TUNABLES=glibc.pthread.rseq=0 record culprits -e cow,faults,cs -- culprits
    record deep -e page-faults -- scenes faults 500
    """, "culprits", "scenes")


def stacks_through(event, function, *options):
    """(user frames, kernel frames, weight) of each stack that has the function."""
    if PERF:
        guest.need_tracepoints()
    succeeded(boot(), "culprits")
    text = report(boot(), "culprits", "--format", "folded", "-e", event, *options)
    return [([frame for frame in frames[1:] if not frame.endswith("_[k]")],
             [frame[:-4] for frame in frames if frame.endswith("_[k]")], weight)
            for frames, weight in parse_folded(text) if function in frames]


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
    stacks = stacks_through("faults", "read_from_disk", "--split", "outcome")
    assert "/disk/" not in messages(boot(), "culprits"), messages(boot(), "culprits")
    assert sum(weight for user, _, weight in stacks if user[-1] == "[major]") == 23, stacks


def test_failed_faults():
    expect("faults", ["main", "survive_crash", "crash"], 3)


def test_tracing_a_fault_does_not_cut_the_stack_of_a_wait_inside_it():
    stacks = [kernel for _, kernel, _ in stacks_through("context-switches", "read_from_disk")
              if "filemap_fault" in kernel]
    assert stacks
    assert all("do_DataAbort" in kernel for kernel in stacks), stacks


def test_page_faults_under_100_frames():
    found = [(stack, count) for stack, count in whole(boot(), "deep", "page-faults")
             if stack[-1] == "touch_pages"]
    assert [stack.count("descend") for stack, _ in found] == [100]
    assert 500 <= weight(found) <= 502 and lost(boot(), "deep") == 0
