#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""perf's own samples, while the module's probes are armed."""

import guest
import tap


def test_samples_inside_the_probes_leave_the_kernel_s_log_alone():
    """The kernel optimizes a probe, if it may, a moment after it is armed."""
    guest.need_tracepoints()
    result = guest.run("""
        set -e
        insmod /armstack.ko
        export ARMSTACK_SOURCE=perf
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
