#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Scores the unwinder on the programs in ROOTFS, or else on the runtimes that Debian has.

Words on the command line choose the programs whose names contain one.
"""

import functools
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import device_programs
import firmware
import oracle

Runs = dict[str, Callable[[], oracle.Score]]


def run_work(work: device_programs.Work, program: Path, root: Path) -> oracle.Score:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        device_programs.write_inputs(folder)
        return oracle.run([str(program), *work.command[1:]], root, folder, "cortex-a15",
                          device_programs.environment(work, folder), work.statuses)


def device_runs(source: Path, root: Path, words: list[str]) -> Runs:
    return {work.label: functools.partial(run_work, work, program, root)
            for work, program in device_programs.find_work(firmware.stage(source, root), words)}


def runtime_runs(words: list[str]) -> Runs:
    names = [name for name in oracle.runtimes() if any(word in name for word in words or [""])]
    if not names:
        raise firmware.Unusable(f"PROGRAMS matches none of: {', '.join(oracle.runtimes())}")
    return {name: functools.partial(oracle.run_runtime, name) for name in names}


def score(runs: Runs) -> bool:
    scores, unfinished = {}, {}
    print(oracle.TABLE_HEAD)
    for name, run in runs.items():
        try:
            scores[name] = run()
            print(scores[name].row(name), flush=True)
        except oracle.Unfinished as error:
            unfinished[name] = error
    if len(scores) > 1:
        print(oracle.total(scores.values()).row("all"))
    print("\nWhere stacks ended or went wrong, by function:")
    for name, one in scores.items():
        print(f"{name}: {one}")
    for name, cause in unfinished.items():
        print(f"{name} was not scored, because {cause}")
    # A copy of a device's files may well be incomplete, but our own programs must all run.
    ran = bool(scores) if os.environ.get("ROOTFS") else not unfinished
    return ran and all(one.meets(oracle.least_whole(name), oracle.WRONG)
                       for name, one in scores.items())


def main() -> int:
    if not os.environ.get("ROOTFS"):
        return not score(runtime_runs(sys.argv[1:]))
    with tempfile.TemporaryDirectory() as root:
        return not score(device_runs(Path(os.environ["ROOTFS"]), Path(root), sys.argv[1:]))


try:
    sys.exit(main())
except (firmware.Unusable, OSError) as error:
    sys.exit(f"make accuracy: {error}")
