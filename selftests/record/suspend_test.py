#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The module goes on recording after the system has been suspended."""

import guest
import kernel
import tap
from recordings import MS, NO_CALIBRATION, once, root_with, run, weight, whole

NAPS = 3


@once
def boot():
    """Afterwards, one program runs on each CPU in turn."""
    guest.need_module()
    if not guest.kernel_has("SUSPEND"):
        raise tap.Skip("the kernel cannot suspend")
    root = root_with("scenes", "catnap.ko")
    return run(f"""
        insmod /kselftest/record/catnap.ko set_ops={kernel.address_of("suspend_set_ops")}
        cat >/tmp/job <<'END'
            for i in $(seq {NAPS}); do echo mem >/sys/power/state; done
            taskset 1 scenes burn 200
            taskset $((1 << ($(nproc) - 1))) scenes rename
END
        record suspended -a -e cpu-clock,cs,faults -F 100 -- sh /tmp/job
        cp /sys/module/catnap/parameters/naps /sys/module/armstack/parameters/hooks .
        """, icount=False, source="module", overlay=root, bootargs=NO_CALIBRATION)


def test_every_event_is_back_on_every_cpu():
    """The clock is the host's, so the exact times are left to the tests that count instructions."""
    assert int(boot().text("naps")) == NAPS
    for function in ("burn", "nap_as"):
        assert weight(whole(boot(), "suspended", "cpu-clock"), "main", function) > 0
    assert weight(whole(boot(), "suspended"), "late", "nap_as") >= 190 * MS
    assert weight(whole(boot(), "suspended", "faults"), "scenes") > 0


def test_no_hook_is_left():
    assert int(boot().text("hooks")) == 0


tap.main()
