#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The whole product on BOARD, in real time wherever the result allows: check, record and report."""

import functools
import re
import statistics
import subprocess

import guest
import tap

CPU_PARTS = {"a9": "0xc09", "a15": "0xc0f", "armv5": "0x926"}
SLEEP_MS, COPIES = 300, 21
# Well above the guest's tick of 100 Hz. A busy host cannot run QEMU's timers any faster.
FREQUENCY = 250

SCRIPT = f"""
set -e
cd /out
cp /proc/cpuinfo .
events=cpu-clock,context-switches
[ ! -f /armstack.ko ] || events=$events,cow
armstack check >check
armstack record -e $events -F {FREQUENCY} -- /errands $run_ms
for event in $(echo $events | tr , ' '); do
    armstack report -e $event --format folded -o $event
done
"""
HAS_PERF = guest.kernel_has("PERF_EVENTS")
SCRIPT += HAS_PERF * """
LD_PRELOAD=libarmstack.so ARMSTACK_EVENT=page-faults ARMSTACK_OUTPUT=own.data /errands 0
armstack report -i own.data --format folded -o own-faults
armstack report -i own.data -o own-summary
"""


@functools.cache
def boot(icount: bool) -> guest.Result:
    script = f"run_ms={0 if icount else 1000}{SCRIPT}"
    if (guest.ROOT / "armstack.ko").exists():
        script = guest.with_module(script)
    return guest.run(script, icount, overlay=guest.BUILD / "board-root", check=False)


def result(icount: bool = False) -> guest.Result:
    booted = boot(icount)
    assert booted.status == 0, booted.stdout + booted.stderr
    return booted


def weight_under(event: str, chain: list[str], kernel_function: str = "",
                 icount: bool = False) -> int:
    """Of the stacks that hold the chain's last function. Each must be whole and right."""
    total = 0
    for line in result(icount).text(event).splitlines():
        stack, weight = line.rsplit(" ", 1)
        frames = stack.split(";")[1:]
        if chain[-1] in frames:
            assert frames[0] == "_start", stack
            assert frames[frames.index("main"):][:len(chain)] == chain, stack
            if not kernel_function or f"{kernel_function}_[k]" in frames:
                total += int(weight)
    return total


def test_the_cpu_is_the_one_asked_for() -> None:
    assert set(re.findall(r"CPU part\s*: (\w+)", boot(False).text("cpuinfo"))) == {
        CPU_PARTS[guest.BOARD]}


def test_check_says_ready() -> None:
    assert "Ready:" in result().text("check"), result().text("check")


def test_cpu_time_is_on_the_right_chain() -> None:
    assert weight_under("cpu-clock", ["main", "errands", "run", "count"]) > (
        0.8 * weight_under("cpu-clock", ["main", "errands", "run"])) > 0


def test_samples_come_faster_than_the_tick() -> None:
    """The clock is the host's, so the exact rate is left to the tests that count instructions."""
    lines = subprocess.check_output(["perf", "script", "-f", "-i", result().out / "perf.data",
                                     "-F", "time,event"], text=True)
    times = [float(time) for time in re.findall(r"([\d.]+): +cpu-clock", lines)]
    # A busy host keeps stopping the guest, which lengthens many of the gaps.
    gap = statistics.quantiles([after - before for before, after in zip(times, times[1:])], n=10)[0]
    print(f"# {len(times)} samples, a tenth of them within {1000 * gap:.1f} ms of the last")
    assert gap < 1.25 / FREQUENCY


def test_a_sleep_has_its_time_and_its_kernel_frames() -> None:
    """A busy host can stop the guest at either end of a sleep, so only a counted one is timed."""
    sleep = "context-switches", ["main", "errands", "rest"], "hrtimer_nanosleep"
    assert weight_under(*sleep) > 0
    slept = weight_under(*sleep, icount=True)
    assert 0.95 * SLEEP_MS <= slept / 1e6 < 1.1 * SLEEP_MS, slept


def test_the_module_counts_each_copy() -> None:
    guest.need_module()
    assert weight_under("cow", ["main", "errands", "copy", "write_pages"]) == COPIES


@tap.only_if(HAS_PERF)
def test_the_library_gets_each_fault_at_once() -> None:
    """Without SMP, as on the ARMv5 board, the kernel would hold the signals but for the module."""
    guest.need_module()
    assert weight_under("own-faults", ["main", "errands", "copy", "write_pages"]) == 2 * COPIES
    assert "next tick" not in result().text("own-summary")


tap.main()
