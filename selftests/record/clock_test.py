#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The recorder on a real kernel, with that kernel's times rounded as a coarse clock would."""

import re

import tap
from recordings import lost, messages, once, report, run, stacks, succeeded

SCRIPT = """
    export CLOCK_STEP={step}
    step command armstack-coarse record -e cs -s 1024 -m 2048 -o command.data rally
    step all armstack-coarse record -a -e cs -s 1024 -m 2048 -o all.data rally
    record fine -e cs rally
    """


@once
def one_cpu():
    return run(SCRIPT.format(step=30518))


@once
def two_cpus():
    return run(SCRIPT.format(step=10000000), icount=False)


def check_waits(boot, step):
    for name in ("command", "all"):
        succeeded(boot, name)
        assert lost(boot, name) == 0, messages(boot, name)
        text = report(boot, name, "-t", "second")
        assert f"Note: the kernel's clock steps by {step}," in text, text
        waits, cut = map(int, re.search(r"(\d+) samples, (\d+) cut", text).groups())
        switches = int(boot.text(f"{name}.out"))
        print(f"# {name}: {waits} waits, {cut} cut, of {switches} switches")
        # The kernel also counts those before the thread had its name, and after its exit.
        assert switches > 100 and switches - 10 <= waits <= switches and not cut

        row = re.search(r"(\S+) +(\S+) +(\S+) +(\S+)  second\b", text)
        lifetime, *parts = map(float, row.groups())
        assert abs(sum(parts) - lifetime) < 0.2, row[0]
        reasons = {stack[-1] for stack, _ in stacks(boot, name) if "play" in stack}
        assert "[sleep]" in reasons and reasons <= {"[ipc]", "[sleep]", "[runnable]", "[lock]"}


def test_step_of_30_microseconds():
    check_waits(one_cpu(), "30.52 us")


def test_step_of_a_tick():
    check_waits(two_cpus(), "10 ms")


def test_fine_clock_gets_no_notice():
    for boot in (one_cpu(), two_cpus()):
        succeeded(boot, "fine")
        assert "clock steps" not in report(boot, "fine")


tap.main()
