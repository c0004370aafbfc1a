#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Records the programs in ROOTFS with armstack and with SIMPLEPERF: cost, size and whole stacks.

Words on the command line choose the programs whose names contain one.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import device_programs
import firmware
import guest

SCALE = 60
SOURCES = ("module", "perf")
# simpleperf does not say whether a stack is whole, so one counts if it reaches start-up code.
STARTS = re.compile(r"symbol: (__dl_)?(__libc_init|_start|__start_thread|__bionic_clone|"
                    r"__linker_init)\b")

RECORD = """
cd /inputs
cp -p __properties__ /dev
timed() {{
    name=$1; shift
    "$@" ./measure elapsed /out/$name.elapsed env {settings} {command} >/dev/null 2>/out/$name.log
    echo $? >/out/$name.status
}}
sleep 5
timed alone
timed alone
for source in {sources}; do
    timed $source armstack record --source $source -e cpu-clock -o /out/$source.data --
done
timed simpleperf ./simpleperf record -g -e cpu-clock -f 1000 -o /out/simpleperf.data
./simpleperf report-sample --show-callchain -i /out/simpleperf.data -o /out/simpleperf.samples
"""


def record(work: device_programs.Work, program: Path, root: Path) -> guest.Result:
    overlay = device_programs.overlay_for(work, program, root, SCALE)
    inputs = overlay / device_programs.INPUTS.name
    shutil.copy(guest.BUILD / "bench/bench/measure", inputs)
    shutil.copyfile(os.environ["SIMPLEPERF"], inputs / "simpleperf")
    (inputs / "simpleperf").chmod(0o755)
    settings, command = device_programs.in_guest(work, program, root)
    (inputs / "record.sh").write_text(
        RECORD.format(settings=settings, command=command, sources=" ".join(SOURCES)))
    return guest.run(guest.with_module("sh /inputs/record.sh"), icount=True, overlay=overlay)


def count(result: guest.Result, name: str) -> tuple[int, float]:
    """The samples, and the percentage of them that are whole."""
    if name in SOURCES:
        found = re.search(r"(\d+) samples in .* s, (.*)% whole", result.text(f"{name}.log"))
        if not found:
            raise firmware.Unusable(result.text(f"{name}.log"))
        return int(found[1]), float(found[2])
    samples = result.text(f"{name}.samples").split("sample:\n")[1:]
    return len(samples), 100 * sum(bool(STARTS.search(each)) for each in samples) / len(samples)


def main() -> None:
    if not os.environ.get("ROOTFS") or not os.environ.get("SIMPLEPERF"):
        raise firmware.Unusable("give ROOTFS= a copy of an Android device's files, "
                                "and SIMPLEPERF= the NDK's program for ARM")
    root = guest.scratch()
    top = firmware.stage(Path(os.environ["ROOTFS"]), root)
    print("| program | recorder | slower | bytes a sample | whole stacks |\n|---|---|--:|--:|--:|")
    for work, program in device_programs.find_work(top, sys.argv[1:]):
        result = record(work, program, root)
        if int(result.text("alone.status")):
            print(f"{work.label} did not run to its end:\n{result.text('alone.log')}",
                  file=sys.stderr)
            continue
        alone = int(result.text("alone.elapsed"))
        for name in (*SOURCES, "simpleperf"):
            slower = int(result.text(f"{name}.elapsed")) / alone - 1
            samples, whole = count(result, name)
            size = (result.out / f"{name}.data").stat().st_size
            print(f"| {work.label}, {alone / 1e9:.2f} s | {name} | {slower:.2%} | "
                  f"{size / samples:,.0f} | {whole:.1f}% of {samples:,} |", flush=True)


try:
    main()
except (firmware.Unusable, OSError) as error:
    sys.exit(f"make bench-android: {error}")
