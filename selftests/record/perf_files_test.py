#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Recordings that Debian's perf makes of a stock program, read by armstack."""

import os
import re
import subprocess
from pathlib import Path

import guest
import tap
from recordings import ARMSTACK, MS, messages, once, parse_folded, run, succeeded

PERF_ROOT = Path(os.environ["CACHE"], "armhf/perf")
VARIANTS = {"plain": "-o plain.data", "packed": "-z -o packed.data", "stream": "-o -",
            "two": "-e page-faults -o two.data"}


@once
def recorded():
    if guest.BOARD == "armv5" or not guest.kernel_has("HAVE_PERF_USER_STACK_DUMP"):
        raise tap.Skip("Debian's perf needs ARMv7, and a kernel that dumps user stacks")
    root = guest.scratch()
    archive = subprocess.run(
        ["tar", "-c", "-C", PERF_ROOT, "--exclude=gconv", "--exclude=python3.*", "--exclude=perl",
         "--exclude=perl-base", "lib", "usr/lib", "usr/bin/perf"], capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", root], input=archive.stdout, check=True)
    return run("seq 60000 >/tmp/numbers; cp /proc/kallsyms .\n" + "".join(f"""
        step {name} perf record -N --no-bpf-event -e cpu-clock -c {MS} --call-graph dwarf \\
            {options} -- sh -c 'sort -r /tmp/numbers | gzip >/dev/null
                dd if=/dev/zero of=/dev/null bs=64k count=2000'
        """ for name, options in VARIANTS.items()) + "mv stream.out stream.data", overlay=root)


def report(name, *options):
    done = subprocess.run([ARMSTACK, "report", "-i", recorded().out / f"{name}.data", "--symfs",
                           guest.ROOT, "--symfs", recorded().out, *options],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_stacks_are_whole():
    for name in VARIANTS:
        succeeded(recorded(), name)
        samples = parse_folded(report(name, "--format", "folded", "-e", "cpu-clock"))
        total = sum(time for _, time in samples)
        whole = sum(time for stack, time in samples if "__libc_start_main" in stack[:4]
                    and "[incomplete]" not in stack)
        print(f"# {name}: {total // MS} samples, {100 * whole / total:.2f}% reach main")
        assert total > 200 * MS and whole >= 0.95 * total
        assert {"sort", "gzip"} <= {stack[0] for stack, _ in samples}
        assert any("vfs_read_[k]" in stack for stack, _ in samples)


def test_every_sample_is_read():
    for name in ("plain", "two"):
        written = int(re.search(r"\((\d+) samples\)", messages(recorded(), name))[1])
        assert sum(map(int, re.findall(r" (\d+) samples, \d+ cut", report(name)))) == written


def test_diff_reads_them():
    out = recorded().out
    done = subprocess.run([ARMSTACK, "diff", out / "plain.data", out / "packed.data", "--symfs",
                           guest.ROOT, "--symfs", out], capture_output=True, text=True)
    assert "No change is beyond noise" in done.stdout, done.stdout + done.stderr


tap.main()
