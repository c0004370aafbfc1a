#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Records the programs in ROOTFS in the guest, and counts whole stacks.

Words on the command line choose the programs whose names contain one.
"""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import device_programs
import firmware
import guest

EVENTS = ("cpu-clock", "context-switches")
SCALE = 2
RUNS = 5
WHOLE = ("whole", "")

RECORD = """
cd /inputs
[ ! -e __properties__ ] || cp -p __properties__ /dev
./sleeper &
for event in {events}; do
    for run in $(seq {runs}); do
        rm -f key key.pub archive.zip
        {settings} armstack record -F 10000 -e $event -o /out/$event.$run -- {command} \\
            >/dev/null 2>/out/messages
        echo $? >>/out/statuses
    done
done
kill $!
"""


def record(work: device_programs.Work, program: Path, root: Path) -> guest.Result:
    overlay = device_programs.overlay_for(work, program, root, SCALE)
    inputs = overlay / device_programs.INPUTS.name
    shutil.copy(guest.BUILD / "oracle/sleeper", inputs)
    settings, command = device_programs.in_guest(work, program, root)
    (inputs / "record.sh").write_text(RECORD.format(events=" ".join(EVENTS), runs=RUNS,
                                                    settings=settings, command=command))
    script = "sh /inputs/record.sh"
    return guest.run(guest.with_module(script) if guest.SOURCE == "module" else script,
                     icount=True, overlay=overlay)


def count(recording: Path, root: Path) -> Counter[tuple[str, str]]:
    """The samples, by the reason and the place of their cut, or else as WHOLE."""
    report = subprocess.run([guest.BUILD / "host/armstack", "report", "-i", recording, "--top",
                             "1000", "--symfs", root, "--symfs", guest.ROOT], check=True,
                            capture_output=True, text=True, errors="replace").stdout
    listed = report.partition("== Why stacks were cut ==")[2].strip("\n").split("\n\n")[0]
    samples: Counter[tuple[str, str]] = Counter()
    for number, reason, place in re.findall(r"^ *(\d+)  (\S+) *(.*)", listed, re.M):
        samples[reason, place] += int(number)
    total = re.search(r"([\d,]+) samples", report)
    samples[WHOLE] = int(total[1].replace(",", "")) - samples.total() if total else 0
    return samples


def main() -> int:
    root = guest.scratch()
    top = firmware.stage(Path(os.environ["ROOTFS"]), root)
    found = device_programs.find_work(top, sys.argv[1:])
    print("| program | " + " | ".join(f"{event} | cut by the dump" for event in EVENTS) + " |")
    print("|---|" + "--:|--:|" * len(EVENTS))
    shares, notes = [], []
    for work, program in found:
        result = record(work, program, root)
        if not {int(word) for word in result.text("statuses").split()} <= set(work.statuses):
            notes.append(f"{work.label} did not run to its end:\n{result.text('messages')}")
            continue
        cells = []
        for event in EVENTS:
            samples: Counter[tuple[str, str]] = Counter()
            for recording in result.out.glob(f"{event}.*"):
                samples += count(recording, root)
            short = sum(number for cut, number in samples.items() if cut[0] == "stack-cut")
            shares.append(100 * samples[WHOLE] / max(samples.total() - short, 1))
            cells += [f"{shares[-1]:.2f}% of {samples.total() - short:,}", f"{short:,}"]
            del samples[WHOLE]
            notes += [f"{work.label}, {event}: {number} {' '.join(cut)}"
                      for cut, number in samples.most_common(4)]
        print(f"| {work.label} | {' | '.join(cells)} |", flush=True)
    print("", *notes, sep="\n")
    return min(shares, default=0) < 99


try:
    sys.exit(main())
except (firmware.Unusable, OSError) as error:
    sys.exit(f"make live-stacks: {error}")
