# SPDX-License-Identifier: GPL-2.0
"""Processes and threads have their stacks and names, however briefly they have them."""

from core.boots import counted
from recordings import MS, assert_slept, lost, weight, whole

LIVES, PAGES = 5, 7

# The recorder is stopped, so that each process has left /proc before it can look.
boot = counted.add(f"""
    lives='kill -STOP $PPID
        for i in $(seq {LIVES}); do scenes brief {PAGES}; done; kill -CONT $PPID'
    record brief -e cs,page-faults -s 4096 -m 2048 -- sh -c "$lives"
    record brief-all -a -e cs,page-faults -s 4096 -m 2048 -- sh -c "$lives"
    record rename -- scenes rename
    record thread-exec -- /kselftest/record/scenes exec-from-thread
    """, "scenes")


def test_process_that_lives_5_ms():
    for name in ("brief", "brief-all"):
        chain = "scenes", "_start", "main", "live_briefly"
        assert weight(whole(boot(), name), *chain, "[sleep]") >= LIVES * 2 * MS
        faults = [count for stack, count in whole(boot(), name, "page-faults")
                  if set(chain) <= set(stack) and stack[-1] == "touch_pages"]
        assert sum(faults) == LIVES * PAGES and lost(boot(), name) == 0, faults


def test_thread_that_renames_itself():
    for name in ("early", "late"):
        assert_slept(weight(whole(boot(), "rename"), name, "main", "nap_as", "[sleep]"), 200)
        assert weight(whole(boot(), "rename", "cpu-clock"), name, "main", "nap_as") >= 10 * MS


def test_exec_from_a_thread():
    found = whole(boot(), "thread-exec")
    assert_slept(weight(found, "main", "nap_once"), 300)
    assert_slept(weight(found), 300)
