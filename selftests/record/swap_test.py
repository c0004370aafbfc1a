#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The module meets a stack that is in swap, in a wait that is open at the end and one that ends."""

import guest
import tap
from recordings import MS, assert_slept, once, root_with, run, stacks, succeeded, weight


@once
def boot():
    guest.need_module()
    if not guest.kernel_has("SWAP"):
        raise tap.Skip("the kernel cannot swap")
    return run("""
        mount-disk && umount /disk && mkswap /dev/mmcblk0 8192 >/dev/null && swapon /dev/mmcblk0
        echo 0 >/proc/sys/vm/page-cluster # or its neighbours would bring the stack back
        swapped >stack & program=$!
        while [ ! -s stack ]; do kill -0 $program || exit; sleep 0.1; done
        record open -e cs -p $program -d 0.5
        record ended -e cs -p $program &
        await ended.data; sleep 0.5; kill -USR1 $program; wait
        """, source="module", overlay=root_with("swapped"), memory=48)


def test_recording_leaves_the_stack_in_swap():
    assert boot().text("stack").split() == ["out", "out"]


def test_wait_keeps_its_time_and_reason_and_gets_no_wrong_frame():
    for name in ("open", "ended"):
        succeeded(boot(), name)
        waits = [(stack, time) for stack, time in stacks(boot(), name)
                 if stack[0] == "sleeper" and stack[-1] == "[ipc]"]
        assert weight(waits, "pipe_read_[k]") >= 475 * MS, waits
        for stack, _ in waits:
            assert "[incomplete]" in stack or "run_sleeper;while_swapped;" in ";".join(stack), stack


def test_the_next_wait_has_the_frames_that_are_back_in_memory():
    assert_slept(weight(stacks(boot(), "ended"), "run_sleeper", "afterwards", "[sleep]"), 200)


tap.main()
