#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Records the stock programs in the guest with armstack and with perf, and counts whole stacks.

Words on the command line choose the programs whose names contain one.
"""

import os
import re
import shlex
import sys
from collections import Counter

import guest
import stock

ROOT = guest.BUILD / "oracle/live"
SCALE = 8
WITH_PERF = os.environ.get("PEERS") != "0" and guest.kernel_has("PERF_EVENTS")
EVENTS = ("cpu-clock", "context-switches", "page-faults")
# perf takes up to 2 million instructions to unwind a sample, so it takes fewer.
PERF_EVENTS = "cpu-clock/period=5000000/,context-switches/period=2/,page-faults/period=16/"
# Generous to perf: a stack counts if it gets as far as the C library's start-up code.
PERF_WHOLE = re.compile(r" (_start|_dl_start\w*|__libc_start_main\S*|start_thread|_*clone)$", re.M)

# The sleeper keeps taking the only CPU, so switches fall on all kinds of instruction.
RECORD = """
cd /inputs
export PYTHONHOME=/usr
while :; do usleep 1000; done &
armstack record -F 4000 -e {events} -o /tmp/ours -- {command} >/dev/null 2>/out/summary || exit
! {with_perf} ||
    perf record -q --call-graph dwarf -e {perf_events} -o /tmp/theirs -- {command} >/dev/null
kill $!
armstack report -i /tmp/ours >/out/report
{{ ! {with_perf} || perf script -i /tmp/theirs -F event,ip,sym --no-inline; }} >/out/perf
"""


def ours(summary: str, event: str) -> tuple[int, float]:
    found = re.search(rf"^ +{event} +(\d+) samples, +([\d.]+)% whole", summary, re.M)
    if not found:
        raise RuntimeError(f"no {event} in the summary:\n{summary}")
    return int(found[1]), float(found[2])


def theirs(script: str, event: str) -> str:
    whole = Counter(bool(PERF_WHOLE.search(sample)) for sample in script.split("\n\n")
                    if sample.lstrip().startswith(event))
    return f"{100 * whole[True] / whole.total():.0f}%" if whole else "none"


def record(command: list[str]) -> guest.Result:
    (ROOT / "inputs/record.sh").write_text(RECORD.format(
        events=",".join(EVENTS), perf_events=PERF_EVENTS, command="/" + shlex.join(command),
        with_perf=str(WITH_PERF).lower()))
    script = "sh /inputs/record.sh"
    return guest.run(guest.with_module(script) if guest.SOURCE == "module" else script,
                     icount=True, overlay=ROOT)


def print_row(name: str, result: guest.Result) -> bool:
    shares = [ours(result.text("summary"), event) for event in EVENTS]
    perf = ", ".join(theirs(result.text("perf"), event) for event in EVENTS)
    print(f"| {name} | " + " | ".join(f"{share}% of {count:,}" for count, share in shares)
          + f" | {perf} |", flush=True)
    return all(share >= 99 for _, share in shares)


def main() -> int:
    stock.write_inputs(ROOT / "inputs", SCALE)
    print("| program | " + " | ".join(EVENTS) + " | perf |\n|---|--:|--:|--:|--:|")
    met, reasons = True, {}
    for name, command in stock.commands(SCALE).items():
        if any(word in name for word in sys.argv[1:] or [""]):
            result = record(command)
            met &= print_row(name, result)
            reasons[name] = result.text("report").partition("== Why stacks were cut ==")[2]
    for name, text in reasons.items():
        if text:
            print(f"\n{name} was cut by:" + text.split("\n\n")[0].rstrip())
    return not met


sys.exit(main())
