#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""armstack diff, on real recordings."""

import subprocess

import guest
import tap
from recordings import ARMSTACK, once, root_with, run

PAIRS = 20


@once
def runs():
    return run(f"""
        for seed in $(seq 0 {PAIRS}); do record same-$seed -F 4000 -- freezes work 100 $seed; done
        record slower -F 4000 -- freezes work 120 99
        """, source="module", overlay=root_with("freezes"))


def diff(first, second, *options):
    return subprocess.run(
        [ARMSTACK, "diff", runs().out / f"{first}.data", runs().out / f"{second}.data", "--symfs",
         guest.TESTS_ROOT, "--symfs", guest.ROOT, *options], capture_output=True, text=True)


def test_slower_function_comes_first():
    guest.need_module()
    for seed in range(PAIRS):
        done = diff(f"same-{seed}", "slower", "--fail-above", "10")
        row = done.stdout.split("by function ==\n")[1].splitlines()[1]
        assert row.split()[-1] == "parse" and row.lstrip().startswith("+"), done.stdout
        assert done.returncode == 1 and "parse grew by more than 10%" in done.stderr


def test_runs_of_one_build_do_not_differ():
    guest.need_module()
    quiet = sum("No change is beyond noise" in diff(f"same-{seed}", f"same-{seed + 1}").stdout
                for seed in range(PAIRS))
    print(f"# {quiet} of {PAIRS}")
    assert quiet >= PAIRS - 1


tap.main()
