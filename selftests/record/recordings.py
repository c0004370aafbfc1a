# SPDX-License-Identifier: GPL-2.0
"""Make recordings in the guest, and read them on the host."""

import re
import subprocess

import guest

ARMSTACK = guest.BUILD / "host/armstack"
PROGRAMS = guest.TESTS_ROOT / "kselftest/record"
MS = 1_000_000

# "step NAME COMMAND..." leaves NAME.out, NAME.err and NAME.status in /out.
PROLOGUE = """
PATH=$PATH:/kselftest/record
cd /out
step() {
    name=$1; shift
    "$@" >$name.out 2>$name.err
    echo $? >$name.status
}
record() {
    name=$1; shift
    step $name armstack record -o $name.data "$@"
}
as_user() {
    name=$1; shift
    step $name su user -c "PATH=$PATH; $*"
}
# Until the recorder has published its file.
await() {
    while [ ! -e $1 ]; do sleep 0.05; done
}
"""


def once(boot):
    """Several tests share one boot, and its failure too."""
    outcome = []

    def cached():
        if not outcome:
            try:
                outcome.append(boot())
            except RuntimeError as error:
                outcome.append(error)
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]
    return cached


def run(script, icount=True, **settings):
    return guest.run(f"{PROLOGUE}{script}\ntrue", icount=icount, timeout=400, **settings)


def status(run, name):
    return int(run.text(f"{name}.status"))


def messages(run, name):
    return run.text(f"{name}.err")


def succeeded(run, name):
    assert status(run, name) == 0, messages(run, name)


def lost(run, name):
    return int(re.search(r"whole stacks, (\d+) lost", messages(run, name))[1])


def report(run, name, *options):
    done = subprocess.run([ARMSTACK, "report", "-i", run.out / f"{name}.data", "--symfs",
                           guest.TESTS_ROOT, "--symfs", guest.ROOT, *options],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def parse_folded(text):
    lines = (line.rsplit(" ", 1) for line in text.splitlines())
    return [(stack.split(";"), int(weight)) for stack, weight in lines]


def stacks(run, name, event="context-switches"):
    return parse_folded(report(run, name, "--format", "folded", "-e", event))


def weight(stacks, *frames):
    """Of the stacks that have all those frames."""
    return sum(weight for stack, weight in stacks if set(frames) <= set(stack))


def assert_near(value, expected, tolerance=0.05):
    assert abs(value - expected) <= tolerance * expected, f"{value} is not near {expected}"
