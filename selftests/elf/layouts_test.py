#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The recorder, the library and the report, on one library linked in several layouts."""

import functools
import subprocess

import guest
import tap

LAYOUTS = ["lld", "lld-prelinked", "gnu-prelinked", "segments"]
CHAIN = ";run_plugin;first;second;third;fourth;fifth;sixth"
MS = 1_000_000


@functools.cache
def boot() -> guest.Result:
    """The scene loads the library twice, and each time it sleeps and spins for 200 ms."""
    return guest.run(f"""set -e; cd /out
        for name in {" ".join(LAYOUTS)}; do
            library=/kselftest/elf/$name.so
            scene="/kselftest/record/scenes plugins $library $library"
            armstack record -o $name.recorded -e cpu-clock,context-switches,page-faults -- $scene
            ARMSTACK_OUTPUT=$name.loaded LD_PRELOAD=libarmstack.so $scene
            ARMSTACK_OUTPUT=$name.resident LD_PRELOAD=libarmstack.so:$library $scene
        done""", icount=True)


def stacks(name: str, *options: str) -> dict[str, int]:
    done = subprocess.run([guest.BUILD / "host/armstack", "report", "-i", boot().out / name,
                           "--symfs", guest.TESTS_ROOT, "--symfs", guest.ROOT, "--format",
                           "folded", *options], capture_output=True, text=True, check=True)
    lines = (line.rsplit(" ", 1) for line in done.stdout.splitlines())
    return {stack: int(weight) for stack, weight in lines}


def assert_whole(name: str, event: str) -> None:
    found = stacks(name, "-e", event)
    whole = sum(weight for stack, weight in found.items()
                if ";main;" in stack and CHAIN in stack and "[incomplete]" not in stack)
    assert 380 * MS <= whole <= 420 * MS, (name, event, found)


def test_recorder_unwinds_through_every_segment() -> None:
    for layout in LAYOUTS:
        assert_whole(f"{layout}.recorded", "cpu-clock")
        assert_whole(f"{layout}.recorded", "context-switches")


def test_library_unwinds_through_a_file_that_was_loaded_later() -> None:
    for layout in LAYOUTS:
        assert_whole(f"{layout}.loaded", "cpu-clock")


def test_library_unwinds_through_a_file_that_was_there_at_the_start() -> None:
    for layout in LAYOUTS:
        assert_whole(f"{layout}.resident", "cpu-clock")


def test_report_tells_data_from_bss() -> None:
    for layout in LAYOUTS:
        found = stacks(f"{layout}.recorded", "-e", "page-faults", "--split", "mapping")
        written = {stack.split(";")[-1] for stack in found
                   if stack.rsplit(";", 1)[0].endswith(CHAIN)}
        assert {f"[{layout}.so data]", f"[{layout}.so bss]"} <= written, (layout, written)


tap.main()
