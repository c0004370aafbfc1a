#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Run test programs that print TAP, on the host or in a guest each, and total their results."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import kernel

RESULT = re.compile(r"(not )?ok\b")
SKIP = re.compile(r"#\s*SKIP", re.IGNORECASE)
PLAN = re.compile(r"1\.\.(\d+)")
NUMBERING = re.compile(r"^(ok \d+|1\.\.0) *")
KSFT_SKIP = 4


class Totals:
    def __init__(self) -> None:
        self.passed = 0
        self.failed: list[str] = []
        self.skipped: list[str] = []

    def add(self, name: str, lines: list[str], status: int) -> None:
        """A program also fails by crashing, by breaking its plan, or by testing nothing."""
        results = [line for line in lines if RESULT.match(line)]
        failed = [line for line in results if line.startswith("not ")]
        skipped = [line for line in results if line.startswith("ok") and SKIP.search(line)]
        self.passed += len(results) - len(failed) - len(skipped)

        plans = [plan for plan in map(PLAN.match, lines) if plan]
        if plans and not results and plans[0][1] == "0" and SKIP.search(plans[0].string):
            skipped.append(plans[0].string)
        elif not results:
            failed.append(f"no results, exit status {status}")
        elif not plans or int(plans[0][1]) != len(results):
            failed.append(f"{len(results)} results, which is not what it planned")
        if not failed and status and not (status == KSFT_SKIP and skipped):
            failed.append(f"exit status {status}")

        self.failed += [f"{name}: {line}" for line in failed]
        self.skipped += [f"{name}: {NUMBERING.sub('', line)}" for line in skipped]

    def allow_only(self, listing: Path) -> None:
        """Any skip that is not a line of the file, reason and all, becomes a failure."""
        expected = set(listing.read_text().splitlines())
        self.failed += [f"{line} (a skip that {listing} does not expect)"
                        for line in self.skipped if line not in expected]
        self.skipped = [line for line in self.skipped if line in expected]


def run(name: str, command: list[str], settings: dict[str, str], totals: Totals) -> None:
    print(f"# {name}", flush=True)
    started = time.monotonic()
    lines = []
    unset = dict.fromkeys(("IN", "OUT", "ICOUNT", "MEM", "MAKEFLAGS", "MAKELEVEL"), "")
    environment = {**os.environ, **unset, **settings}
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          env=environment, text=True, errors="replace") as test:
        assert test.stdout
        for line in test.stdout:
            print(line, end="", flush=True)
            lines.append(line.rstrip())
    totals.add(name, lines, test.returncode)
    print(f"# {name} took {time.monotonic() - started:.0f} s\n", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the tests' paths")
    parser.add_argument("--root", type=Path, required=True, help="laid over the guest's root")
    parser.add_argument("--skips", default="", help="a file with the only skips that may occur")
    for kind in ("--host", "--guest", "--icount"):
        parser.add_argument(kind, type=Path, nargs="*", default=[])
    options = parser.parse_args()
    if options.skips and not os.path.isfile(options.skips):
        parser.error(f"SKIPS={options.skips} is not a file")

    totals = Totals()
    for test in options.host:
        name = os.path.relpath(test)
        if re.search(options.only, name):
            run(name, [str(test.absolute())], {}, totals)
    for test in options.guest + options.icount:
        path = "/" / test.relative_to(options.root)
        if re.search(options.only, str(path)):
            script = (f"cd {shlex.quote(str(path.parent))} && "
                      f"KERNEL_LACKS='{' '.join(kernel.lacking())}' ./{shlex.quote(path.name)}")
            settings = {"IN": str(options.root), "ICOUNT": str(int(test in options.icount))}
            run(str(path), [os.environ["RUN_GUEST"], script], settings, totals)

    if not (totals.passed or totals.failed or totals.skipped):
        totals.failed.append(f"no test matches {options.only!r}")
    if options.skips:
        totals.allow_only(Path(options.skips))
    for line in totals.skipped:
        print("SKIPPED", line)
    for line in totals.failed:
        print("FAILED", line)
    print(f"{totals.passed} passed, {len(totals.failed)} failed, {len(totals.skipped)} skipped")
    return 1 if totals.failed else 0


if __name__ == "__main__":
    sys.exit(main())
